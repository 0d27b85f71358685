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

// findNodeRisks finds what restarts, what is drained, and what that does to the control plane.
func (f *finder) findNodeRisks() {
	roles := plan.Roles(f.Before)

	stopped := f.names(f.title, func(c change.Change) bool { return c.Action == change.Restart })
	f.findStopsWithoutRelief(roles, stopped)

	var drained []string
	for _, name := range slices.Concat(stopped, f.names(f.title, drainsNode)) {
		// A server without a role, such as the bastion, has no pods.
		if roles[name] != "" {
			drained = append(drained, name)
		}
	}
	f.addList(Drain, "Nodes are drained in turn, so their pods move", drained)
	f.findBatches()
	for _, table := range f.Tables {
		managed := f.names(f.title, func(c change.Change) bool {
			return removesManagedNodes(table.Rows[c.Resource.Type], c)
		})
		f.addList(Drain, table.Name+" replaces or removes managed nodes, so their pods move", managed)
	}

	tainted := f.names(f.title, addsNoExecuteTaint)
	f.addList(Outage, "A NoExecute taint evicts at once the pods that do not tolerate it", tainted)

	reconfigured := f.names(f.title, func(c change.Change) bool {
		return reconfiguresControlPlane(c) && !slices.Contains(drained, f.title(c))
	})
	// With three, the others answer meanwhile, and one that does not come back gets its old settings again.
	if countControlPlanes(roles) < 3 {
		f.addList(Outage, "Control planes restart their API servers, one at a time", reconfigured)
	}

	f.findQuorumRisks(roles, slices.Concat(drained, reconfigured))
}

// findStopsWithoutRelief finds the stopped servers whose work no other server takes over. Any other is only drained.
func (f *finder) findStopsWithoutRelief(roles map[string]config.Role, stopped []string) {
	var notNodes, stoppedWorkers []string
	for _, name := range stopped {
		switch roles[name] {
		case "":
			notNodes = append(notNodes, name)
		case config.Worker:
			stoppedWorkers = append(stoppedWorkers, name)
		default:
			if len(roles) == 1 {
				f.addList(Outage, "The only node is stopped and started again", []string{name})
			}
		}
	}
	f.addList(Outage, "Servers are stopped and started again", notNodes)

	rolesAfter := plan.Roles(f.After)
	workers := len(rolesAfter) - countControlPlanes(rolesAfter)
	if min(len(stoppedWorkers), f.maxUnavailable()) >= workers {
		f.addList(Outage, "All workers may be stopped at once, so their pods have nowhere to go", stoppedWorkers)
	}
}

// maxUnavailable returns the number of workers that may be out of service at a time.
func (f *finder) maxUnavailable() int {
	most := 1
	for _, r := range f.After {
		if r.Type == protocol.ClusterCheckType {
			most = max(most, plan.Inputs[protocol.ClusterCheck](r).MaxUnavailable)
		}
	}
	return most
}

// drainingInputs are the inputs of a Node whose change drains it.
var drainingInputs = []string{"software.version", "software.files", "software.pause", "kubeletArgs", "osUpdates"}

func drainsNode(c change.Change) bool {
	if c.Resource.Type != protocol.NodeType {
		return false
	}
	c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), isDownloadURL)
	return c.Destroys() || c.Touches(drainingInputs...)
}

// isDownloadURL finds where a program comes from. A node goes by checksums, so another mirror installs nothing.
func isDownloadURL(field change.Field) bool {
	return field.Path[0] == "software" && field.Path[len(field.Path)-1] == "url"
}

func reconfiguresControlPlane(c change.Change) bool {
	return c.Resource.Type == protocol.NodeType && c.Action == change.Update && c.Touches("controlPlane")
}

func addsNoExecuteTaint(c change.Change) bool {
	for _, field := range c.Fields {
		if !slices.Contains(field.Path, "taints") {
			continue
		}
		// The field is either the effect of a taint that is edited, or a whole taint that is added.
		addedTaint, _ := field.After.(map[string]any)
		if field.After == "NoExecute" || addedTaint["effect"] == "NoExecute" {
			return true
		}
	}
	return false
}

// removesManagedNodes tells whether the cloud takes nodes of a managed cluster away.
func removesManagedNodes(row plan.Row, c change.Change) bool {
	if c.Touches(row.ReplacesNodesBy...) {
		return true
	}
	if row.NodeCountInput == "" {
		return false
	}
	for _, field := range c.Fields {
		before, _ := field.Before.(float64)
		after, _ := field.After.(float64)
		if field.Path.String() == row.NodeCountInput && after < before {
			return true
		}
	}
	return c.Destroys()
}

// findBatches says when a replacement of nodes takes more than one run of the engine.
func (f *finder) findBatches() {
	before := map[string]plan.Resource{}
	for _, r := range f.Before {
		before[r.URN] = r
	}
	for _, r := range f.After {
		if r.Type != protocol.ClusterCheckType {
			continue
		}
		deployed := plan.Inputs[protocol.ClusterCheck](before[r.URN])
		planned := plan.Inputs[protocol.ClusterCheck](r)
		batches := kubeadm.CountBatches(deployed, planned)
		if batches > 1 {
			f.add(Drain, "Nodes are replaced in %d batches, each once the last one's successors take pods. "+
				"That needs slipway up; plain pulumi up refuses it.", batches)
		}
	}
}

// findQuorumRisks gets the nodes' roles before the update, and the names of the nodes that restart.
func (f *finder) findQuorumRisks(roles map[string]config.Role, restarting []string) {
	before := countControlPlanes(roles)
	after := countControlPlanes(plan.Roles(f.After))
	if 0 < after && after < before {
		f.add(Quorum, "The control planes go from %d to %d, so the cluster survives the loss of %s.",
			before, after, describeFaultTolerance(before, after))
	}
	restartsControlPlane := slices.ContainsFunc(restarting, func(name string) bool {
		return roles[name] == config.ControlPlane
	})
	if restartsControlPlane && before <= 2 && before == after {
		f.add(Quorum, "With fewer than three control planes, the API may be down while one restarts.")
	}
}

func countControlPlanes(roles map[string]config.Role) int {
	count := 0
	for _, role := range roles {
		if role == config.ControlPlane {
			count++
		}
	}
	return count
}

// describeFaultTolerance says how many members etcd can lose, when their number goes from before to after.
func describeFaultTolerance(before, after int) string {
	oldTolerance := (before - 1) / 2
	newTolerance := (after - 1) / 2
	if oldTolerance == newTolerance {
		return fmt.Sprintf("%d, as before", newTolerance)
	}
	return fmt.Sprintf("%d instead of %d", newTolerance, oldTolerance)
}
