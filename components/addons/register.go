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
func (b *builder) register(object *object, after []pulumi.Resource) (pulumi.Resource, error) {
	name := b.name + "-" + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
	// A URN cannot hold two colons in a row, which a role's name may.
	name = strings.ReplaceAll(name, "::", "%3A%3A")
	opts := []pulumi.ResourceOption{
		pulumi.Parent(b.component),
		pulumi.DependsOn(after),
		pulumi.DeleteBeforeReplace(true),
		aliasesForOtherVersions(object),
	}
	if object.GetLabels()[pruneKey] == "disabled" || object.GetAnnotations()[pruneKey] == "disabled" {
		opts = append(opts, pulumi.RetainOnDelete(true))
	}
	if b.claim != nil && !b.comesWithOwnNamespace(object) {
		opts = append(opts, pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: b.claim}))
	}
	inputs := kubernetes.UntypedArgs(maps.Clone(object.inputs))
	inputs["metadata"] = b.metadata(object, name)
	// A manifest that was saved from a cluster has a status, and only controllers may write it.
	delete(inputs, "status")
	if object.kind() == secretKind {
		for _, field := range []string{"data", "stringData"} {
			if inputs[field] != nil {
				inputs[field] = secretOnceKnown(inputs[field])
			}
		}
		opts = append(opts, pulumi.AdditionalSecretOutputs([]string{"data", "stringData"}))
	}
	token := typeToken(object, object.GroupVersionKind().Version)
	var resource struct{ pulumi.CustomResourceState }
	if err := b.ctx.RegisterResource(token, name, inputs, &resource, opts...); err != nil {
		return nil, err
	}
	return &resource, nil
}

// secretOnceKnown marks a value as secret. An unknown one holds nothing yet, and stays unmarked because the SDK's
// mocks, which plans run on, fail on a value that is both.
func secretOnceKnown(value any) pulumi.Output {
	return pulumi.ToOutput(value).ApplyT(func(known any) pulumi.AnyOutput {
		return pulumi.Any(pulumi.ToSecret(known))
	})
}

// metadata keeps only what a manifest can set, and adds the annotations that steer the plugin.
func (b *builder) metadata(object *object, resourceName string) map[string]any {
	// The folder wins over an edit by hand, which would otherwise block every run.
	annotations := map[string]any{"pulumi.com/patchForce": "true"}
	switch object.kind() {
	case namespaceKind:
		// The plugin's own waiting is right for a namespace.
	case crdKind:
		annotations["pulumi.com/waitFor"] = "condition=Established"
	default:
		// Objects may need each other to become ready, so the add-on is waited for as a whole.
		annotations["pulumi.com/skipAwait"] = "true"
	}
	given, _ := object.inputs["metadata"].(map[string]any)
	own, _ := given["annotations"].(map[string]any)
	maps.Copy(annotations, own)
	annotations[scope.OwnerAnnotation] = b.ownerPrefix() + object.GetAPIVersion() + "/" + resourceName
	// This annotation is kubectl's copy of the whole object, which for a Secret includes its data.
	delete(annotations, corev1.LastAppliedConfigAnnotation)

	metadata := map[string]any{"name": object.GetName(), "annotations": annotations}
	if object.GetNamespace() != "" {
		metadata["namespace"] = object.GetNamespace()
	}
	for _, field := range []string{"labels", "finalizers", "ownerReferences"} {
		if given[field] != nil {
			metadata[field] = given[field]
		}
	}
	return metadata
}

// typeToken is the Pulumi type of the object's kind at one version of its API.
func typeToken(object *object, version string) string {
	return "kubernetes:" + cmp.Or(object.kind().Group, "core") + "/" + version + ":" + object.GetKind()
}

// aliasesForOtherVersions lets an object move to another version of its API in place. Pulumi would otherwise
// create the new resource and delete the old one, which is the same object.
func aliasesForOtherVersions(object *object) pulumi.ResourceOption {
	var aliases []pulumi.Alias
	for _, major := range []string{"v1", "v2"} {
		for _, level := range []string{"", "alpha1", "alpha2", "alpha3", "beta1", "beta2", "beta3"} {
			version := major + level
			if version != object.GroupVersionKind().Version && object.kind().Group != "" {
				aliases = append(aliases, pulumi.Alias{Type: pulumi.String(typeToken(object, version))})
			}
		}
	}
	return pulumi.Aliases(aliases)
}
