package report

import (
	"slices"

	"github.com/slipway-platform/slipway/internal/plan"
)

// noComponent is what a report calls the place of a resource that has no parent.
const noComponent = "stack"

// resourceTree has the resources of before and after an update, by URN.
type resourceTree map[string]plan.Resource

func (r *Report) tree() resourceTree {
	tree := resourceTree{}
	for _, resource := range slices.Concat(r.set.Before, r.set.After) {
		tree[resource.URN] = resource
	}
	return tree
}

// componentOf returns the name of a resource's topmost parent, or noComponent.
func (tree resourceTree) componentOf(resource plan.Resource) string {
	name := noComponent
	for {
		parent, found := tree[resource.Options.Parent]
		if !found {
			return name
		}
		name = parent.Name
		resource = parent
	}
}
