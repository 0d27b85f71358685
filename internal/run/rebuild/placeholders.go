package rebuild

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// SpecsAreKnown tells whether a plan has all that [Next] compares with the live clusters. Under mocks, a host whose
// address comes from another resource is unknown, and its generation with it. The engine's preview shows both.
func SpecsAreKnown(planned []plan.Resource) bool {
	for _, resource := range planned {
		if resource.Type != protocol.ClusterCheckType {
			continue
		}
		spec := plan.Inputs[struct {
			JSON json.RawMessage `json:"wanted"`
		}](resource)
		if bytes.Contains(spec.JSON, []byte(plan.Unknown)) {
			return false
		}
	}
	return true
}

// withoutPlaceholders returns a planned spec in which each value that the plan cannot know is as it is deployed. No
// node is replaced on a guess. If such a value does change, the ordinary run sees it and checks it.
func withoutPlaceholders(planned, deployed protocol.ClusterSpec) protocol.ClusterSpec {
	planned.Fixed = maps.Clone(planned.Fixed)
	for key, value := range planned.Fixed {
		planned.Fixed[key] = orDeployed(value, deployed.Fixed[key])
	}

	deployedMembers := map[string]protocol.Member{}
	for _, member := range deployed.Members {
		deployedMembers[member.Name] = member
	}
	planned.Members = slices.Clone(planned.Members)
	for i, member := range planned.Members {
		before, exists := deployedMembers[member.Name]
		// A new node's unknown address becomes empty, as that of a cloud's server is.
		planned.Members[i].Address = orDeployed(member.Address, before.Address)
		if exists {
			planned.Members[i].Server = orDeployed(member.Server, before.Server)
		}
	}
	return planned
}

// orDeployed returns the planned text, unless any part of it is a placeholder.
func orDeployed(planned, deployed string) string {
	if strings.Contains(planned, plan.Unknown) || strings.Contains(planned, plan.Secret) {
		return deployed
	}
	return planned
}
