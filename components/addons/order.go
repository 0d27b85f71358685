package addons

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// stage orders an add-on's objects. They are created in this order, and deleted in reverse.
type stage int

const (
	// foundationStage holds namespaces and CRDs.
	foundationStage stage = iota
	// setupStage holds what pods need, and all that has no other stage.
	setupStage
	// workloadStage holds the objects that run pods.
	workloadStage
	// instanceStage holds objects of the add-on's own CRDs. They are deleted while their controller still runs.
	instanceStage
	// webhookStage comes last, since a webhook whose pods are not ready refuses other objects.
	webhookStage
)

var workloadKinds = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "batch", Kind: "Job"},
	{Kind: "Pod"},
}

// stages groups the add-on's objects by stage.
func (a addon) stages() map[stage][]*object {
	provided := map[identity]bool{}
	for _, object := range a.objects {
		if what, ok := object.provides(); ok {
			provided[what] = true
		}
	}
	stages := map[stage][]*object{}
	for _, object := range a.objects {
		stage := stageOf(object.kind(), provided)
		stages[stage] = append(stages[stage], object)
	}
	return stages
}

// stageOf returns the stage of a kind, in an add-on that provides these namespaces and kinds.
func stageOf(kind schema.GroupKind, provided map[identity]bool) stage {
	switch {
	case kind == namespaceKind || kind == crdKind:
		return foundationStage
	case slices.Contains(workloadKinds, kind):
		return workloadStage
	case provided[identity{GroupKind: kind}]:
		return instanceStage
	case kind.Group == "admissionregistration.k8s.io":
		return webhookStage
	default:
		return setupStage
	}
}

func (b *builder) registerFoundations(addon addon) error {
	for _, object := range addon.stages()[foundationStage] {
		resource, err := b.register(object, nil)
		if err != nil {
			return err
		}
		provided, _ := object.provides()
		b.foundations[provided] = resource
	}
	return nil
}

// registerObjects registers the stages after the foundations, and returns the last one's resources.
func (b *builder) registerObjects(addon addon) ([]pulumi.Resource, error) {
	var previous []pulumi.Resource
	stages := addon.stages()
	for stage := setupStage; stage <= webhookStage; stage++ {
		var current []pulumi.Resource
		for _, object := range stages[stage] {
			resource, err := b.register(object, slices.Concat(previous, b.foundationsOf(object)))
			if err != nil {
				return nil, err
			}
			current = append(current, resource)
		}
		if len(current) > 0 {
			previous = current
		}
	}
	return previous, nil
}

// foundationsOf returns the object's namespace and CRD, if an add-on holds them.
func (b *builder) foundationsOf(object *object) []pulumi.Resource {
	var found []pulumi.Resource
	for _, needed := range []identity{{namespace: object.GetNamespace()}, {GroupKind: object.kind()}} {
		if resource, ok := b.foundations[needed]; ok {
			found = append(found, resource)
		}
	}
	return found
}
