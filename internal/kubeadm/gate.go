package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/gate"
	"github.com/slipway-platform/slipway/internal/wait"
)

func (c *Cluster) pass(node string, alone bool) gate.Pass {
	return gate.Pass{
		Leases: c.api.Leases(metav1.NamespaceSystem), Node: node, Alone: alone, Limit: c.MaxUnavailable, Term: max(c.Timeout()/5, 5*time.Second), Since: c.env.Began,
	}
}

// through runs work inside the gate, which it enters once safe allows.
func (c *Cluster) through(ctx context.Context, node string, alone bool, safe func(others []string) error, work func() error) error {
	pass := c.pass(node, alone)
	if err := pass.Enter(ctx, c.Timeout()/2, func(message string) { c.say("%s", message) }, safe); err != nil {
		return err
	}
	stop := pass.Keep(ctx)
	err := work()
	stop()
	// If it cannot be given back, it expires.
	_ = pass.Leave(context.WithoutCancel(ctx), err != nil)
	return err
}

// canSpareWorker counts the workers that are down, for whatever reason, against the limit. One that is down itself
// may always be worked on.
func (c *Cluster) canSpareWorker(ctx context.Context, name string, inGate []string) error {
	roster, err := c.roster(ctx, c.api)
	if err != nil {
		return err
	}
	nodes, err := c.nodes(ctx, c.api, config.PoolLabel)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(nodes, func(n corev1.Node) bool { return n.Name == name && unwell(&n, nodes) == nil }) {
		return nil
	}
	var down []error
	for _, node := range nodes {
		switch trouble := unwell(&node, nodes); {
		case node.Name == name || isControlPlane(&node):
		case slices.Contains(inGate, node.Name):
			down = append(down, errors.New("node "+node.Name+" is being worked on"))
		case trouble != nil && roster.wants(node.Name, node.Annotations[serverKey]):
			down = append(down, trouble)
		case trouble == nil && node.Annotations[disturbedKey] != "":
			if err := c.uncordonLeftover(ctx, &node); err != nil {
				return err
			}
		}
	}
	if len(down) >= c.MaxUnavailable {
		return fmt.Errorf("%d workers are out of service already; repair or remove them, or raise cluster.kubeadm.maxUnavailable\n%w", len(down), errors.Join(down...))
	}
	return nil
}

// uncordonLeftover opens a node that an earlier run left closed, since its own turn may come only after ours.
// It looks at the gate again: a node that has just entered it looks the same, and is being drained.
func (c *Cluster) uncordonLeftover(ctx context.Context, node *corev1.Node) error {
	held, err := c.pass(node.Name, false).Held(ctx)
	if err != nil {
		return err
	}
	if held {
		return fmt.Errorf("it is the turn of %s", node.Name)
	}
	return c.api.Cordon(ctx, node.Name, node.Annotations[disturbedKey] == wasCordoned)
}

// canSpare says why a node cannot be out of service now. apiOnly is for work that leaves its etcd running.
func (c *Cluster) canSpare(ctx context.Context, node *corev1.Node, apiOnly bool, inGate []string) error {
	if !isControlPlane(node) {
		return c.canSpareWorker(ctx, node.Name, inGate)
	}
	members, err := c.survey(ctx)
	if err != nil {
		return err
	}
	self, votes := members.Voters().At(node.Annotations[addressKey])
	if votes && self.Healthy() && (!apiOnly || c.serves(ctx, self.Address) == nil) {
		return c.othersServing(ctx, members, self).CanStop(self)
	}
	return nil // what is down already can be mended
}

// The values of disturbedKey.
const wasOpen, wasCordoned = "was open", "was cordoned"

// withdraw marks a node, and with drain moves its pods and etcd's lead away. A drain that fails is undone.
func (c *Cluster) withdraw(ctx context.Context, node *corev1.Node, drain bool) error {
	fresh := false
	err := c.editNode(ctx, node.Name, func(n *corev1.Node) {
		if fresh = n.Annotations[disturbedKey] == ""; fresh {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, disturbedKey, wasOpen)
			if n.Spec.Unschedulable {
				n.Annotations[disturbedKey] = wasCordoned
			}
		}
	})
	if err != nil || !drain {
		return err
	}
	two, err := c.api.Nodes().List(ctx, metav1.ListOptions{Limit: 2})
	if err != nil || len(two.Items) < 2 {
		return err // its pods have nowhere to go
	}
	c.say("%s: draining", node.Name)
	if err := c.api.Drain(ctx, node.Name, time.Duration(c.DrainSeconds)*time.Second); err != nil {
		if fresh {
			err = errors.Join(err, c.reopen(context.WithoutCancel(ctx), node.Name))
		}
		return fmt.Errorf("%w\nThe server was kept as it is", err)
	}
	if isControlPlane(node) {
		// If this fails, etcd holds an election.
		if members, err := c.survey(ctx); err == nil {
			self, _ := members.At(node.Annotations[addressKey])
			_ = c.etcd.StepDown(ctx, members, self)
		}
	}
	return nil
}

// reopen uncordons a node, unless an operator had cordoned it.
func (c *Cluster) reopen(ctx context.Context, name string) error {
	return c.editNode(ctx, name, func(n *corev1.Node) {
		if n.Annotations[disturbedKey] == wasOpen {
			n.Spec.Unschedulable = false
		}
		delete(n.Annotations, disturbedKey)
	})
}

// readmit waits until a node is well, and reopens it. current tells its new status from the one before the work.
func (c *Cluster) readmit(ctx context.Context, name string, current func(*corev1.Node) error) error {
	c.say("%s: waiting until it is well", name)
	err := wait.Patiently(ctx, "node "+name+" to be well again", c.Timeout(), func() error {
		node, err := c.api.Nodes().Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if err := current(node); err != nil {
			return err
		}
		if !isReady(*node) {
			all, err := c.nodes(ctx, c.api, config.PoolLabel)
			if err := errors.Join(err, unwell(node, all)); err != nil {
				return err
			}
		}
		if isControlPlane(node) {
			return c.controlPlaneWell(ctx, node.Annotations[addressKey])
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.reopen(ctx, name)
}
