package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
)

// nodeGroup is billed for its servers, which do not have the stack's labels.
const nodeGroup api.Kind = "KubernetesNodeGroup"

// object is a resource at UpCloud, as a plan or the state has it.
type object struct {
	inputs
	kind api.Kind
	urn  string

	// The fields below are known only in the state.
	id       string
	rootDisk string
	host     int64
}

// inputs has the inputs that the checks read, of any kind of object.
type inputs struct {
	Name           string
	Title          string
	Zone           string
	Plan           string
	ServerID       string
	NodeCount      int
	Labels         map[string]string
	Template       struct{ Storage string }
	StorageDevices []struct{ Storage string }
}

// serverOutputs has the outputs that the checks read.
type serverOutputs struct {
	Host     int64
	Template struct{ ID string }
}

// decode reads inputs or outputs into a struct. A field that is secret stays zero.
func decode[T any](properties map[string]any) T {
	return plan.Inputs[T](plan.Resource{Inputs: properties})
}

func (o object) name() string { return cmp.Or(o.Title, o.Name) }

func (o object) String() string { return describe(o.kind, o.name(), o.id) }

func describe(kind api.Kind, name, id string) string {
	return fmt.Sprintf("%s %q (%s)", kind.Noun(), name, id)
}

// prefix returns the prefix of the Machines component that made the object, or "" if none did.
func (o object) prefix() string {
	if o.Labels["managed-by"] != "slipway" {
		return ""
	}
	return o.Labels["cluster"]
}

// labelsOf returns the labels that a Machines component with the given prefix puts on all that it makes.
func labelsOf(prefix string) map[string]string {
	return map[string]string{"managed-by": "slipway", "cluster": prefix}
}

func isAtUpCloud(typeToken string) bool { return strings.HasPrefix(typeToken, "upcloud:") }

func objectsOfState(state []apitype.ResourceV3) []object {
	var objects []object
	for _, r := range state {
		// The engine itself has deleted a resource that awaits its replacement.
		if !isAtUpCloud(string(r.Type)) || r.PendingReplacement {
			continue
		}
		outputs := decode[serverOutputs](r.Outputs)
		objects = append(objects, object{
			inputs:   decode[inputs](r.Inputs),
			kind:     api.Kind(r.Type.Name()),
			urn:      string(r.URN),
			id:       string(r.ID),
			rootDisk: outputs.Template.ID,
			host:     outputs.Host,
		})
	}
	return objects
}

func objectsOfPlan(resources []plan.Resource) []object {
	var objects []object
	for _, r := range resources {
		if isAtUpCloud(r.Type) {
			objects = append(objects, object{inputs: plan.Inputs[inputs](r), kind: api.Kind(r.Kind()), urn: r.URN})
		}
	}
	return objects
}

func idsOf(objects []object) map[string]bool {
	ids := map[string]bool{}
	for _, o := range objects {
		ids[o.id] = true
	}
	return ids
}

func without(objects, dropped []object) []object {
	droppedIDs := idsOf(dropped)
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return droppedIDs[o.id] })
}
