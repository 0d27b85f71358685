package scope

import (
	"cmp"
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// HandOver returns the option that goes with [Guard]. It prepares an object that an interrupted run has left for
// being adopted, and does nothing to any other.
func HandOver(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput) (pulumi.ResourceOption, error) {
	if !hook.Possible(ctx, kubeconfig) {
		return pulumi.Composite(), nil
	}
	prepare, err := ctx.RegisterResourceHook(name+"-hand-over", func(args *pulumi.ResourceHookArgs) error {
		if !inOurComponent(resource.URN(args.URN)) {
			return nil
		}
		desired := hook.Object(args)
		return hook.Run(ctx, kubeconfig, func(ctx context.Context, client *kube.Client) error {
			return handOver(ctx, client, desired)
		})
	}, nil)
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{prepare}}), nil
}

func handOver(ctx context.Context, client *kube.Client, desired *unstructured.Unstructured) error {
	ref := kube.RefTo(desired)
	if ref.Name == "" {
		return nil
	}
	ref.Namespace = cmp.Or(ref.Namespace, metav1.NamespaceDefault)
	found, err := client.Get(ctx, ref)
	if kube.IsGone(err) {
		return nil
	}
	if err != nil {
		return err
	}
	if !IsLeftover(found, desired) {
		return nil
	}
	return client.HandOver(ctx, found, desired)
}

// IsLeftover tells whether an object in the cluster has the marks that an earlier run would have given it.
func IsLeftover(found, desired *unstructured.Unstructured) bool {
	return kube.PluginManager(found) != "" &&
		found.GetLabels()[managedByLabel] == desired.GetLabels()[managedByLabel] &&
		found.GetAnnotations()[OwnerAnnotation] == desired.GetAnnotations()[OwnerAnnotation]
}
