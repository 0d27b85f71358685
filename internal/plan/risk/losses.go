package risk

import (
	"slices"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// loss says what it means when resources of some types are replaced or deleted.
type loss struct {
	kind Kind
	// ofRows selects the clouds' types by the Loss in their rows. It is zero if only classes select.
	ofRows plan.Loss
	// classes selects types of Slipway and Kubernetes, in the form of plan.Resource.Class.
	classes []string
	// namesTheKind tells that the sentences say what kind of thing is lost, so the list need not.
	namesTheKind bool
	replaced     string
	deleted      string
}

const releaseClass = "kubernetes:Release"

var clusterLoss = loss{
	kind:     Data,
	ofRows:   plan.LosesCluster,
	classes:  []string{"slipway:Kind", "slipway:Sandbox", "slipway:Bootstrap"},
	replaced: "The cluster is built anew, and everything in it is lost",
	deleted:  "The cluster is deleted, with everything in it",
}

var losses = []loss{
	clusterLoss,
	{
		kind:         Data,
		ofRows:       plan.LosesServer,
		namesTheKind: true,
		replaced:     "Servers are replaced, and the data on their root disks is lost",
		deleted:      "Servers are deleted, with the data on their root disks",
	},
	{
		kind:     Data,
		ofRows:   plan.LosesDisk,
		classes:  []string{"kubernetes:PersistentVolumeClaim"},
		replaced: "Disks are replaced by empty ones",
		deleted:  "Disks are deleted, with their data",
	},
	{
		kind:     Data,
		ofRows:   plan.LosesData,
		replaced: "These are replaced, and the data in them is lost",
		deleted:  "These are deleted, with the data in them",
	},
	{
		kind:         Data,
		classes:      []string{namespaceClass},
		namesTheKind: true,
		replaced:     "Namespaces are replaced, and everything in the old ones is deleted",
		deleted:      "Namespaces are deleted, with everything in them",
	},
	{
		kind:         Data,
		classes:      []string{"kubernetes:CustomResourceDefinition"},
		namesTheKind: true,
		replaced:     "CRDs are replaced, and all objects of their kinds are deleted",
		deleted:      "CRDs are deleted, with all objects of their kinds",
	},
	{
		kind:     Data,
		classes:  []string{"slipway:SSH", "slipway:Authority", "slipway:Cluster"},
		replaced: "Generated keys are replaced",
		deleted:  "Generated keys are deleted for good",
	},
	{
		kind:         Outage,
		classes:      []string{releaseClass},
		namesTheKind: true,
		replaced:     "Charts are uninstalled and installed again",
		deleted:      "Charts are uninstalled",
	},
	{
		kind:     Outage,
		ofRows:   plan.LosesTraffic,
		classes:  []string{serviceClass},
		replaced: "Traffic stops while these are replaced, and addresses may change",
		deleted:  "Traffic stops through what is deleted",
	},
}

// causes tells whether a change destroys a resource of the types that a loss is about.
func (f *finder) causes(c change.Change, l loss) bool {
	if !c.Destroys() || c.Resource.Options.Component {
		return false
	}
	if l.ofRows != 0 && f.row(c).Loss == l.ofRows {
		return true
	}
	return slices.Contains(l.classes, c.Resource.Class())
}

func (f *finder) losesCluster() bool {
	return slices.ContainsFunc(f.Changes, func(c change.Change) bool { return f.causes(c, clusterLoss) })
}

// findLosses names what is lost with the resources that are replaced or deleted.
func (f *finder) findLosses() {
	losesCluster := f.losesCluster()
	for _, l := range losses {
		names := map[change.Action][]string{}
		for _, c := range f.Changes {
			// The sentence about the cluster covers all objects in it.
			isCovered := losesCluster && c.Resource.Package() == plan.KubernetesPackage
			if isCovered || !f.causes(c, l) {
				continue
			}
			name := kindAndName(c)
			if l.namesTheKind {
				name = f.title(c)
			}
			names[c.Action] = append(names[c.Action], name)
		}
		f.addList(l.kind, l.replaced, names[change.Replace])
		f.addList(l.kind, l.deleted, names[change.Delete])
	}
}
