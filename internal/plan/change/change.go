// Package change finds what an update does to each resource: offline, from two runs of the program, or from the
// events of the engine's preview.
package change

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/plan"
)

// Action is what happens to a resource.
type Action string

// Restart is an update for which a server is stopped.
const (
	Create  Action = "create"
	Update  Action = "update"
	Restart Action = "restart"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Actions lists them all.
var Actions = []Action{Create, Update, Restart, Replace, Delete}

// Change is what happens to one resource. Its JSON form is a contract.
type Change struct {
	URN    string  `json:"urn"`
	Action Action  `json:"action"`
	Fields []Field `json:"fields,omitempty"`

	// Resource is as it will be or, if it is deleted, as it was.
	Resource plan.Resource `json:"-"`
}

// Destroys tells whether the resource that exists now is lost.
func (c Change) Destroys() bool {
	return (c.Action == Replace || c.Action == Delete) && !c.Resource.Options.RetainOnDelete
}

// Touches tells whether a field at, under or above one of the property paths changes.
func (c Change) Touches(paths ...string) bool {
	return slices.ContainsFunc(parse(paths), func(path resource.PropertyPath) bool {
		return slices.ContainsFunc(c.Fields, func(f Field) bool { return path[:min(len(path), len(f.Path))].Contains(f.Path) })
	})
}

// Set is a whole update.
type Set struct {
	// Before and After are all the resources, changed or not. Before is empty for a new stack.
	Before, After []plan.Resource
	Changes       []Change
	// Drift is what was changed or deleted outside of Pulumi.
	Drift []Change
	// Refusals say why `up` would fail.
	Refusals []string
	Warnings []string
	// Live tells that the engine found this, and Partial that it stopped halfway.
	Live, Partial bool
}

// New is the Set of a stack that does not exist yet.
func New(p *plan.Plan) *Set {
	set := &Set{After: p.Resources, Warnings: p.Warnings}
	for _, r := range p.Resources {
		set.Changes = append(set.Changes, Change{URN: r.URN, Action: Create, Resource: r})
	}
	return set
}

// inPlace tells an Update from a Restart.
func inPlace(c Change) Action {
	if c.Resource.Class() == "upcloud:Server" && c.Touches(sdk.RestartedBy...) {
		return Restart
	}
	return Update
}

func sortByURN(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.URN, b.URN) })
}

// parse drops what is no path, which the engine would refuse.
func parse(paths []string) (parsed []resource.PropertyPath) {
	for _, text := range paths {
		if path, err := resource.ParsePropertyPath(text); err == nil {
			parsed = append(parsed, path)
		}
	}
	return parsed
}
