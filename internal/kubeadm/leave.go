package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// RemoveNode takes a node out: its pods, its etcd member, its host's keys and data, and then its Node. A dead host is
// removed through the others.
func (c *Cluster) RemoveNode(ctx context.Context, m protocol.Member, route protocol.Route) error {
	node, err := c.node(ctx, m.Name)
	if err != nil {
		return err
	}
	if node != nil && node.Annotations[serverKey] != "" && node.Annotations[serverKey] != m.Server {
		return nil // its successor has the name
	}
	// An interrupted destroy leaves no roster, and the steps that need one say so.
	if roster, err := c.roster(ctx, c.api); err == nil {
		c.heed(roster.Limits)
		route = roster.rerouted(route)
	}
	var member *etcd.Member
	if m.Role == config.ControlPlane {
		if member, err = c.memberToLeave(ctx, m); err != nil {
			return err
		}
	}
	if node == nil && member == nil {
		return nil
	}
	h, unreachable := c.connect(ctx, m.Name, route, c.Patience())
	if unreachable == nil {
		defer h.Close()
	} else {
		c.warn("%s is being removed without being reset: %v", m.Name, unreachable)
	}
	safe := func(others []string) error {
		if m.Role != config.ControlPlane {
			return c.canSpareWorker(ctx, m.Name, others)
		}
		if member == nil {
			return nil
		}
		if err := c.canLoseNow(ctx, *member); err != nil || member.Learner || !member.Healthy() {
			return err
		}
		return c.noOtherControlPlaneOut(ctx, m.Name)
	}
	return c.inGate(ctx, m.Name, m.Role == config.ControlPlane, safe, func(ctx context.Context) error {
		return c.dismiss(ctx, h, node, member)
	})
}

// memberToLeave returns nil if etcd has none by that name, as after the dead are pruned.
func (c *Cluster) memberToLeave(ctx context.Context, m protocol.Member) (*etcd.Member, error) {
	if err := c.prune(ctx, protocol.Placement{}); err != nil {
		return nil, err
	}
	members, err := c.members(ctx)
	if i := slices.IndexFunc(members, func(member etcd.Member) bool {
		return member.Name == m.Name || member.Learner && member.Address == m.Address
	}); i >= 0 {
		return &members[i], nil
	}
	return nil, err
}

func (c *Cluster) canLose(ctx context.Context) func(etcd.Members, etcd.Member) error {
	return func(members etcd.Members, member etcd.Member) error {
		if member.Learner {
			return nil
		}
		return c.othersServing(ctx, members, member).CanRemove(member)
	}
}

func (c *Cluster) canLoseNow(ctx context.Context, member etcd.Member) error {
	members, err := c.survey(ctx)
	if i := slices.IndexFunc(members, func(now etcd.Member) bool { return now.ID == member.ID }); i >= 0 {
		return c.canLose(ctx)(members, members[i])
	}
	return err
}

// dismiss takes nil for what is dead or gone already.
func (c *Cluster) dismiss(ctx context.Context, h *host, node *corev1.Node, member *etcd.Member) error {
	if member != nil {
		if err := c.backUpBefore(ctx, "removing "+member.String()); err != nil {
			return err
		}
	}
	if node != nil {
		if err := c.withdraw(ctx, node, true); err != nil {
			return err
		}
		if err := c.awaitDetached(ctx, node.Name); err != nil {
			return err
		}
	}
	if member != nil {
		if err := c.retire(ctx, h, *member); err != nil {
			return err
		}
	}
	if h != nil {
		if err := h.wipe(ctx); err != nil {
			return err
		}
	}
	if node == nil {
		return nil
	}
	err := c.api.Nodes().Delete(ctx, node.Name, metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(node.UID))})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// retire judges the quorum again, since the drain took time: before the API server stops, and after.
func (c *Cluster) retire(ctx context.Context, h *host, member etcd.Member) error {
	if h != nil {
		if err := wait.Patiently(ctx, "the others to be well", c.Timeout()/2, func() error { return c.canLoseNow(ctx, member) }); err != nil {
			return err
		}
		if err := h.run(ctx, "stop-api", nil); err != nil {
			return err
		}
	}
	err := c.expel(ctx, member.ID, c.canLose(ctx))
	if err != nil && h != nil {
		err = errors.Join(err, h.run(context.WithoutCancel(ctx), "start-api", nil)) // the endpoint may lead to no other
	}
	return err
}

// awaitDetached keeps a server from being deleted with a pod's volume on it. A lost node lets go of none.
func (c *Cluster) awaitDetached(ctx context.Context, name string) error {
	return wait.Patiently(ctx, "the volumes of node "+name+" to be detached", c.Timeout()/2, func() error {
		node, err := c.node(ctx, name)
		if node == nil || kube.Lost(node) {
			return err
		}
		var names []string
		for _, volume := range node.Status.VolumesAttached {
			names = append(names, string(volume.Name))
		}
		if len(names) > 0 {
			return fmt.Errorf("still attached: %s; stop the pods that use them, or the server if it cannot stop them",
				strings.Join(names, ", "))
		}
		return nil
	})
}
