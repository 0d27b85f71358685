package kubeadm_test

import (
	"context"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// sshLink is the way to one host's sshd, which a test can cut.
type sshLink struct {
	world   *hosts.World
	address string

	mu    sync.Mutex
	conns []net.Conn
	// refusals is how many of the next connections are closed at once, as sshd does past MaxStartups.
	refusals int
}

func (e *fakeEngine) sshLinkTo(name string) *sshLink {
	return &sshLink{world: e.World, address: e.servers[name].route.Address + ":22"}
}

func (l *sshLink) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := l.world.Dial(ctx, network, address)
	if err != nil || address != l.address {
		return conn, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conns = append(l.conns, conn)
	if l.refusals > 0 {
		l.refusals--
		err = conn.Close()
	}
	return conn, err
}

// cut closes the open connections, and refuses a number of new ones.
func (l *sshLink) cut(refusals int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.refusals = refusals
	for _, conn := range l.conns {
		_ = conn.Close()
	}
}

func TestAConnectionThatDropsDuringTheWaitForTheLease(t *testing.T) {
	tests := map[string]struct {
		refusals int
		updated  bool
	}{
		"is made again":                    {refusals: 0, updated: true},
		"causes no drain if it stays down": {refusals: 1000, updated: false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			engine, _ := runningCluster(t, "c1", "w1")
			engine.connection.TimeoutSeconds = 20
			engine.connection.DrainSeconds = 20
			link := engine.sshLinkTo("w1")
			cutOnce := sync.OnceFunc(func() { link.cut(test.refusals) })
			engine.Inject(func(host, step string) hosts.Fault {
				// The first object that the update creates is the Lease.
				if host == "api" && step == "POST" {
					cutOnce()
				}
				return hosts.None
			})

			node := *engine.servers["w1"].node
			node.KubeletArgs = map[string]string{"max-pods": "50"}
			err := engine.open(t, kubeadm.Env{Dial: link.dial}).ReconcileNode(t.Context(), node)
			assert.Equal(t, test.updated, err == nil, "%v", err)
			assert.Equal(t, test.updated, slices.Contains(engine.Log(), "w1 drain"))
			assert.False(t, engine.Nodes()["w1"].Spec.Unschedulable)
		})
	}
}

func TestARefreshOutlastsABusySSHServer(t *testing.T) {
	engine, _ := runningCluster(t, "c1")
	engine.connection.TimeoutSeconds = 600
	link := engine.sshLinkTo("c1")
	link.cut(2)
	cluster := engine.open(t, kubeadm.Env{Dial: link.dial})
	drift, err := cluster.Drift(t.Context(), *engine.servers["c1"].node)
	require.NoError(t, err)
	assert.Empty(t, drift)
}
