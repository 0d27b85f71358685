package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ErrUnchecked means that the cluster did not answer, so an edit is known to be neither safe nor unsafe.
var ErrUnchecked = errors.New("the edit could not be checked against the cluster")

var errNoNodes = fmt.Errorf("%w, which has no nodes yet", ErrUnchecked)

// Check refuses an edit that cannot be made safely. It compares with the live cluster and not with Pulumi's state, so
// an edit that failed before it changed anything can be undone.
func (c *Cluster) Check(ctx context.Context, spec protocol.ClusterSpec) error {
	running, err := clusterVersion(ctx, c.api)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	nodes, err := c.api.listNodes(ctx, config.PoolLabel)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	if len(nodes) == 0 {
		return errNoNodes
	}
	// An interrupted destroy leaves no stored spec. The nodes can be checked without one.
	stored, _ := readStoredSpec(ctx, c.api)
	return checkEditOf(running, nodes, stored.ClusterSpec, spec)
}

// AcceptSpec checks an edit and stores the new spec in the cluster. It must run before any server is replaced.
func (c *Cluster) AcceptSpec(ctx context.Context, spec protocol.ClusterSpec) error {
	if err := c.Check(ctx, spec); err != nil {
		return err
	}
	return editStoredSpec(ctx, c.api, func(stored *storedSpec) {
		stored.Joining = nil
		stored.Limits = *c.limits
		stored.setSpec(spec)
	})
}

// CheckEdit is [Cluster.Check] without a cluster. It assumes that one runs exactly as before describes it.
func CheckEdit(before, after protocol.ClusterSpec) error {
	var nodes []corev1.Node
	for _, member := range before.Members {
		var node corev1.Node
		node.Name = member.Name
		node.Annotations = map[string]string{serverAnnotation: member.Server, addressAnnotation: member.Address}
		node.Status.NodeInfo.KubeletVersion = before.Version
		if member.Role == config.ControlPlane {
			node.Labels = map[string]string{config.ControlPlaneKey: ""}
		}
		nodes = append(nodes, node)
	}
	return checkEditOf(before.Version, nodes, before, after)
}

// checkEditOf checks an edit of a cluster that runs a version and has these nodes.
func checkEditOf(running string, nodes []corev1.Node, before, after protocol.ClusterSpec) error {
	fixedErr := CheckFixed(before.Fixed, after.Fixed)
	nodesErr := checkNodes(running, nodes, before, after)
	return errors.Join(fixedErr, nodesErr)
}

// CheckFixed refuses a change of the settings that a cluster is built on. Both maps are by config key.
func CheckFixed(before, after map[string]string) error {
	var refusals []error
	for _, key := range sortedKeys(before) {
		value, isSet := after[key]
		if isSet && value != before[key] {
			refusal := fmt.Errorf("%s: cannot change from %q to %q, since every node and pod is set up for it; "+
				"undo the edit, or make a new stack and move over", key, before[key], value)
			refusals = append(refusals, refusal)
		}
	}
	return errors.Join(refusals...)
}

// checkNodes refuses the changes of version and of nodes that cannot be made in one edit.
func checkNodes(running string, nodes []corev1.Node, before, after protocol.ClusterSpec) error {
	if err := checkVersionChange("the cluster", running, after.Version); err != nil {
		return err
	}
	for _, node := range nodes {
		if err := checkVersionChange("node "+node.Name, kubeletVersion(&node), after.Version); err != nil {
			return err
		}
	}
	if err := checkAddressesAreFree(nodes, after.Members); err != nil {
		return err
	}
	diff := diffNodes(nodes, after.Members)
	if err := checkUpgradeComesAlone(running, after.Version, nodes, diff); err != nil {
		return err
	}
	return checkControlPlaneChanges(diff, before)
}

