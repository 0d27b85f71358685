package kubeadm

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm/lease"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Restart is a node whose server the cloud's plugin is about to stop and start. It is inside the gate until End.
type Restart struct {
	cluster *Cluster
	node    *corev1.Node
	// lost returns why the pass has ended, or nil.
	lost func() error
	stop func()
}

// BeginRestart enters the gate and drains a node. It returns nil for a server that has not joined.
func BeginRestart(ctx context.Context, reach protocol.Connection, env Env, name string) (*Restart, error) {
	c, err := Open(reach, env)
	if err != nil {
		return nil, err
	}
	r, err := c.beginRestart(ctx, name)
	if r == nil {
		c.Close()
	}
	return r, err
}

func (c *Cluster) beginRestart(ctx context.Context, name string) (*Restart, error) {
	node, err := c.node(ctx, name)
	if err != nil {
		return nil, errors.Join(ErrUnchecked, err)
	}
	if node == nil || node.Annotations[serverKey] == "" {
		return nil, nil
	}
	if isControlPlane(node) {
		if err := c.prune(ctx, protocol.Placement{}); err != nil {
			return nil, err
		}
	}
	pass := c.pass(name, isControlPlane(node))
	if err := pass.Enter(ctx, c.Timeout()/2, func(message string) { c.say("%s", message) }, func(others []string) error {
		return c.canSpare(ctx, node, false, others)
	}); err != nil {
		return nil, err
	}
	// If neither hook is ever called, the others do not wait for good.
	holding, release := context.WithTimeout(ctx, time.Duration(c.DrainSeconds)*time.Second+3*c.Timeout())
	held, stop := pass.Keep(holding)
	r := &Restart{
		cluster: c,
		node:    node,
		lost:    func() error { return context.Cause(held) },
		stop:    func() { stop(); release() },
	}
	if err := c.withdraw(held, node, true); err != nil {
		err = errors.Join(r.lost(), err)
		r.Fail(ctx)
		return nil, err
	}
	return r, nil
}

// End waits until the node is back, and lets the next one in.
func (r *Restart) End(ctx context.Context) error {
	if lost := r.lost(); errors.Is(lost, lease.ErrLost) {
		r.Fail(ctx)
		return lost // the node may be another run's by now, which must not find it uncordoned
	}
	err := r.cluster.readmit(ctx, r.node.Name, func(now *corev1.Node) error {
		if now.Status.NodeInfo.BootID == r.node.Status.NodeInfo.BootID {
			return errors.New("its kubelet has not reported since the server was restarted")
		}
		return nil
	})
	r.leave(ctx, err != nil)
	return err
}

// Fail stops those who wait.
func (r *Restart) Fail(ctx context.Context) { r.leave(ctx, true) }

func (r *Restart) leave(ctx context.Context, failed bool) {
	defer r.cluster.Close()
	r.stop()
	_ = r.cluster.pass(r.node.Name, false).Leave(context.WithoutCancel(ctx), failed) // or it expires
}
