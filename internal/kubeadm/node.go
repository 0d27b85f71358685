package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ReconcileNode makes a host the node that is wanted, from whatever state it is in. It never starts a cluster.
func (c *Cluster) ReconcileNode(ctx context.Context, in protocol.Node) error {
	h, err := c.connect(ctx, in.Name, in.Route, c.Patience())
	if err != nil {
		return err
	}
	defer h.Close()
	f, err := h.observeOwn(ctx)
	if err != nil {
		return err
	}
	node, err := c.node(ctx, in.Name)
	if err != nil {
		return err
	}
	member := f.joined && node != nil
	if in.Role == config.ControlPlane {
		members, err := c.members(ctx)
		if err != nil {
			return err
		}
		voter, votes := members.Voters().At(in.PrivateAddress)
		if member = votes && f.etcdData; member && !f.joined {
			// Its etcd joined and its kubelet did not, so it leaves in good order and starts again.
			safe := func([]string) error { return c.canLoseNow(ctx, voter) }
			retire := func(ctx context.Context) error { return c.retire(ctx, h, voter) }
			if err := c.inGate(ctx, in.Name, true, safe, retire); err != nil {
				return err
			}
			member = false
		}
	}
	switch {
	case !member:
		if err := h.join(ctx, in, f); err != nil {
			return err
		}
		if err := c.label(ctx, in.Placement, f); err != nil {
			return err
		}
		if err := h.schedule(ctx, in.Setup, facts{}); err != nil {
			return err
		}
		return h.explain(ctx, c.awaitSuccessor(ctx, in.Name))
	case node == nil: // a kubelet registers only when it starts
		if err := h.install(ctx, f, in.Setup); err != nil {
			return err
		}
		if err := h.awaitMember(ctx, in); err != nil {
			return err
		}
	}
	if err := c.label(ctx, in.Placement, f); err != nil {
		return err
	}
	if err := h.schedule(ctx, in.Setup, f); err != nil {
		return err
	}
	return h.maintain(ctx, in, f)
}

// work is what a member lacks.
type work struct{ settings, upgrade, software, updates bool }

func workFor(in protocol.Node, f facts) work {
	w := work{upgrade: f.kubeletVersion != in.Software.Version, software: !f.runs(in.Setup), updates: f.lacksUpdates(in.OSUpdates)}
	if in.ControlPlane != nil {
		_, wanted := clusterSettings(in.Setup, in.Software.Version)
		w.settings = f.settings != wanted
	}
	return w
}

func (w work) drains() bool { return w.upgrade || w.software || w.updates }

// maintain does, inside the gate, all that a member lacks.
func (h *host) maintain(ctx context.Context, in protocol.Node, f facts) error {
	c, w := h.cluster, workFor(in, f)
	// An upgrade that was cut short may have moved the API server alone, which the cluster's version does not show.
	if f.apiVersion != "" {
		if err := checkStep("the API server of "+in.Name, f.apiVersion, in.Software.Version); err != nil {
			return err
		}
	}
	node, err := c.node(ctx, in.Name)
	if err != nil || node == nil {
		return errors.Join(err, fmt.Errorf("node %s could not be read back", in.Name))
	}
	if w == (work{}) && node.Annotations[disturbedKey] == "" {
		return nil
	}
	if w.upgrade {
		if err := checkStep("node "+in.Name, f.kubeletVersion, in.Software.Version); err != nil {
			return err
		}
	}
	if isControlPlane(node) {
		if err := c.prune(ctx, protocol.Placement{}); err != nil {
			return err
		}
	}
	safe := func(others []string) error { return c.canSpare(ctx, node, !w.drains(), others) }
	return c.inGate(ctx, in.Name, isControlPlane(node), safe, func(ctx context.Context) error {
		// The wait may have been long, and a host that has gone silent meanwhile is not worth a drain.
		f, err := h.observeOwn(ctx)
		if err != nil {
			return err
		}
		if err := c.withdraw(ctx, node, w.drains()); err != nil {
			return err
		}
		if err := h.do(ctx, in, f, w); err != nil {
			return err
		}
		now, err := h.observe(ctx)
		if err != nil {
			return err
		}
		return h.explain(ctx, c.readmit(ctx, in.Name, func(n *corev1.Node) error {
			if kubeletVersion(n) != in.Software.Version || n.Status.NodeInfo.BootID != now.bootID {
				return errors.New("its kubelet has not reported since it was restarted")
			}
			return nil
		}))
	})
}

// do applies settings before an upgrade, so that a flag which the new version has dropped is gone in time.
func (h *host) do(ctx context.Context, in protocol.Node, f facts, w work) error {
	c := h.cluster
	if w.software && !w.upgrade { // first, since only a kubelet that runs applies new settings
		if err := h.install(ctx, f, in.Setup); err != nil {
			return err
		}
	}
	if w.settings {
		_, sum := clusterSettings(in.Setup, f.version)
		files := c.controlPlaneFiles(in.Placement, in.Setup, f.version)
		if err := h.run(ctx, "configure", values{"files": flatten(files...), "address": {in.PrivateAddress}, "fingerprint": {sum}}); err != nil {
			return err
		}
	}
	if w.upgrade {
		if err := h.upgrade(ctx, in, f); err != nil {
			return err
		}
		if err := h.install(ctx, f, in.Setup); err != nil {
			return err
		}
	}
	return h.updateOS(ctx, f, in.OSUpdates, in.Prepare)
}

func (h *host) upgrade(ctx context.Context, in protocol.Node, f facts) error {
	c := h.cluster
	running, err := version(ctx, c.api)
	if err != nil {
		return err
	}
	first := running != in.Software.Version
	if first && in.Role != config.ControlPlane {
		return fmt.Errorf("node %s cannot go to %s before the control planes, which run %s", in.Name, in.Software.Version, running)
	}
	if in.Role == config.ControlPlane {
		// etcd would keep its old version for as long as a learner from a failed join does not answer.
		if err := c.dropLearners(ctx); err != nil {
			return err
		}
	}
	if first {
		if err := c.backUpMarked(ctx, "the upgrade", UpgradeMark); err != nil {
			return err
		}
	}
	if err := h.download(ctx, f, in.Software); err != nil {
		return err
	}
	return h.run(ctx, "upgrade", values{
		"kubeadm": {in.Software.Files[f.arch]["kubeadm"].SHA256}, "version": {in.Software.Version}, "first": yes(first), "files": flatten(c.upgradeFile(in.Setup)),
	})
}

// Drift says how a host differs from its node's settings. It changes nothing, and waits for no step.
func (c *Cluster) Drift(ctx context.Context, in protocol.Node) (string, error) {
	h, err := c.connect(ctx, in.Name, in.Route, c.briefly())
	if err != nil {
		return "", err
	}
	defer h.Close()
	f, err := h.look(ctx, false)
	if err != nil {
		return "", err
	}
	if !h.ours(f) || !f.joined {
		return "it is not in the cluster", nil
	}
	var found []string
	w := workFor(in, f)
	if w.upgrade || w.software {
		found = append(found, "its kubelet is stopped or has other settings")
	}
	if w.settings {
		found = append(found, "its control plane is stopped or has other settings")
	}
	if f.apiVersion != "" && f.apiVersion != in.Software.Version {
		found = append(found, "its API server runs "+f.apiVersion)
	}
	return strings.Join(found, "; "), nil
}
