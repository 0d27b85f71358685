package rebuild

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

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
	// halfReplaced tells that a run was cut after it had deleted one of the resources.
	halfReplaced bool
}

func (s *server) isReplaced() bool { return s.outdated || s.vanished }

// servers are those of one cluster, by name.
type servers map[string]*server

func serversOf(identity string, state []apitype.ResourceV3, planned map[resource.URN]plan.Resource) (servers, error) {
	byID := map[string]apitype.ResourceV3{}
	for _, r := range state {
		byID[string(r.ID)] = r
	}
	all := servers{}
	for _, r := range state {
		if r.Type != protocol.HostType && r.Type != protocol.NodeType {
			continue
		}
		in, err := engine.Inputs[protocol.Host](r) // a Node has the same names for the fields that matter here
		if err != nil {
			return nil, err
		}
		if in.Identity != identity {
			continue
		}
		if all[in.Name] == nil {
			all[in.Name] = &server{}
		}
		s := all[in.Name]
		s.urns = append(s.urns, string(r.URN))
		s.halfReplaced = s.halfReplaced || r.PendingReplacement
		if r.Type == protocol.NodeType {
			continue
		}
		next, stays := planned[r.URN]
		machine, exists := byID[in.Machine]
		s.isBastion = in.Software == nil
		s.outdated = stays && plan.Inputs[protocol.Host](next).Server != in.Server
		s.vanished = stays && in.Machine != "" && !exists
		if in.Machine != "" && exists {
			s.urns = append(s.urns, string(machine.URN))
			for _, disk := range machine.PropertyDependencies["storageDevices"] {
				s.urns = append(s.urns, string(disk))
			}
		}
	}
	return all, nil
}

func (all servers) names(matches func(*server) bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return !matches(all[name]) })
}

func (all servers) bastionIsReplaced() bool {
	return len(all.names(func(s *server) bool { return s.isBastion && s.isReplaced() })) > 0
}

// withVanished asks for a new server for each node that has lost its own. The cluster could not tell, since the
// generation is the same.
func (all servers) withVanished(wanted protocol.ClusterSpec) protocol.ClusterSpec {
	wanted.Members = slices.Clone(wanted.Members)
	for i, member := range wanted.Members {
		if s := all[member.Name]; s != nil && s.vanished {
			wanted.Members[i].Server = "a new server"
		}
	}
	return wanted
}

// held lists the resources that a batch leaves alone. The bastion is among them, or it could restart under a node
// that is leaving.
func (all servers) held(batch kubeadm.Batch) []string {
	if len(batch.Nodes) == 0 {
		return nil
	}
	var urns []string
	for name, s := range all {
		if slices.Contains(batch.Held, name) || s.isBastion && !slices.Contains(batch.Nodes, name) {
			urns = append(urns, s.urns...)
		}
	}
	return urns
}
