// Package change finds what an update does to each resource: offline, from two runs of the program, or from the
// events of the engine's preview.
package change

import (
	"cmp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Action is what happens to a resource.
type Action string

// The actions are Pulumi's, apart from Restart, which is an update for which a server is stopped.
const (
	Create  Action = "create"
	Update  Action = "update"
	Restart Action = "restart"
	Replace Action = "replace"
	Delete  Action = "delete"
)

// Actions lists all actions, in the order that reports have.
var Actions = []Action{Create, Update, Restart, Replace, Delete}

// Change is what happens to one resource. Users' tools read its JSON form, so that must stay as it is.
type Change struct {
	URN    string  `json:"urn"`
	Action Action  `json:"action"`
	Fields []Field `json:"fields,omitempty"`
	// Object names the object of a Helm release that the change is about. URN is then the release's. Such a change only
	// puts back what the release declares.
	Object string `json:"object,omitempty"`

	// Resource is as it will be or, if it is deleted, as it was.
	Resource plan.Resource `json:"-"`
}

// Removes tells whether the resource that exists before the update leaves the stack.
func (c Change) Removes() bool { return c.Action == Replace || c.Action == Delete }

// Destroys tells whether the resource that exists before the update is lost. One that is retained only leaves the
// stack.
func (c Change) Destroys() bool { return c.Removes() && !c.Resource.Options.RetainOnDelete }

// Touches tells whether a field at, under or above one of the property paths changes.
func (c Change) Touches(paths ...string) bool {
	for _, path := range parsePaths(paths) {
		for _, field := range c.Fields {
			// A field above the path holds it, so only the levels that both have are compared.
			shared := path[:min(len(path), len(field.Path))]
			if shared.Contains(field.Path) {
				return true
			}
		}
	}
	return false
}

// Set is a whole update.
type Set struct {
	// Before and After are all the resources, changed or not. Before is empty for a new stack.
	Before  []plan.Resource
	After   []plan.Resource
	Changes []Change
	// Keys are the edits of the stack file that lead to the changes.
	Keys Keys
	// Drift is what was changed or deleted outside of Pulumi.
	Drift []Change
	// NotChecked says, in a sentence each, what could not be compared with the live cluster.
	NotChecked []string
	// Refusals say why `up` would fail.
	Refusals []string
	Warnings []string
	// Live tells that the set comes from the engine's preview, and not from an offline plan.
	Live bool
	// Partial tells that the engine's preview stopped halfway.
	Partial bool
	// Tables describe the clouds' resource types.
	Tables plan.Tables
}

// New returns the Set of a stack that does not exist yet.
func New(p *plan.Plan) *Set {
	set := &Set{After: p.Resources, Warnings: p.Warnings, Tables: p.Tables}
	for _, r := range p.Resources {
		set.Changes = append(set.Changes, Change{URN: r.URN, Action: Create, Resource: r})
	}
	return set
}

// updateOrRestart returns the action of a change that does not replace its resource.
func (s *Set) updateOrRestart(c Change) Action {
	if c.Touches(s.Tables.Row(c.Resource.Type).RestartedBy...) {
		return Restart
	}
	return Update
}

func sortByURN(changes []Change) {
	slices.SortFunc(changes, func(a, b Change) int { return cmp.Compare(a.URN, b.URN) })
}

func sortedUnique(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}

// parsePaths skips a text that is no property path. The engine would refuse that with an error of its own.
func parsePaths(texts []string) []resource.PropertyPath {
	var paths []resource.PropertyPath
	for _, text := range texts {
		path, err := resource.ParsePropertyPath(text)
		if err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}
