package scope

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

const (
	managedByLabel = "app.kubernetes.io/managed-by"
	// pluginManager starts the name under which Pulumi's Kubernetes plugin writes fields.
	pluginManager = "pulumi-kubernetes"
)

// Guard returns the option for each resource that [CreatesObject], under a provider that adopts existing objects.
// With it, Slipway's components adopt what an interrupted run can have left, and any other existing object is refused.
func Guard(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput) (pulumi.ResourceOption, error) {
	if !hook.Possible(ctx, kubeconfig) {
		return pulumi.Composite(), nil
	}
	check, err := ctx.RegisterResourceHook(name+"-guard", func(args *pulumi.ResourceHookArgs) error {
		wanted := &unstructured.Unstructured{Object: args.NewInputs.MapRepl(nil, reveal)}
		if wanted.GetAnnotations()[OwnerAnnotation] != "" { // a hook of its own checks for that owner
			return nil
		}
		return hook.Run(ctx, kubeconfig, func(ctx context.Context, client *kube.Client) error {
			return checkFree(ctx, client, wanted, inOurComponent(resource.URN(args.URN)))
		})
	}, nil)
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{check}}), nil
}

func inOurComponent(urn resource.URN) bool {
	return strings.Contains(string(urn.QualifiedType()), "slipway:index:")
}

// CreatesObject leaves out releases, which have a check of their own, and patches, which are meant for others' objects.
func CreatesObject(args *pulumi.ResourceTransformationArgs) bool {
	_, custom := args.Resource.(pulumi.CustomResource)
	return custom && strings.HasPrefix(args.Type, "kubernetes:") &&
		!strings.HasPrefix(args.Type, "kubernetes:helm.sh/") && !strings.HasSuffix(args.Type, "Patch")
}

func reveal(value resource.PropertyValue) (any, bool) {
	if !value.IsSecret() {
		return nil, false
	}
	return value.SecretValue().Element.MapRepl(nil, reveal), true
}

func checkFree(ctx context.Context, client *kube.Client, wanted *unstructured.Unstructured, mayAdopt bool) error {
	ref := kube.RefTo(wanted)
	if ref.Name == "" { // the API server will choose one
		return nil
	}
	ref.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	found, err := client.Get(ctx, ref)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("checking that the name of %s is free: %w", kube.RefTo(wanted), err)
	}
	// The user's own object may be in the state under its old name, and would be deleted with that.
	if !mayAdopt {
		return fmt.Errorf("%s is already in the cluster; if you renamed its resource, give that an alias, "+
			"or else import or delete the object", kube.RefTo(found))
	}
	byPlugin := slices.ContainsFunc(found.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return strings.HasPrefix(entry.Manager, pluginManager)
	})
	if !byPlugin || found.GetLabels()[managedByLabel] != wanted.GetLabels()[managedByLabel] {
		return taken(kube.RefTo(found))
	}
	return nil
}

func taken(ref kube.Ref) error {
	return fmt.Errorf("%s is already in the cluster, and this stack did not make it; "+
		"choose another name, turn the add-on off, or delete it yourself", ref)
}
