package change

import (
	"slices"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// isReplacement tells whether the engine or the resource's plugin would replace it.
func (c comparison) isReplacement(before plan.Resource, change Change) bool {
	after := change.Resource
	if c.replaced[after.Options.DeletedWith] || c.replaced[after.Options.Provider] {
		return true
	}
	if isTriggered(before, after) {
		return true
	}
	return change.Touches(after.Options.ReplaceOnChanges...) || change.Touches(c.replacedBy(after)...)
}

// isTriggered follows the engine, for which a replacement trigger that is added or removed replaces nothing.
func isTriggered(before, after plan.Resource) bool {
	oldTrigger := before.Options.ReplacementTrigger
	newTrigger := after.Options.ReplacementTrigger
	return oldTrigger != "" && newTrigger != "" && oldTrigger != newTrigger
}

// replacedBy lists the paths of the inputs whose change makes the plugin replace a resource.
func (c comparison) replacedBy(r plan.Resource) []string {
	switch r.Package() {
	case plan.SlipwayPackage:
		return protocol.Immutable[r.Type]
	case plan.KubernetesPackage:
		return slices.Concat([]string{"metadata.name", "metadata.namespace"}, kubernetesReplacedBy[r.Kind()])
	case plan.PulumiPackage:
		// A Kubernetes provider is replaced when it leads to another cluster.
		return []string{"clusterIdentifier"}
	}
	return c.Tables.Row(r.Type).ReplacedBy
}

// kubernetesReplacedBy lists, by kind, what the Kubernetes plugin replaces an object for, besides its name and
// namespace.
var kubernetesReplacedBy = map[string][]string{
	"ClusterRoleBinding":    {"roleRef"},
	"DaemonSet":             {"spec.selector"},
	"Deployment":            {"spec.selector"},
	"Job":                   {"spec.completions", "spec.parallelism", "spec.selector", "spec.template"},
	"PersistentVolumeClaim": {"spec.accessModes", "spec.selector", "spec.storageClassName", "spec.volumeName"},
	"Release":               {"name", "namespace"},
	"RoleBinding":           {"roleRef"},
	"Secret":                {"type"},
	"Service":               {"spec.clusterIP"},
	"StorageClass":          {"parameters", "provisioner"},
	"StatefulSet": {
		"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates",
	},
}
