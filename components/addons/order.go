package addons

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// stage orders an add-on's objects. They are created in this order, and deleted in reverse.
type stage int

const (
	// foundation holds namespaces and CRDs.
	foundation stage = iota
	// setup holds what pods need, and all that has no other stage.
	setup
	workloadStage
	// instance holds objects of the add-on's own CRDs. They are deleted while their controller still runs.
	instance
	// webhook comes last, since one whose pods are not ready refuses other objects.
	webhook
)

var workloadKinds = []schema.GroupKind{
	{Group: "apps", Kind: "Deployment"}, {Group: "apps", Kind: "StatefulSet"}, {Group: "apps", Kind: "DaemonSet"},
	{Group: "batch", Kind: "Job"}, {Kind: "Pod"},
}

// stages sorts the add-on's objects.
func (a addon) stages() map[stage][]*object {
	provided := map[identity]bool{}
	for _, o := range a.objects {
		if what, ok := o.provides(); ok {
			provided[what] = true
		}
	}
	stages := map[stage][]*object{}
	for _, o := range a.objects {
		s := setup
		switch kind := o.kind(); {
		case kind == namespaceKind || kind == crdKind:
			s = foundation
		case slices.Contains(workloadKinds, kind):
			s = workloadStage
		case provided[identity{GroupKind: kind}]:
			s = instance
		case kind.Group == "admissionregistration.k8s.io":
			s = webhook
		}
		stages[s] = append(stages[s], o)
	}
	return stages
}

func (b *builder) registerFoundations(a addon) error {
	for _, o := range a.stages()[foundation] {
		resource, err := b.register(o, nil)
		if err != nil {
			return err
		}
		provided, _ := o.provides()
		b.foundations[provided] = resource
	}
	return nil
}

// registerObjects registers the stages after the foundations, and returns the last one's resources.
func (b *builder) registerObjects(a addon) ([]pulumi.Resource, error) {
	var previous []pulumi.Resource
	stages := a.stages()
	for s := setup; s <= webhook; s++ {
		var current []pulumi.Resource
		for _, o := range stages[s] {
			resource, err := b.register(o, slices.Concat(previous, b.foundationsOf(o)))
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
func (b *builder) foundationsOf(o *object) []pulumi.Resource {
	var found []pulumi.Resource
	for _, needed := range []identity{{namespace: o.GetNamespace()}, {GroupKind: o.kind()}} {
		if resource, ok := b.foundations[needed]; ok {
			found = append(found, resource)
		}
	}
	return found
}
