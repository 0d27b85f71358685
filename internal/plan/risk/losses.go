package risk

import (
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

var clusters = []string{"slipway:Kind", "slipway:Sandbox", "slipway:Bootstrap", "upcloud:KubernetesCluster"}

// losses holds what it means when a resource of some classes is replaced or deleted.
var losses = []struct {
	kind              Kind
	classes           []string
	replaced, deleted string
}{
	{Data, clusters, "The cluster is built anew, and everything in it is lost", "The cluster is deleted, with everything in it"},
	{Data, []string{"upcloud:Server"}, "Servers are replaced, and the data on their root disks is lost", "Servers are deleted, with the data on their root disks"},
	{Data, []string{"upcloud:Storage", "kubernetes:PersistentVolumeClaim"}, "Disks are replaced by empty ones", "Disks are deleted, with their data"},
	{Data, []string{"kubernetes:Namespace"}, "Namespaces are replaced, and everything in the old ones is deleted", "Namespaces are deleted, with everything in them"},
	{
		Data,
		[]string{"kubernetes:CustomResourceDefinition"},
		"CRDs are replaced, and all objects of their kinds are deleted", "CRDs are deleted, with all objects of their kinds",
	},
	{Data, []string{"slipway:SSH", "slipway:Authority", "slipway:Cluster"}, "Generated keys are replaced", "Generated keys are deleted for good"},
	{Outage, []string{"kubernetes:Release"}, "Charts are uninstalled and installed again", "Charts are uninstalled"},
	{
		Outage,
		[]string{"upcloud:Loadbalancer", "upcloud:LoadbalancerFrontend", "upcloud:Gateway", "upcloud:GatewayConnectionTunnel", "upcloud:NetworkPeering", "kubernetes:Service"},
		"Traffic stops while these are replaced, and addresses may change", "Traffic stops through what is deleted",
	},
}

func (f *finder) losses() {
	wholeCluster := slices.ContainsFunc(f.Changes, func(c change.Change) bool { return c.Destroys() && slices.Contains(clusters, c.Resource.Class()) })
	for _, loss := range losses {
		name := title
		if len(loss.classes) > 1 {
			name = kindAndName
		}
		of := func(action change.Action) []string {
			return pick(f.Changes, name, func(c change.Change) bool {
				saidAlready := wholeCluster && strings.HasPrefix(c.Resource.Type, "kubernetes:")
				return c.Action == action && c.Destroys() && !saidAlready && !c.Resource.Options.Component && slices.Contains(loss.classes, c.Resource.Class())
			})
		}
		f.list(loss.kind, loss.replaced, of(change.Replace))
		f.list(loss.kind, loss.deleted, of(change.Delete))
	}
	moved := slices.ContainsFunc(f.Changes, func(c change.Change) bool {
		return c.Resource.Kind() == "GitRepository" && c.Touches("spec.url", "spec.ref") || c.Resource.Kind() == "Kustomization" && c.Touches("spec.path")
	})
	if moved && slices.ContainsFunc(f.After, prunes) {
		f.add(Data, "Flux follows another place in Git, and deletes what it applied before and does not find there.")
	}
}

func prunes(r plan.Resource) bool {
	return r.Kind() == "Kustomization" && plan.Inputs[object](r).Spec.Prune
}

// title is the name by which people know a resource.
func title(c change.Change) string {
	if hostname, ok := c.Resource.Inputs["hostname"].(string); ok {
		return hostname
	}
	if name, ok := c.Resource.Inputs["name"].(string); ok && c.Resource.Type == protocol.NodeType {
		return name
	}
	if c.Resource.Class() == "kubernetes:Namespace" {
		for _, field := range c.Fields {
			if old, ok := field.Before.(string); ok && field.Path.String() == "metadata.name" {
				return old
			}
		}
		return plan.Inputs[object](c.Resource).Metadata.Name
	}
	return c.Resource.Name
}

func (f *finder) protection() {
	protected := map[string]bool{}
	for _, r := range f.Before {
		protected[r.URN] = r.Options.Protect
	}
	var freed []string
	for _, r := range f.After {
		if protected[r.URN] && !r.Options.Protect {
			freed = append(freed, r.Kind()+" "+r.Name)
		}
	}
	f.list(Protection, "Deletion protection is turned off", freed)
	if backsUp(f.Before) && !backsUp(f.After) {
		f.add(Protection, "Backups are turned off.")
	}
	f.list(Protection, "These leave the stack but stay at UpCloud, and are still billed", pick(f.Changes, kindAndName, func(c change.Change) bool {
		return c.Resource.Class() == "upcloud:ManagedObjectStorage" && (c.Action == change.Delete || c.Action == change.Replace)
	}))
}

func backsUp(resources []plan.Resource) bool {
	return slices.ContainsFunc(resources, func(r plan.Resource) bool {
		return r.Type == protocol.ClusterCheckType && plan.Inputs[protocol.ClusterCheck](r).ClusterSpec.Backups
	})
}
