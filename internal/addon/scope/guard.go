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

// Guard returns the option for each resource that [CreatesObject]. The cluster's provider adopts objects that are
// already there, because an interrupted run leaves some that the state lacks. The guard limits that to what such a
// run of Slipway's own components can have left, and refuses any other existing object.
func Guard(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput) (pulumi.ResourceOption, error) {
	if !hook.Possible(ctx, kubeconfig) {
		return pulumi.Composite(), nil
	}
	check, err := hook.RegisterCheck(ctx, name+"-guard", kubeconfig, checkUnclaimed)
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: check}), nil
}

func checkUnclaimed(ctx context.Context, client *kube.Client, args *pulumi.ResourceHookArgs) error {
	desired := hook.Object(args)
	if desired.GetAnnotations()[OwnerAnnotation] != "" {
		// Such an object has a hook of its own, which checks for that owner.
		return nil
	}
	return checkFree(ctx, client, desired, inOurComponent(resource.URN(args.URN)))
}

// inOurComponent tells whether a resource may adopt an object. Only those inside Slipway's components may, since
// their resource names never change. If a user renamed a resource and it adopted its own object, Pulumi would then
// delete that object together with the old name.
func inOurComponent(urn resource.URN) bool {
	return strings.Contains(string(urn.QualifiedType()), "slipway:index:")
}

// CreatesObject tells whether a resource creates one Kubernetes object. That leaves out Helm releases, which have a
// check of their own, and patches, which are meant for objects that exist.
func CreatesObject(args *pulumi.ResourceTransformationArgs) bool {
	_, custom := args.Resource.(pulumi.CustomResource)
	return custom && strings.HasPrefix(args.Type, "kubernetes:") &&
		!strings.HasPrefix(args.Type, "kubernetes:helm.sh/") && !strings.HasSuffix(args.Type, "Patch")
}

// checkFree returns an error if the object exists and must not be adopted.
func checkFree(ctx context.Context, client *kube.Client, desired *unstructured.Unstructured, mayAdopt bool) error {
	ref := kube.RefTo(desired)
	if ref.Name == "" {
		// The API server will choose a name that is free.
		return nil
	}
	ref.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	found, err := client.Get(ctx, ref)
	if apierrors.IsNotFound(err) || meta.IsNoMatchError(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("checking that the name of %s is free: %w", kube.RefTo(desired), err)
	}
	byPlugin := slices.ContainsFunc(found.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return strings.HasPrefix(entry.Manager, pluginManager)
	})
	if mayAdopt && byPlugin && found.GetLabels()[managedByLabel] == desired.GetLabels()[managedByLabel] {
		return nil
	}
	refusal := errTaken(kube.RefTo(found))
	if !mayAdopt {
		refusal = hook.Refusef("%s is already in the cluster; if you renamed its resource, give that an alias, "+
			"or else import or delete the object", kube.RefTo(found))
	}
	refusal.UnlessReplaced = byPlugin
	return refusal
}

func errTaken(ref kube.Ref) hook.Refusal {
	return hook.Refusef("%s is already in the cluster, and this stack did not make it; "+
		"choose another name, turn the add-on off, or delete it yourself", ref)
}
