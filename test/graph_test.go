package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
)

// graph is a plan by URN.
type graph map[string]plan.Resource

func graphOf(t *testing.T, access string, workers int) graph {
	t.Helper()
	stack := cloudStack{
		cluster: "podCIDR: 10.128.0.0/12",
		upcloud: "access: " + access,
		apps:    fmt.Sprintf("count: %d, plan: PREMIUM-4xCPU-8GB", workers),
	}
	g := graph{}
	for _, r := range planOf(t, stack.String()).Resources {
		g[r.URN] = r
	}
	return g
}

// measure returns the length of the longest chain of dependencies under the key "depth". Under each type of a node's
// resources, it returns the most dependencies that one of them has.
func (g graph) measure() map[string]int {
	measures := map[string]int{}
	depths := map[string]int{}
	var depth func(string) int
	depth = func(urn string) int {
		if depths[urn] == 0 {
			depths[urn] = 1
			for _, other := range g[urn].DependsOn {
				depths[urn] = max(depths[urn], 1+depth(other))
			}
		}
		return depths[urn]
	}
	for urn, r := range g {
		measures["depth"] = max(measures["depth"], depth(urn))
		if isOfANode(r) {
			measures[r.Type] = max(measures[r.Type], len(r.DependsOn))
		}
	}
	return measures
}

func isOfANode(r plan.Resource) bool {
	return strings.Contains(r.Name, "apps-") || strings.Contains(r.Name, "control-")
}

func TestTheGraphDoesNotDeepenWithWorkers(t *testing.T) {
	t.Parallel()
	// With three control planes, a cluster can have at most 997 workers.
	for access, sizes := range map[string][]int{"private": {100, 997}, "public": {100}} {
		ten := graphOf(t, access, 10)
		require.Contains(t, ten.measure(), "slipway:kubeadm:Node")
		t.Log(access, ten.measure())
		for _, workers := range sizes {
			assert.Equal(t, ten.measure(), graphOf(t, access, workers).measure(), "%d workers", workers)
		}
		eleven := graphOf(t, access, 11)
		for urn, r := range ten {
			if isOfANode(r) {
				assert.Equal(t, r, eleven[urn], "adding a worker touches no other node")
			}
		}
	}
}
