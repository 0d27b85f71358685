package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kubeadm/lease"
	"github.com/slipway-platform/slipway/internal/wait"
)

func (c *Cluster) pass(node string, alone bool) lease.Pass {
	return lease.Pass{
		Leases: c.api.Leases(metav1.NamespaceSystem),
		Node:   node,
		Owner:  c.owner,
		Alone:  alone,
		Limit:  c.MaxUnavailable,
		Term:   max(c.Timeout()/5, 5*time.Second),
		Since:  c.env.Began,
	}
}

// inGate runs work inside the gate, which it enters once safe allows. The work's context ends if the pass is lost.
func (c *Cluster) inGate(
	ctx context.Context, node string, alone bool, safe func(others []string) error, work func(context.Context) error,
) error {
	pass := c.pass(node, alone)
	if err := pass.Enter(ctx, c.Timeout()/2, func(message string) { c.say("%s", message) }, safe); err != nil {
		return err
	}
	held, stop := pass.Keep(ctx)
	err := work(held)
	if lost := context.Cause(held); err != nil && errors.Is(lost, lease.ErrLost) {
		err = fmt.Errorf("%w, so the work on it was stopped; run `up` again\n%w", lost, err)
	}
	stop()
	// If it cannot be given back, it expires.
	_ = pass.Leave(context.WithoutCancel(ctx), err != nil)
	return err
}

// canSpareWorker counts the workers that cannot serve, for whatever reason, against the limit. One that is down
// itself may always be worked on.
func (c *Cluster) canSpareWorker(ctx context.Context, name string, inGate []string) error {
	now, err := c.takeCensus(ctx, c.api)
	if err != nil {
		return err
	}
	if !now.kubeletRuns(name) {
		return nil
	}
	out := now.othersOut(name, config.Worker)
	for _, other := range inGate {
		out[other] = errors.New("node " + other + " is being worked on")
	}
	for other, node := range now.nodes {
		leftOver := now.disturbed(other) && now.trouble(other) == nil && out[other] == nil
		if other == name || isControlPlane(node) || !leftOver {
			continue
		}
		if broken := c.probeNetwork(ctx, now, other, c.Patience()); broken != nil {
			out[other] = broken
		} else if err := c.uncordonLeftover(ctx, node); err != nil {
			return err
		}
	}
	if len(out) >= c.MaxUnavailable {
		return fmt.Errorf("%d workers are out of service already; repair or remove them, or raise "+
			"cluster.kubeadm.maxUnavailable\n%w", len(out), explainOut(now, out))
	}
	return nil
}

// explainOut lists the reasons, with the way out of a wait that one run of the engine cannot end.
func explainOut(now census, out map[string]error) error {
	var reasons []error
	missing := false
	for _, name := range sortedKeys(out) {
		reasons = append(reasons, out[name])
		missing = missing || now.nodes[name] == nil
	}
	if missing {
		reasons = append(reasons, errors.New("`slipway up` brings missing nodes back before it disturbs others"))
	}
	return errors.Join(reasons...)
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
	isUp := votes && self.Healthy() && (!apiOnly || c.serves(ctx, self.Address) == nil)
	if !isUp {
		return nil // what is down already can be mended
	}
	if err := c.othersServing(ctx, members, self).CanStop(self); err != nil {
		return err
	}
	return c.noOtherControlPlaneOut(ctx, node.Name)
}

// noOtherControlPlaneOut sees what etcd cannot: a control plane that has left it and has no successor yet.
func (c *Cluster) noOtherControlPlaneOut(ctx context.Context, name string) error {
	now, err := c.takeCensus(ctx, c.api)
	if err != nil {
		return err
	}
	if out := now.othersOut(name, config.ControlPlane); len(out) > 0 {
		return fmt.Errorf("another control plane is out of service; repair or remove it first\n%w", explainOut(now, out))
	}
	return nil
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

// readmit waits until a node takes pods, and reopens it. current tells its new status from the one before the work.
func (c *Cluster) readmit(ctx context.Context, name string, current func(*corev1.Node) error) error {
	c.say("%s: waiting until it is well", name)
	var now census
	err := wait.Patiently(ctx, "node "+name+" to be well again", c.Timeout(), func() (err error) {
		now, err = c.takeCensus(ctx, c.api)
		if err != nil {
			return err
		}
		node := now.nodes[name]
		// Where no node serves, the network plugin is still to come, and it would wait for this node.
		if trouble := now.trouble(name); trouble != nil && (!now.kubeletRuns(name) || now.anyServes()) {
			return trouble
		}
		if err := current(node); err != nil {
			return err
		}
		if isControlPlane(node) {
			return c.controlPlaneWell(ctx, node.Annotations[addressKey])
		}
		return nil
	})
	if err != nil {
		return err
	}
	if trouble := now.trouble(name); trouble != nil {
		c.warn("No node can run pods yet, so %s was not seen to: %v", name, trouble)
	} else if err := c.probeNetwork(ctx, now, name, c.Timeout()); err != nil {
		return err
	}
	return c.reopen(ctx, name)
}

func (c *Cluster) probeNetwork(ctx context.Context, now census, name string, limit time.Duration) error {
	agent, found := now.agents[name]
	if !found {
		return nil
	}
	return c.api.ProbeNetwork(ctx, kube.Agents{name: agent}, limit)
}

// awaitSuccessor waits until a node that has taken another's place takes pods. A node that is added is not waited
// for, since the network plugin may come after it.
func (c *Cluster) awaitSuccessor(ctx context.Context, name string) error {
	node, err := c.node(ctx, name)
	if err != nil || node == nil || node.Annotations[disturbedKey] == "" {
		return err
	}
	return c.readmit(ctx, name, func(*corev1.Node) error { return nil })
}
