package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
)

// nodeGroup is billed for its servers, which have no labels of ours.
const nodeGroup api.Kind = "KubernetesNodeGroup"

// object is a resource at UpCloud, as a plan or the state has it.
type object struct {
	inputs
	kind api.Kind
	urn  string
	// id, rootDisk and host are known only in the state.
	id, rootDisk string
	host         int64
}

// inputs are those of any kind that the checks read.
type inputs struct {
	Name, Title, Zone, Plan string
	ServerID                string
	NodeCount               int
	Labels                  map[string]string
	Template                struct{ Storage string }
	StorageDevices          []struct{ Storage string }
}

func decode(properties map[string]any) inputs {
	return plan.Inputs[inputs](plan.Resource{Inputs: properties})
}

func (o object) name() string { return cmp.Or(o.Title, o.Name) }

func (o object) String() string { return describe(o.kind, o.name(), o.id) }

func describe(kind api.Kind, name, id string) string {
	return fmt.Sprintf("%s %q (%s)", kind.Noun(), name, id)
}

// prefix is that of the Machines that the object belongs to, if any.
func (o object) prefix() string {
	if o.Labels["managed-by"] != "slipway" {
		return ""
	}
	return o.Labels["cluster"]
}

// labelsOf returns the labels that Machines with a prefix puts on all that it makes.
func labelsOf(prefix string) map[string]string {
	return map[string]string{"managed-by": "slipway", "cluster": prefix}
}

func isAtUpCloud(resourceType string) bool { return strings.HasPrefix(resourceType, "upcloud:") }

// HoldsAny tells whether a state has anything at UpCloud.
func HoldsAny(state []apitype.ResourceV3) bool { return len(objectsOfState(state)) > 0 }

func objectsOfState(state []apitype.ResourceV3) (objects []object) {
	for _, r := range state {
		// The engine itself has deleted what awaits its replacement.
		if isAtUpCloud(string(r.Type)) && !r.PendingReplacement {
			outputs := plan.Inputs[struct {
				Host     int64
				Template struct{ ID string }
			}](plan.Resource{Inputs: r.Outputs})
			objects = append(objects, object{
				inputs: decode(r.Inputs), kind: api.Kind(r.Type.Name()), urn: string(r.URN),
				id: string(r.ID), rootDisk: outputs.Template.ID, host: outputs.Host,
			})
		}
	}
	return objects
}

func objectsOfPlan(resources []plan.Resource) (objects []object) {
	for _, r := range resources {
		if isAtUpCloud(r.Type) {
			objects = append(objects, object{inputs: decode(r.Inputs), kind: api.Kind(r.Kind()), urn: r.URN})
		}
	}
	return objects
}

func without(objects, dropped []object) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool {
		return slices.ContainsFunc(dropped, func(other object) bool { return other.id == o.id })
	})
}

// purchases is what a run buys.
type purchases struct {
	// everything is for a new stack, where each choice counts.
	everything bool
	// anything tells that the run makes something billed, and node that this is a server for the cluster.
	anything, node bool
	chosen         map[offer]bool
}

func (p purchases) includes(o offer) bool { return p.everything || p.chosen[o] }

func purchasesOf(planned, held []object) purchases {
	before := map[string]object{}
	for _, o := range held {
		before[o.urn] = o
	}
	p := purchases{chosen: map[offer]bool{}}
	for _, o := range planned {
		old, exists := before[o.urn]
		isNew := !exists || o.replaces(old)
		if isNew || o.Plan != old.Plan || o.NodeCount > old.NodeCount {
			p.chosen[offer{planCatalogs[o.kind], o.Plan}] = true
		}
		if !isNew {
			continue
		}
		p.chosen[offer{zones, o.Zone}] = true
		p.chosen[offer{templates, o.Template.Storage}] = true
		p.anything = p.anything || o.kind == nodeGroup || slices.Contains(api.Billed, o.kind)
		p.node = p.node || o.kind == api.Server && o.name() != o.prefix()+"-"+config.Bastion
	}
	return p
}

// replaces knows the two ways in which Slipway asks for a new object: a server's generation, and a group's name.
func (o object) replaces(old object) bool {
	return o.Labels["generation"] != old.Labels["generation"] || o.kind == nodeGroup && o.Name != old.Name
}
