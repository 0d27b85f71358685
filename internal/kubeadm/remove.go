package kubeadm

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// RemoveNode takes a node out of the cluster: first its pods, then its etcd member, then the keys and data on its
// host, and last its Node. A node whose host is dead is removed too, but its host cannot be reset.
func (c *Cluster) RemoveNode(ctx context.Context, member protocol.Member, route protocol.Route) error {
	node, err := c.api.findNode(ctx, member.Name)
	if err != nil {
		return err
	}
	isReplacedAlready := node != nil && serverOf(node) != "" && serverOf(node) != member.Server
	if isReplacedAlready {
		return nil
	}

	// Pulumi gives a deletion the node's old inputs, so the current limits and bastion come from the cluster. An
	// interrupted destroy leaves no stored spec, and the steps that need one report that themselves.
	stored, err := readStoredSpec(ctx, c.api)
	if err == nil {
		route = stored.currentRoute(route)
		if stored.Limits != (limits{}) {
			*c.limits = stored.Limits
		}
	}
	return c.newRemoval(member, node).run(ctx, route)
}

// removal removes one node. An earlier run may have done a part of that already.
type removal struct {
	member protocol.Member
	// node and etcdMember are nil if they are gone, and host is nil if it does not answer.
	node       *corev1.Node
	etcdMember *etcd.Member
	host       *host

	api        apiClient
	hosts      *hostDialer
	probe      *controlPlaneProbe
	membership *membership
	backups    *backups
	lease      *maintenanceLease
	budget     *disruptionBudget
	drainer    *drainer
	report     reporter
}

func (c *Cluster) newRemoval(member protocol.Member, node *corev1.Node) *removal {
	return &removal{
		member:     member,
		node:       node,
		api:        c.api,
		hosts:      c.hosts,
		probe:      c.probe,
		membership: c.membership,
		backups:    c.backups,
		lease:      c.lease,
		budget:     c.budget,
		drainer:    c.drainer,
		report:     c.report,
	}
}

func (r *removal) run(ctx context.Context, route protocol.Route) error {
	if r.member.Role == config.ControlPlane {
		if err := r.membership.removeDeadMembers(ctx); err != nil {
			return err
		}
		members, err := r.probe.awaitMembers(ctx)
		if err != nil {
			return err
		}
		r.etcdMember = etcdMemberOf(r.member, members)
	}
	if r.node == nil && r.etcdMember == nil {
		return nil
	}

	host, err := r.hosts.connect(ctx, r.member.Name, route)
	if err != nil {
		r.report.warnf("%s is being removed without being reset: %v", r.member.Name, err)
	} else {
		defer host.close()
		r.host = host
	}

	checkBudget := func(leaseHolders []string) error { return r.checkBudget(ctx, leaseHolders) }
	return r.lease.hold(ctx, r.member.Name, r.member.Role, checkBudget, r.runUnderLease)
}

// etcdMemberOf returns a node's etcd member, or nil. A learner that never started has no name, only an address.
func etcdMemberOf(node protocol.Member, members etcd.Members) *etcd.Member {
	for _, member := range members {
		if member.Name == node.Name || (member.Learner && member.Address == node.Address) {
			return &member
		}
	}
	return nil
}

// checkBudget says why the cluster cannot do without the node now.
func (r *removal) checkBudget(ctx context.Context, leaseHolders []string) error {
	if r.member.Role != config.ControlPlane {
		return r.budget.admitWorker(ctx, r.member.Name, leaseHolders)
	}
	if r.etcdMember == nil {
		return nil
	}
	if err := r.probe.checkRemovable(ctx, r.etcdMember.ID); err != nil {
		return err
	}
	// A control plane that does no work may go even while another is out of service.
	if r.etcdMember.Learner || !r.etcdMember.Healthy() {
		return nil
	}
	return r.budget.checkOtherControlPlanes(ctx, r.member.Name)
}

func (r *removal) runUnderLease(ctx context.Context) error {
	if r.etcdMember != nil {
		if err := r.backups.takeBeforeRemoving(ctx, *r.etcdMember); err != nil {
			return err
		}
	}
	if r.node != nil {
		if err := r.drainer.drain(ctx, r.node); err != nil {
			return err
		}
		if err := r.drainer.awaitVolumesDetached(ctx, r.node.Name); err != nil {
			return err
		}
	}
	if r.etcdMember != nil {
		if err := r.membership.removeControlPlane(ctx, r.host, *r.etcdMember); err != nil {
			return err
		}
	}
	if r.host != nil {
		if err := r.host.resetIfThisNode(ctx); err != nil {
			return err
		}
	}
	if r.node == nil {
		return nil
	}
	// The precondition spares a new Node that has taken the name meanwhile.
	onlyThisNode := metav1.DeleteOptions{Preconditions: metav1.NewUIDPreconditions(string(r.node.UID))}
	return ignoreNotFound(r.api.Nodes().Delete(ctx, r.node.Name, onlyThisNode))
}
