package plan

import (
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Roles returns the role of each node, by its name. The nodes of a managed or an existing cluster are not among them,
// as no resource names those.
func Roles(resources []Resource) map[string]config.Role {
	// The inputs of a kind cluster and of a sandbox both have this list.
	type localCluster struct {
		Nodes []struct {
			Name string
			Role config.Role
		}
	}
	roles := map[string]config.Role{}
	for _, r := range resources {
		switch r.Type {
		case protocol.ClusterCheckType:
			for _, member := range Inputs[protocol.ClusterCheck](r).ClusterSpec.Members {
				roles[member.Name] = member.Role
			}
		case protocol.KindCluster, protocol.SandboxCluster:
			for _, node := range Inputs[localCluster](r).Nodes {
				roles[node.Name] = node.Role
			}
		}
	}
	return roles
}
