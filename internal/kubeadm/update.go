package kubeadm

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// changes says in which ways a node differs from what the stack asks for.
type changes struct {
	// settings are those of the control plane's components.
	settings bool
	// version is that of Kubernetes.
	version bool
	// software is what the install step covers: the programs, and the settings of containerd and the kubelet.
	software  bool
	osUpdates bool
}

func changesFor(in protocol.Node, facts hostFacts) changes {
	found := changes{
		version:   facts.kubeletVersion != in.Software.Version,
		software:  facts.softwareFingerprint != softwareFingerprint(in.Setup, facts.arch),
		osUpdates: facts.needsOSUpdates(in.OSUpdates),
	}
	if in.ControlPlane != nil {
		_, settingsFingerprint := clusterSettings(in.Setup, in.Software.Version)
		found.settings = facts.settingsFingerprint != settingsFingerprint
	}
	return found
}

func (c changes) none() bool { return c == changes{} }

func (c changes) disruption() disruption {
	if c.version || c.software || c.osUpdates {
		return stopsWholeNode
	}
	return stopsAPIServer
}

// update brings a node that is in the cluster up to date. It makes all changes together, so the node is drained once.
type update struct {
	in   protocol.Node
	host *host
	// facts are gathered again once the lease is held. changes stay as the disruption budget has allowed them.
	facts   hostFacts
	changes changes

	api        apiClient
	files      renderer
	membership *membership
	backups    *backups
	lease      *maintenanceLease
	budget     *disruptionBudget
	drainer    *drainer
}

func (c *Cluster) newUpdate(in protocol.Node, host *host, facts hostFacts) *update {
	return &update{
		in:         in,
		host:       host,
		facts:      facts,
		changes:    changesFor(in, facts),
		api:        c.api,
		files:      c.files,
		membership: c.membership,
		backups:    c.backups,
		lease:      c.lease,
		budget:     c.budget,
		drainer:    c.drainer,
	}
}

func (u *update) run(ctx context.Context) error {
	name, targetVersion := u.in.Name, u.in.Software.Version
	// An interrupted upgrade may have moved only the API server, which the cluster's stored version does not show.
	if u.facts.apiServerVersion != "" {
		if err := checkVersionChange("the API server of "+name, u.facts.apiServerVersion, targetVersion); err != nil {
			return err
		}
	}
	node, err := u.api.findNode(ctx, name)
	if err != nil || node == nil {
		return errors.Join(err, fmt.Errorf("node %s could not be read back", name))
	}
	// A node that an earlier run has left in maintenance must be returned to service, even without any change.
	if u.changes.none() && !inMaintenance(node) {
		return nil
	}
	if u.changes.version {
		if err := checkVersionChange("node "+name, u.facts.kubeletVersion, targetVersion); err != nil {
			return err
		}
	}
	if isControlPlane(node) {
		if err := u.membership.removeDeadMembers(ctx); err != nil {
			return err
		}
	}

	checkBudget := func(leaseHolders []string) error {
		return u.budget.checkNode(ctx, node, u.changes.disruption(), leaseHolders)
	}
	return u.lease.hold(ctx, name, roleOf(node), checkBudget, func(ctx context.Context) error {
		return u.runUnderLease(ctx, node)
	})
}

func (u *update) runUnderLease(ctx context.Context, node *corev1.Node) error {
	// The wait for the lease may have been long, and a host that has gone silent meanwhile must not be drained in vain.
	facts, err := u.host.gatherOwnFacts(ctx)
	if err != nil {
		return err
	}
	u.facts = facts

	if err := u.takeOutOfService(ctx, node); err != nil {
		return err
	}
	if err := u.applyChanges(ctx); err != nil {
		return err
	}
	return u.returnToService(ctx)
}

func (u *update) takeOutOfService(ctx context.Context, node *corev1.Node) error {
	if u.changes.disruption() == stopsWholeNode {
		return u.drainer.drain(ctx, node)
	}
	_, err := u.drainer.markInMaintenance(ctx, node.Name)
	return err
}

func (u *update) applyChanges(ctx context.Context) error {
	// The software comes first, because only a running kubelet applies new settings. In an upgrade it has to wait,
	// because a kubelet must not be newer than the API server.
	if u.changes.software && !u.changes.version {
		if err := u.host.install(ctx, u.facts, u.in.Setup); err != nil {
			return err
		}
	}
	// The settings come before the upgrade, so that a flag which the new version has dropped is gone in time.
	if u.changes.settings {
		if err := u.configureControlPlane(ctx); err != nil {
			return err
		}
	}
	if u.changes.version {
		if err := u.upgrade(ctx); err != nil {
			return err
		}
		if err := u.host.install(ctx, u.facts, u.in.Setup); err != nil {
			return err
		}
	}
	return u.host.updateOS(ctx, u.facts, u.in.OSUpdates, u.in.Prepare)
}

// configureControlPlane restarts the control plane with its new settings, and with the version that it runs already.
func (u *update) configureControlPlane(ctx context.Context) error {
	version := u.facts.controlPlaneVersion
	_, settingsFingerprint := clusterSettings(u.in.Setup, version)
	return u.host.run(ctx, "configure", scriptVars{
		"files":       filesVar(u.files.controlPlaneFiles(u.in.Placement, u.in.Setup, version)...),
		"address":     {u.in.PrivateAddress},
		"fingerprint": {settingsFingerprint},
	})
}

// upgrade runs `kubeadm upgrade`. The first control plane upgrades the cluster too, after a backup.
func (u *update) upgrade(ctx context.Context) error {
	software := u.in.Software
	running, err := clusterVersion(ctx, u.api)
	if err != nil {
		return err
	}
	isFirst := running != software.Version
	if isFirst && u.in.Role != config.ControlPlane {
		return fmt.Errorf("node %s cannot go to %s before the control planes, which run %s",
			u.in.Name, software.Version, running)
	}
	if u.in.Role == config.ControlPlane {
		// etcd would keep its old version for as long as a learner from a failed join does not answer.
		if err := u.membership.removeLearners(ctx); err != nil {
			return err
		}
	}
	if isFirst {
		if err := u.backups.takeBeforeUpgrade(ctx); err != nil {
			return err
		}
	}
	if err := u.host.download(ctx, u.facts, software); err != nil {
		return err
	}
	return u.host.run(ctx, "upgrade", scriptVars{
		"kubeadm": {kubeadmChecksum(software, u.facts.arch)},
		"version": {software.Version},
		"first":   boolVar(isFirst),
		"files":   filesVar(u.files.upgradeFile(u.in.Setup)),
	})
}

func (u *update) returnToService(ctx context.Context) error {
	updated, err := u.host.gatherFacts(ctx)
	if err != nil {
		return err
	}
	err = u.drainer.returnToService(ctx, u.in.Name, func(node *corev1.Node) error {
		if kubeletVersion(node) != u.in.Software.Version || node.Status.NodeInfo.BootID != updated.bootID {
			return errors.New("its kubelet has not reported since it was restarted")
		}
		return nil
	})
	return u.host.withLogs(ctx, err)
}
