package kubeadm

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm/lease"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Restart is a drained node whose server the cloud's plugin is about to stop and start. It holds the lease until
// [Restart.End] or [Restart.Fail] is called.
type Restart struct {
	// cluster belongs to the Restart, which closes it.
	cluster *Cluster
	// node is the Node as it was before the restart.
	node  *corev1.Node
	claim lease.Claim
	// held ends when the claim is lost, or is no longer renewed.
	held         context.Context
	stopRenewing func()
}

// BeginRestart acquires the lease and drains a node. It returns nil for a server that has not joined the cluster.
func BeginRestart(ctx context.Context, connection protocol.Connection, env Env, name string) (*Restart, error) {
	cluster, err := Open(connection, env)
	if err != nil {
		return nil, err
	}
	node, err := cluster.api.findNode(ctx, name)
	if err != nil {
		cluster.Close()
		return nil, errors.Join(ErrUnchecked, err)
	}
	if node == nil || serverOf(node) == "" {
		cluster.Close()
		return nil, nil
	}

	restart := &Restart{cluster: cluster, node: node}
	if err := restart.acquireLease(ctx); err != nil {
		cluster.Close()
		return nil, err
	}
	if err := cluster.drainer.drain(restart.held, node); err != nil {
		err = errors.Join(context.Cause(restart.held), err)
		restart.Fail(ctx)
		return nil, err
	}
	return restart, nil
}

// acquireLease waits for the lease, and keeps renewing it in the background.
func (r *Restart) acquireLease(ctx context.Context) error {
	cluster := r.cluster
	if isControlPlane(r.node) {
		if err := cluster.membership.removeDeadMembers(ctx); err != nil {
			return err
		}
	}
	checkBudget := func(leaseHolders []string) error {
		return cluster.budget.checkNode(ctx, r.node, stopsWholeNode, leaseHolders)
	}
	claim, err := cluster.lease.acquire(ctx, r.node.Name, roleOf(r.node), checkBudget)
	if err != nil {
		return err
	}

	// The renewals end by themselves, so that other nodes do not wait for ever if neither End nor Fail is called.
	longestRestart := cluster.limits.drainTimeout() + 3*cluster.limits.stepTimeout()
	bounded, cancel := context.WithTimeout(ctx, longestRestart)
	held, stop := claim.KeepAlive(bounded)
	r.claim = claim
	r.held = held
	r.stopRenewing = func() {
		stop()
		cancel()
	}
	return nil
}

// End waits until the node is back, uncordons it and releases the lease.
func (r *Restart) End(ctx context.Context) error {
	if cause := context.Cause(r.held); errors.Is(cause, lease.ErrLost) {
		// Another run may be working on the node by now, so the node must stay cordoned.
		r.Fail(ctx)
		return cause
	}
	err := r.cluster.drainer.returnToService(ctx, r.node.Name, func(current *corev1.Node) error {
		if current.Status.NodeInfo.BootID == r.node.Status.NodeInfo.BootID {
			return errors.New("its kubelet has not reported since the server was restarted")
		}
		return nil
	})
	r.finish(ctx, err != nil)
	return err
}

// Fail releases the lease, and makes the nodes that are waiting for it give up. The node stays cordoned.
func (r *Restart) Fail(ctx context.Context) {
	const failed = true
	r.finish(ctx, failed)
}

func (r *Restart) finish(ctx context.Context, failed bool) {
	r.stopRenewing()
	release(ctx, r.claim, failed)
	r.cluster.Close()
}
