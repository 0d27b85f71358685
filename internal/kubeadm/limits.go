package kubeadm

import (
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// limits are the timeouts and the worker limit of the stack file. They are also stored in the cluster. All parts of
// a Cluster point to the same limits, because [Cluster.RemoveNode] replaces them with the stored ones.
type limits struct {
	TimeoutSeconds int `json:"timeoutSeconds"`
	DrainSeconds   int `json:"drainSeconds"`
	MaxUnavailable int `json:"maxUnavailable"`
}

func limitsOf(connection protocol.Connection) *limits {
	return &limits{
		TimeoutSeconds: connection.TimeoutSeconds,
		DrainSeconds:   connection.DrainSeconds,
		MaxUnavailable: connection.MaxUnavailable,
	}
}

// stepTimeout bounds one step. Most other timeouts are fractions of it.
func (l limits) stepTimeout() time.Duration {
	return time.Duration(l.TimeoutSeconds) * time.Second
}

func (l limits) drainTimeout() time.Duration {
	return time.Duration(l.DrainSeconds) * time.Second
}

// livenessTimeout is how long a host or an etcd member may stay silent before it counts as dead.
func (l limits) livenessTimeout() time.Duration {
	return protocol.Connection{TimeoutSeconds: l.TimeoutSeconds}.LivenessTimeout()
}

// shortConnectTimeout is for a host that the operation can do without. It still allows several attempts, because a
// busy sshd drops some connections.
func (l limits) shortConnectTimeout() time.Duration {
	return l.livenessTimeout() / 6
}

// componentTimeout bounds each of kubeadm's own waits. It leaves the step enough time to say why it failed.
func (l limits) componentTimeout() time.Duration {
	return l.stepTimeout() * 2 / 5
}

// scriptTimeout is how long a step's script may run before the host ends it.
func (l limits) scriptTimeout(step string) time.Duration {
	if step != "upgrade" {
		return l.stepTimeout()
	}
	// kubeadm must be the first to give up, because only it can undo its work. It pulls images, waits for all four
	// components once and then up to twice for each, and has fixed waits of 150 seconds for etcd.
	return l.stepTimeout() + 12*l.componentTimeout() + 10*time.Minute
}
