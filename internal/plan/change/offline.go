package change

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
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
	c := comparison{Set: &Set{Before: base.Resources}, left: map[string]plan.Resource{}, replaced: map[string]bool{}}
	for _, r := range base.Resources {
		c.left[r.URN] = r
	}
	p, err := plan.RunDeployed(program, stack, c.register)
	if err != nil {
		return nil, err
	}
	c.After, c.Warnings = p.Resources, append(c.Warnings, p.Warnings...)
	for _, warning := range p.Warnings {
		if reason, refused := strings.CutSuffix(warning, protocol.UpRefuses); refused && !slices.Contains(base.Warnings, warning) {
			c.Refusals = append(c.Refusals, reason)
		}
	}
	for _, r := range c.left {
		c.Changes = append(c.Changes, Change{URN: r.URN, Action: Delete, Resource: r})
		c.refuseIf(r.Options.Protect, r, "deleted")
	}
	sortByURN(c.Changes)
	slices.Sort(c.Refusals)
	c.Refusals = slices.Compact(c.Refusals)
	return c.Set, nil
}

type comparison struct {
	*Set
	// left holds the base's resources that the program has not registered yet.
	left     map[string]plan.Resource
	replaced map[string]bool
}

func (c comparison) register(r plan.Resource) (isNew bool) {
	before, existed := c.left[r.URN]
	delete(c.left, r.URN)
	change := Change{URN: r.URN, Action: Create, Resource: r}
	if !existed {
		c.Changes = append(c.Changes, change)
		return true
	}
	if r.Options.Component {
		return false
	}
	ignored := parse(r.Options.IgnoreChanges)
	change.Fields = slices.DeleteFunc(diff(nil, before.Inputs, r.Inputs), func(f Field) bool {
		return keptByPlugin(r, f) || slices.ContainsFunc(ignored, func(path resource.PropertyPath) bool { return path.Contains(f.Path) })
	})
	switch o := r.Options; {
	case c.replaced[o.DeletedWith], c.replaced[o.Provider], triggered(before, r),
		change.Touches(o.ReplaceOnChanges...), change.Touches(replacedBy(r)...):
		change.Action, c.replaced[r.URN] = Replace, true
		c.refuseIf(before.Options.Protect && o.Protect, r, "replaced")
	case len(change.Fields) > 0:
		change.Action = inPlace(change)
	default:
		return false
	}
	c.Changes = append(c.Changes, change)
	if err := check(before, r); err != nil {
		c.Refusals = append(c.Refusals, strings.Split(err.Error(), "\n")...)
	}
	if r.Type == protocol.GuardType {
		c.Warnings = append(c.Warnings, plan.Inputs[protocol.Guard](before).Warnings(plan.Inputs[protocol.Guard](r))...)
	}
	return change.Action == Replace
}

// keptByPlugin knows the one input that an earlier release sent and this one leaves out, so that it keeps its value.
func keptByPlugin(r plan.Resource, f Field) bool {
	const key = "storageEncryption"
	return r.Class() == "upcloud:KubernetesNodeGroup" && f.Path.String() == key && f.Before == "none" && f.After == nil
}

// triggered follows the engine, for which a trigger that is added or removed replaces nothing.
func triggered(before, after plan.Resource) bool {
	old, next := before.Options.ReplacementTrigger, after.Options.ReplacementTrigger
	return old != "" && next != "" && old != next
}

func (c comparison) refuseIf(protected bool, r plan.Resource, verb string) {
	if protected {
		c.Refusals = append(c.Refusals, fmt.Sprintf("%s %s is protected, so it cannot be %s", r.Kind(), r.Name, verb))
	}
}

// check asks what our plugin asks before an edit.
func check(before, after plan.Resource) error {
	switch after.Type {
	case protocol.GuardType:
		return plan.Inputs[protocol.Guard](before).Check(plan.Inputs[protocol.Guard](after))
	case protocol.ClusterCheckType:
		return kubeadm.CheckEdit(plan.Inputs[protocol.ClusterCheck](before).ClusterSpec, plan.Inputs[protocol.ClusterCheck](after).ClusterSpec)
	}
	if after.Class() == "upcloud:KubernetesCluster" {
		type managed struct{ Version string }
		return sdk.CheckUpgrade(plan.Inputs[managed](before).Version, plan.Inputs[managed](after).Version)
	}
	return nil
}

// kubernetesReplacedBy is what the Kubernetes plugin replaces an object for, besides its name and namespace.
var kubernetesReplacedBy = map[string][]string{
	"Release":            {"name", "namespace"},
	"Deployment":         {"spec.selector"},
	"DaemonSet":          {"spec.selector"},
	"StatefulSet":        {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
	"RoleBinding":        {"roleRef"},
	"ClusterRoleBinding": {"roleRef"},
	"Secret":             {"type"},
	"Service":            {"spec.clusterIP"},
	"StorageClass":       {"parameters", "provisioner"},

	"Job":                   {"spec.completions", "spec.parallelism", "spec.selector", "spec.template"},
	"PersistentVolumeClaim": {"spec.accessModes", "spec.selector", "spec.storageClassName", "spec.volumeName"},
}

func replacedBy(r plan.Resource) []string {
	switch plugin, _, _ := strings.Cut(r.Type, ":"); plugin {
	case "upcloud":
		return sdk.ReplacedBy[r.Kind()]
	case "kubernetes":
		return append([]string{"metadata.name", "metadata.namespace"}, kubernetesReplacedBy[r.Kind()]...)
	case "pulumi":
		return []string{"clusterIdentifier"}
	}
	return protocol.Immutable[r.Type]
}
