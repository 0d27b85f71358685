package rebuild

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// server is what the state holds for one node, or for the bastion.
type server struct {
	// urns are those of its Host and Node and, at a cloud, of its server and that server's disks.
	urns      []string
	isBastion bool
	// outdated tells that the stack asks for another generation.
	outdated bool
	// vanished tells that the cloud's server is gone from the state, as after it was deleted by hand.
	vanished bool
	// halfReplaced tells that a run was interrupted after it had deleted one of the resources.
	halfReplaced bool
}

func (s *server) isReplaced() bool { return s.outdated || s.vanished }

// serverSet holds the servers of one cluster, by name.
type serverSet map[string]*server

// serversOf finds the servers of the cluster with an identity.
func serversOf(identity string, state []apitype.ResourceV3, plannedByURN map[string]plan.Resource) (serverSet, error) {
	machines := indexMachines(state)
	servers := serverSet{}
	for _, resource := range state {
		if resource.Type != protocol.HostType && resource.Type != protocol.NodeType {
			continue
		}
		// A Node has the same names as a Host for the inputs that matter here.
		host, err := engine.Inputs[protocol.Host](resource)
		if err != nil {
			return nil, err
		}
		if host.Identity != identity {
			continue
		}
		if servers[host.Name] == nil {
			servers[host.Name] = &server{}
		}
		current := servers[host.Name]
		current.urns = append(current.urns, string(resource.URN))
		current.halfReplaced = current.halfReplaced || resource.PendingReplacement
		if resource.Type == protocol.NodeType {
			continue
		}

		current.isBastion = host.Software == nil
		plannedResource, stays := plannedByURN[string(resource.URN)]
		plannedHost := plan.Inputs[protocol.Host](plannedResource)
		current.outdated = stays && orDeployed(plannedHost.Server, host.Server) != host.Server
		if host.Machine == "" {
			continue
		}
		machineURNs := machines.urnsBehind(resource, host.Machine)
		current.urns = append(current.urns, machineURNs...)
		// If the program still gives the same ID, that ID does not come from a resource, so none is missing.
		current.vanished = stays && len(machineURNs) == 0 && plannedHost.Machine != host.Machine
	}
	return servers, nil
}

// names lists the servers that match, sorted.
func (set serverSet) names(matches func(*server) bool) []string {
	var names []string
	for name, candidate := range set {
		if matches(candidate) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (set serverSet) bastionIsReplaced() bool {
	replacedBastions := set.names(func(s *server) bool { return s.isBastion && s.isReplaced() })
	return len(replacedBastions) > 0
}

// replacingVanished returns a spec that asks for a new server for each node that has lost its own. The cluster could
// not tell by itself, since the generation is the same.
func (set serverSet) replacingVanished(spec protocol.ClusterSpec) protocol.ClusterSpec {
	spec.Members = slices.Clone(spec.Members)
	for i, member := range spec.Members {
		if current := set[member.Name]; current != nil && current.vanished {
			// Any text that differs from the deployed one asks for a replacement.
			spec.Members[i].Server = "a new server"
		}
	}
	return spec
}

// excludedFrom lists the resources that a batch leaves alone. The bastion is among them, or it could restart under a
// node that is being removed.
func (set serverSet) excludedFrom(batch kubeadm.Batch) []string {
	if len(batch.Nodes) == 0 {
		return nil
	}
	var urns []string
	for name, candidate := range set {
		isOtherBastion := candidate.isBastion && !slices.Contains(batch.Nodes, name)
		if isOtherBastion || slices.Contains(batch.Held, name) {
			urns = append(urns, candidate.urns...)
		}
	}
	return urns
}
