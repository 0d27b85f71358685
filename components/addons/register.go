package addons

import (
	"cmp"
	"maps"
	"strings"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/addon/scope"
)

// pruneKey is the label or annotation whose value "disabled" keeps an object that is removed, as it does under Flux.
const pruneKey = "kustomize.toolkit.fluxcd.io/prune"

// register makes an object into a resource of the Kubernetes plugin. The add-on's name is no part of the resource's,
// so renaming an add-on, or moving an object to another, deletes nothing.
func (b *builder) register(o *object, after []pulumi.Resource) (pulumi.Resource, error) {
	name := b.name + "-" + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
	// A URN cannot hold two colons in a row, which a role's name may.
	name = strings.ReplaceAll(name, "::", "%3A%3A")
	opts := []pulumi.ResourceOption{
		pulumi.Parent(b.component), pulumi.DependsOn(after), pulumi.DeleteBeforeReplace(true), otherVersions(o),
	}
	if o.GetLabels()[pruneKey] == "disabled" || o.GetAnnotations()[pruneKey] == "disabled" {
		opts = append(opts, pulumi.RetainOnDelete(true))
	}
	if b.claim != nil && !b.comesWithOwnNamespace(o) {
		opts = append(opts, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: b.claim}))
	}
	inputs := kubernetes.UntypedArgs(maps.Clone(o.inputs))
	inputs["metadata"] = b.metadata(o, name)
	// A manifest that was saved from a cluster has one, and only controllers may write it.
	delete(inputs, "status")
	if o.kind() == secretKind {
		for _, field := range []string{"data", "stringData"} {
			if inputs[field] != nil {
				inputs[field] = secretOnceKnown(inputs[field])
			}
		}
		opts = append(opts, pulumi.AdditionalSecretOutputs([]string{"data", "stringData"}))
	}
	var resource struct{ pulumi.CustomResourceState }
	err := b.ctx.RegisterResource(token(o, o.GroupVersionKind().Version), name, inputs, &resource, opts...)
	return &resource, err
}

// secretOnceKnown marks a value as secret. An unknown one holds nothing yet, and stays unmarked because the SDK's
// mocks, which plans run on, fail on a value that is both.
func secretOnceKnown(value any) pulumi.Output {
	return pulumi.ToOutput(value).ApplyT(func(known any) pulumi.AnyOutput {
		return pulumi.Any(pulumi.ToSecret(known))
	})
}

// metadata keeps only what a manifest can set, and adds the annotations that steer the plugin.
func (b *builder) metadata(o *object, resourceName string) map[string]any {
	// The folder wins over an edit by hand, which would otherwise block every run.
	annotations := map[string]any{"pulumi.com/patchForce": "true"}
	switch o.kind() {
	case namespaceKind:
	case crdKind:
		annotations["pulumi.com/waitFor"] = "condition=Established"
	default:
		// Objects may need each other to become ready, so the add-on is waited for as a whole.
		annotations["pulumi.com/skipAwait"] = "true"
	}
	given, _ := o.inputs["metadata"].(map[string]any)
	own, _ := given["annotations"].(map[string]any)
	maps.Copy(annotations, own)
	annotations[scope.OwnerAnnotation] = b.ownerPrefix() + o.GetAPIVersion() + "/" + resourceName
	// It is kubectl's copy of the whole object, with a Secret's data.
	delete(annotations, corev1.LastAppliedConfigAnnotation)

	metadata := map[string]any{"name": o.GetName(), "annotations": annotations}
	if o.GetNamespace() != "" {
		metadata["namespace"] = o.GetNamespace()
	}
	for _, field := range []string{"labels", "finalizers", "ownerReferences"} {
		if given[field] != nil {
			metadata[field] = given[field]
		}
	}
	return metadata
}

func token(o *object, version string) string {
	return "kubernetes:" + cmp.Or(o.kind().Group, "core") + "/" + version + ":" + o.GetKind()
}

// otherVersions lets an object move to another version of its API in place. Pulumi would otherwise create the new
// resource and delete the old one, which is the same object.
func otherVersions(o *object) pulumi.ResourceOption {
	var aliases []pulumi.Alias
	for _, major := range []string{"v1", "v2"} {
		for _, level := range []string{"", "alpha1", "alpha2", "alpha3", "beta1", "beta2", "beta3"} {
			if version := major + level; version != o.GroupVersionKind().Version && o.kind().Group != "" {
				aliases = append(aliases, pulumi.Alias{Type: pulumi.String(token(o, version))})
			}
		}
	}
	return pulumi.Aliases(aliases)
}
