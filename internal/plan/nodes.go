package plan

import (
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Roles gives the role of each node that the resources name. A managed or existing cluster's have no names here.
func Roles(resources []Resource) map[string]config.Role {
	type node struct {
		Name string
		Role config.Role
	}
	roles := map[string]config.Role{}
	for _, r := range resources {
		if r.Type != protocol.ClusterCheckType && r.Type != protocol.KindCluster && r.Type != protocol.SandboxCluster {
			continue
		}
		in := Inputs[struct {
			Nodes       []node
			ClusterSpec struct{ Members []node }
		}](r)
		for _, n := range append(in.Nodes, in.ClusterSpec.Members...) {
			roles[n.Name] = n.Role
		}
	}
	return roles
}
