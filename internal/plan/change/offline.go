package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Base runs a program as the base of a comparison.
func Base(program pulumi.RunFunc, stack plan.Stack) (*plan.Plan, error) {
	return plan.RunDeployed(program, stack, func(plan.Resource) bool { return false })
}

// Compare finds what a program would do to a stack that is deployed as its [Base] has it. It decides as the engine
// and the plugins do.
func Compare(base *plan.Plan, program pulumi.RunFunc, stack plan.Stack) (*Set, error) {
	set := &Set{Before: base.Resources, Tables: stack.Tables}
	compared := comparison{Set: set, remaining: map[string]plan.Resource{}, replaced: map[string]bool{}}
	for _, r := range base.Resources {
		compared.remaining[r.URN] = r
	}
	planned, err := plan.RunDeployed(program, stack, compared.register)
	if err != nil {
		return nil, err
	}
	set.After = planned.Resources
	set.Warnings = append(set.Warnings, planned.Warnings...)
	for _, refusal := range planned.Refusals {
		// A problem that the base has too is not this edit's doing. A base of another revision has only its warnings.
		if !slices.Contains(base.Warnings, refusal.Warning()) {
			set.Refusals = append(set.Refusals, refusal.Reason)
		}
	}
	for _, r := range compared.remaining {
		set.Changes = append(set.Changes, Change{URN: r.URN, Action: Delete, Resource: r})
		if r.Options.Protect {
			compared.refuseProtected(r, "deleted")
		}
	}
	sortByURN(set.Changes)
	set.Refusals = sortedUnique(set.Refusals)
	return set, nil
}

// comparison fills a Set while the program runs.
type comparison struct {
	*Set
	// remaining holds the base's resources that the program has not registered yet, by URN.
	remaining map[string]plan.Resource
	// replaced holds the URNs of the resources that are replaced.
	replaced map[string]bool
}

// register records what happens to a resource, and tells whether it is created or replaced.
func (c comparison) register(after plan.Resource) bool {
	before, existed := c.remaining[after.URN]
	delete(c.remaining, after.URN)
	if !existed {
		c.Changes = append(c.Changes, Change{URN: after.URN, Action: Create, Resource: after})
		return true
	}
	if after.Options.Component {
		return false
	}

	change := Change{URN: after.URN, Resource: after, Fields: c.changedFields(before, after)}
	switch {
	case c.isReplacement(before, change):
		change.Action = Replace
		c.replaced[after.URN] = true
		if before.Options.Protect && after.Options.Protect {
			c.refuseProtected(after, "replaced")
		}
	case len(change.Fields) > 0:
		change.Action = c.updateOrRestart(change)
	default:
		return false
	}
	c.Changes = append(c.Changes, change)

	if err := c.checkEdit(before, after); err != nil {
		c.Refusals = append(c.Refusals, strings.Split(err.Error(), "\n")...)
	}
	if after.Type == protocol.GuardType {
		warnings := plan.Inputs[protocol.Guard](before).Warnings(plan.Inputs[protocol.Guard](after))
		c.Warnings = append(c.Warnings, warnings...)
	}
	return change.Action == Replace
}

// changedFields leaves out the differences that the program or the plugin ignores.
func (c comparison) changedFields(before, after plan.Resource) []Field {
	ignoredPaths := parsePaths(after.Options.IgnoreChanges)
	keptWhenOmitted := c.Tables.Row(after.Type).KeptWhenOmitted
	isIgnored := func(field Field) bool {
		for _, path := range ignoredPaths {
			if path.Contains(field.Path) {
				return true
			}
		}
		kept, isKept := keptWhenOmitted[field.Path.String()]
		return isKept && field.Before == kept && field.After == nil
	}
	return slices.DeleteFunc(diff(nil, before.Inputs, after.Inputs), isIgnored)
}

func (c comparison) refuseProtected(r plan.Resource, verb string) {
	c.Refusals = append(c.Refusals, fmt.Sprintf("%s %s is protected, so it cannot be %s", r.Kind(), r.Name, verb))
}

// checkEdit makes the checks that Slipway's plugin and its hooks make before an edit.
func (c comparison) checkEdit(before, after plan.Resource) error {
	switch after.Type {
	case protocol.GuardType:
		return plan.Inputs[protocol.Guard](before).Check(plan.Inputs[protocol.Guard](after))
	case protocol.ClusterCheckType:
		oldSpec := plan.Inputs[protocol.ClusterCheck](before).ClusterSpec
		newSpec := plan.Inputs[protocol.ClusterCheck](after).ClusterSpec
		return kubeadm.CheckEdit(oldSpec, newSpec)
	}
	if check := c.Tables.Row(after.Type).CheckEdit; check != nil {
		return check(before, after)
	}
	return nil
}
