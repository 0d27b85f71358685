package risk

import (
	"fmt"
	"slices"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// nodes finds what restarts, what is drained, and what that does to the control plane.
func (f *finder) nodes() {
	roles := plan.Roles(f.Before)
	stopped := pick(f.Changes, title, func(c change.Change) bool { return c.Action == change.Restart })
	f.list(Outage, "Servers are stopped and started again", stopped)

	disturbed := pick(f.Changes, title, func(c change.Change) bool {
		return c.Resource.Type == protocol.NodeType && (c.Destroys() || c.Touches("software.version", "software.files", "software.pause", "kubeletArgs", "osUpdates"))
	})
	drained := slices.DeleteFunc(slices.Concat(stopped, disturbed), func(name string) bool { return roles[name] == "" })
	f.list(Drain, "Nodes are drained in turn, so their pods move", drained)
	f.rebuild()
	f.list(Drain, "UpCloud replaces or removes managed nodes, so their pods move", pick(f.Changes, title, rollsManagedNodes))

	f.list(Outage, "A NoExecute taint evicts at once the pods that do not tolerate it", pick(f.Changes, title, func(c change.Change) bool {
		return slices.ContainsFunc(c.Fields, func(field change.Field) bool {
			added, _ := field.After.(map[string]any)
			return slices.Contains(field.Path, "taints") && (field.After == "NoExecute" || added["effect"] == "NoExecute")
		})
	}))

	reconfigured := pick(f.Changes, title, func(c change.Change) bool {
		return c.Resource.Type == protocol.NodeType && c.Action == change.Update && c.Touches("controlPlane") && !slices.Contains(drained, title(c))
	})
	f.list(Outage, "Control planes restart their API servers, one at a time", reconfigured)

	before, after := controlPlanes(roles), controlPlanes(plan.Roles(f.After))
	if 0 < after && after < before {
		f.add(Quorum, "The control planes go from %d to %d, so the cluster survives the loss of %s.", before, after, spared(before, after))
	}
	if before <= 2 && before == after && slices.ContainsFunc(slices.Concat(drained, reconfigured), func(name string) bool { return roles[name] == config.ControlPlane }) {
		f.add(Quorum, "With fewer than three control planes, the API may be down while one restarts.")
	}
}

// rebuild says when a replacement of nodes takes more than one run of the engine.
func (f *finder) rebuild() {
	before := map[string]plan.Resource{}
	for _, r := range f.Before {
		before[r.URN] = r
	}
	for _, r := range f.After {
		if r.Type != protocol.ClusterCheckType {
			continue
		}
		batches := kubeadm.CountBatches(plan.Inputs[protocol.ClusterCheck](before[r.URN]), plan.Inputs[protocol.ClusterCheck](r))
		if batches > 1 {
			f.add(Drain, "Nodes are replaced in %d batches, each once the last one's successors take pods. "+
				"That needs slipway up; plain pulumi up refuses it.", batches)
		}
	}
}

func rollsManagedNodes(c change.Change) bool {
	switch c.Resource.Class() {
	case "upcloud:KubernetesCluster":
		return c.Touches("version")
	case "upcloud:KubernetesNodeGroup":
		return c.Destroys() || slices.ContainsFunc(c.Fields, func(field change.Field) bool {
			before, _ := field.Before.(float64)
			after, _ := field.After.(float64)
			return field.Path.String() == "nodeCount" && after < before
		})
	}
	return false
}

func controlPlanes(roles map[string]config.Role) (count int) {
	for _, role := range roles {
		if role == config.ControlPlane {
			count++
		}
	}
	return count
}

// spared says how many control planes etcd can do without.
func spared(before, after int) string {
	was, is := (before-1)/2, (after-1)/2
	if was == is {
		return fmt.Sprint(is, ", as before")
	}
	return fmt.Sprint(is, " instead of ", was)
}
