package kubeadm

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm/lease"
)

// disruptionBudget decides whether the cluster can spare a node. The lease counts only the nodes that are being
// worked on. The budget also counts those that are out of service for any other reason.
type disruptionBudget struct {
	api    apiClient
	probe  *controlPlaneProbe
	lease  *maintenanceLease
	limits *limits
}

// disruption is how much of a node stops during the work on it.
type disruption int

const (
	// stopsWholeNode is for work that drains the node, and may stop its etcd member.
	stopsWholeNode disruption = iota
	// stopsAPIServer is for work that leaves the node's pods and its etcd member running.
	stopsAPIServer
)

// checkNode says why a node cannot go out of service now. leaseHolders are the other nodes that are being worked on.
func (b *disruptionBudget) checkNode(
	ctx context.Context, node *corev1.Node, extent disruption, leaseHolders []string,
) error {
	if isControlPlane(node) {
		return b.checkControlPlane(ctx, node, extent)
	}
	return b.admitWorker(ctx, node.Name, leaseHolders)
}

// checkControlPlane requires that etcd keeps its quorum, and that no other control plane is out of service. If what
// the work would stop is down already, the work is always allowed, so that it can repair the node.
func (b *disruptionBudget) checkControlPlane(ctx context.Context, node *corev1.Node, extent disruption) error {
	members, err := b.probe.listMembers(ctx)
	if err != nil {
		return err
	}
	member, isVoter := members.Voters().At(addressOf(node))
	if !isVoter || !member.Healthy() {
		return nil
	}
	if extent == stopsAPIServer {
		apiServerIsDown := b.probe.checkAPIServer(ctx, member.Address) != nil
		if apiServerIsDown {
			return nil //nolint:nilerr // Stopping an API server that is already down takes nothing away.
		}
	}
	members = b.probe.withAPIServerHealth(ctx, members, member)
	if err := members.CanStop(member); err != nil {
		return err
	}
	return b.checkOtherControlPlanes(ctx, node.Name)
}

// checkOtherControlPlanes finds what etcd cannot show: a control plane that has left it and is not yet replaced.
func (b *disruptionBudget) checkOtherControlPlanes(ctx context.Context, name string) error {
	health, err := readHealth(ctx, b.api)
	if err != nil {
		return err
	}
	unavailable := health.othersUnavailable(name, config.ControlPlane)
	if len(unavailable) > 0 {
		return fmt.Errorf("another control plane is out of service; repair or remove it first\n%w",
			explainUnavailable(health, unavailable))
	}
	return nil
}

// admitWorker requires that fewer than maxUnavailable other workers are out of service. A worker that is down
// itself may always be worked on.
//
// On the way, it uncordons the healthy workers that an earlier run has left cordoned. They would count as out of
// service otherwise, and their own update may come only after this one.
func (b *disruptionBudget) admitWorker(ctx context.Context, name string, leaseHolders []string) error {
	health, err := readHealth(ctx, b.api)
	if err != nil {
		return err
	}
	if !health.kubeletRuns(name) {
		return nil
	}
	unavailable := health.othersUnavailable(name, config.Worker)
	for _, holder := range leaseHolders {
		unavailable[holder] = errors.New("node " + holder + " is being worked on")
	}

	for other, node := range health.nodes {
		if other == name || isControlPlane(node) {
			continue
		}
		isLeftOver := inMaintenance(node) && health.canRunPods(other) && unavailable[other] == nil
		if !isLeftOver {
			continue
		}
		if err := probeNetwork(ctx, b.api, health.agents, other, b.limits.livenessTimeout()); err != nil {
			unavailable[other] = err
			continue
		}
		if err := b.uncordonLeftOver(ctx, node); err != nil {
			return err
		}
	}

	if len(unavailable) >= b.limits.MaxUnavailable {
		return fmt.Errorf("%d workers are out of service already; repair or remove them, or raise "+
			"cluster.kubeadm.maxUnavailable\n%w", len(unavailable), explainUnavailable(health, unavailable))
	}
	return nil
}

// uncordonLeftOver uncordons a worker, unless an operator had cordoned it. It reads the lease again first: a worker
// that has only just acquired the lease looks the same as one that was left over, but is being drained.
func (b *disruptionBudget) uncordonLeftOver(ctx context.Context, node *corev1.Node) error {
	held, err := b.lease.isHeldFor(ctx, node.Name)
	if err != nil {
		return err
	}
	if held {
		return lease.HeldError(node.Name)
	}
	staysCordoned := node.Annotations[maintenanceAnnotation] == wasCordoned
	return b.api.SetUnschedulable(ctx, node.Name, staysCordoned)
}

// explainUnavailable lists why nodes are out of service. A missing node may not come back within one run of the
// engine, so in that case it also names the command that helps.
func explainUnavailable(health clusterHealth, unavailable map[string]error) error {
	var reasons []error
	anyMissing := false
	for _, name := range sortedKeys(unavailable) {
		reasons = append(reasons, unavailable[name])
		if health.nodes[name] == nil {
			anyMissing = true
		}
	}
	if anyMissing {
		reasons = append(reasons, errors.New("`slipway up` brings missing nodes back before it disturbs others"))
	}
	return errors.Join(reasons...)
}
