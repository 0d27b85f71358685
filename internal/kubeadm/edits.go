package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ErrUnchecked tells that the cluster did not answer, so nothing is known against an edit.
var ErrUnchecked = errors.New("the edit could not be checked against the cluster")

var errNoNodes = fmt.Errorf("%w, which has no nodes yet", ErrUnchecked)

// Check refuses an edit that cannot be made safely. It judges by the live cluster, so an edit that failed before
// it changed anything can be undone.
func (c *Cluster) Check(ctx context.Context, wanted protocol.ClusterSpec) error {
	running, err := version(ctx, c.api)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	nodes, err := c.nodes(ctx, c.api, config.PoolLabel)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	if len(nodes) == 0 {
		return errNoNodes
	}
	before, _ := c.roster(ctx, c.api) // an interrupted destroy leaves none
	return errors.Join(CheckFixed(before.Fixed, wanted.Fixed), checkNodes(running, nodes, before.ClusterSpec, wanted))
}

// AcceptSpec checks an edit and tells the cluster what is wanted now, before any server is replaced.
func (c *Cluster) AcceptSpec(ctx context.Context, wanted protocol.ClusterSpec) error {
	if err := c.Check(ctx, wanted); err != nil {
		return err
	}
	return editRoster(ctx, c.api, func(r *roster) {
		r.Joining, r.Limits = nil, c.limits()
		r.want(wanted)
	})
}

// CheckEdit is Check without a cluster: it supposes that one runs as it was wanted before.
func CheckEdit(before, after protocol.ClusterSpec) error {
	nodes := make([]corev1.Node, len(before.Members))
	for i, m := range before.Members {
		node := &nodes[i]
		node.Name, node.Status.NodeInfo.KubeletVersion = m.Name, before.Version
		node.Annotations = map[string]string{serverKey: m.Server, addressKey: m.Address}
		if m.Role == config.ControlPlane {
			node.Labels = map[string]string{config.ControlPlaneKey: ""}
		}
	}
	return errors.Join(CheckFixed(before.Fixed, after.Fixed), checkNodes(before.Version, nodes, before, after))
}

// CheckFixed refuses a change of what a cluster is built on.
func CheckFixed(before, after map[string]string) error {
	var refusals []error
	for _, key := range sortedKeys(before) {
		if value, ok := after[key]; ok && value != before[key] {
			refusals = append(refusals, fmt.Errorf("%s: cannot change from %q to %q, since every node and pod is set up for it; "+
				"undo the edit, or make a new stack and move over", key, before[key], value))
		}
	}
	return errors.Join(refusals...)
}

// checkStep refuses a step that Kubernetes does not support.
func checkStep(what, from, to string) error {
	have, haveErr := semver.NewVersion(from)
	want, wantErr := semver.NewVersion(to)
	switch {
	case haveErr != nil || wantErr != nil:
		return fmt.Errorf("cluster.version: %s runs %q, which cannot be compared with %q", what, from, to)
	case want.LessThan(have):
		return fmt.Errorf("cluster.version: %s is a downgrade, as %s runs %s; set it to %[3]s or later, or go back with `slipway restore`", to, what, from)
	case want.Minor() > have.Minor()+1:
		return fmt.Errorf(`cluster.version: %s skips a minor, as %s runs %s; go to "1.%d" first, and let that finish`, to, what, from, have.Minor()+1)
	}
	return nil
}

func checkNodes(running string, nodes []corev1.Node, before, wanted protocol.ClusterSpec) error {
	if err := checkStep("the cluster", running, wanted.Version); err != nil {
		return err
	}
	upgrading := running != wanted.Version
	for _, node := range nodes {
		if err := checkStep("node "+node.Name, kubeletVersion(&node), wanted.Version); err != nil {
			return err
		}
		upgrading = upgrading || kubeletVersion(&node) != wanted.Version
	}
	d, err := compare(nodes, wanted.Members)
	// In the middle of a rebuild, a control plane is between two servers. It comes back before the next one goes.
	oneComesBack := slices.ContainsFunc(before.Members, func(m protocol.Member) bool {
		return slices.Contains(d.comingPlanes, m.Name)
	})
	switch changed := slices.Concat(d.added, d.removed); {
	case err != nil:
		return err
	// A node that dies in the middle of an upgrade can still be removed.
	case upgrading && (len(d.added) > 0 || len(d.removed) > 0 && running != wanted.Version):
		slices.Sort(changed)
		return fmt.Errorf("cluster.version: the upgrade to %s comes together with a change of nodes (%.300s); make one edit, run `up`, then make the other",
			wanted.Version, strings.Join(slices.Compact(changed), ", "))
	case min(len(d.comingPlanes), len(d.goingPlanes)) > 1:
		return fmt.Errorf("the control planes %s would all be replaced in one run; "+
			"swap one, run `up`, then the next, or keep their names and raise their generations", strings.Join(d.goingPlanes, ", "))
	case d.planes == 1 && len(d.rebuiltPlanes) == 1 && !oneComesBack:
		return fmt.Errorf("%s is the only control plane, and replacing it would lose the cluster; add another first", d.rebuiltPlanes[0])
	}
	return nil
}

// difference counts a replaced node as both added and removed.
type difference struct {
	added, removed []string
	// A control plane that keeps its name and gets a new server is rebuilt. It is neither coming nor going.
	comingPlanes, goingPlanes, rebuiltPlanes []string
	planes                                   int
}

func compare(nodes []corev1.Node, members []protocol.Member) (difference, error) {
	var d difference
	live, owners, wanted := map[string]string{}, map[string]string{}, map[string]string{}
	for _, node := range nodes {
		live[node.Name], owners[node.Annotations[addressKey]] = node.Annotations[serverKey], node.Name
	}
	for _, m := range members {
		if owner := owners[m.Address]; m.Address != "" && owner != "" && owner != m.Name {
			return d, fmt.Errorf("node %s has the address %s, which is still that of node %s; "+
				"remove that one with one `up`, and add this with the next", m.Name, m.Address, owner)
		}
		wanted[m.Name] = m.Server
		if live[m.Name] != m.Server {
			d.added = append(d.added, m.Name)
		}
		if live[m.Name] == "" && m.Role == config.ControlPlane {
			d.comingPlanes = append(d.comingPlanes, m.Name)
		}
	}
	for _, node := range nodes {
		leaves := wanted[node.Name] != live[node.Name]
		if leaves {
			d.removed = append(d.removed, node.Name)
		}
		if !isControlPlane(&node) {
			continue
		}
		d.planes++
		if wanted[node.Name] == "" {
			d.goingPlanes = append(d.goingPlanes, node.Name)
		} else if leaves {
			d.rebuiltPlanes = append(d.rebuiltPlanes, node.Name)
		}
	}
	return d, nil
}