func checkAddressesAreFree(nodes []corev1.Node, members []protocol.Member) error {
	nodeAt := map[string]string{}
	for _, node := range nodes {
		nodeAt[addressOf(&node)] = node.Name
	}
	for _, member := range members {
		owner := nodeAt[member.Address]
		if member.Address != "" && owner != "" && owner != member.Name {
			return fmt.Errorf("node %s has the address %s, which is still that of node %s; "+
				"remove that one with one `up`, and add this with the next", member.Name, member.Address, owner)
		}
	}
	return nil
}

// checkUpgradeComesAlone refuses to add or remove nodes during an upgrade. Once the first control plane is upgraded,
// it allows removals, so that a node which dies in the middle of the upgrade does not block it.
func checkUpgradeComesAlone(running, target string, nodes []corev1.Node, diff nodeDiff) error {
	clusterIsBehind := running != target
	anyNodeIsBehind := slices.ContainsFunc(nodes, func(node corev1.Node) bool { return kubeletVersion(&node) != target })
	addsDuringUpgrade := len(diff.added) > 0 && (clusterIsBehind || anyNodeIsBehind)
	removesBeforeUpgrade := len(diff.removed) > 0 && clusterIsBehind
	if !addsDuringUpgrade && !removesBeforeUpgrade {
		return nil
	}
	changed := slices.Concat(diff.added, diff.removed)
	slices.Sort(changed)
	changed = slices.Compact(changed)
	return fmt.Errorf("cluster.version: the upgrade to %s comes together with a change of nodes (%.300s); "+
		"make one edit, run `up`, then make the other", target, strings.Join(changed, ", "))
}

func checkControlPlaneChanges(diff nodeDiff, before protocol.ClusterSpec) error {
	if len(diff.newControlPlanes) > 1 && len(diff.droppedControlPlanes) > 1 {
		return fmt.Errorf("the control planes %s would all be replaced in one run; "+
			"swap one, run `up`, then the next, or keep their names and raise their generations",
			strings.Join(diff.droppedControlPlanes, ", "))
	}
	// In the middle of a rebuild, a control plane may be between two servers. It comes back before the next one goes.
	anotherComesBack := slices.ContainsFunc(before.Members, func(member protocol.Member) bool {
		return slices.Contains(diff.newControlPlanes, member.Name)
	})
	if diff.liveControlPlanes == 1 && len(diff.rebuiltControlPlanes) == 1 && !anotherComesBack {
		return fmt.Errorf("%s is the only control plane, and replacing it would lose the cluster; add another first",
			diff.rebuiltControlPlanes[0])
	}
	return nil
}

// nodeDiff is how the nodes of a spec differ from those of the live cluster.
type nodeDiff struct {
	// A node that gets a new server is both added and removed.
	added, removed []string
	// A control plane that keeps its name and gets a new server is rebuilt. It is neither new nor dropped.
	newControlPlanes, droppedControlPlanes, rebuiltControlPlanes []string
	liveControlPlanes                                            int
}

func diffNodes(nodes []corev1.Node, members []protocol.Member) nodeDiff {
	liveServers := map[string]string{}
	for _, node := range nodes {
		liveServers[node.Name] = serverOf(&node)
	}
	specServers := map[string]string{}
	for _, member := range members {
		specServers[member.Name] = member.Server
	}

	var diff nodeDiff
	for _, member := range members {
		if liveServers[member.Name] != member.Server {
			diff.added = append(diff.added, member.Name)
		}
		if liveServers[member.Name] == "" && member.Role == config.ControlPlane {
			diff.newControlPlanes = append(diff.newControlPlanes, member.Name)
		}
	}
	for _, node := range nodes {
		losesServer := specServers[node.Name] != liveServers[node.Name]
		if losesServer {
			diff.removed = append(diff.removed, node.Name)
		}
		if !isControlPlane(&node) {
			continue
		}
		diff.liveControlPlanes++
		if specServers[node.Name] == "" {
			diff.droppedControlPlanes = append(diff.droppedControlPlanes, node.Name)
		} else if losesServer {
			diff.rebuiltControlPlanes = append(diff.rebuiltControlPlanes, node.Name)
		}
	}
	return diff
}
