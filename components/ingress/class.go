package ingress

import (
	"context"
	"fmt"
	"strconv"

	networkingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/networking/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/kube"
)

const defaultClassAnnotation = "ingressclass.kubernetes.io/is-default-class"

// ingressClass puts the class's name in the resource's, since neither that nor the controller can change in place.
func (b builder) ingressClass(name, controller string, isDefault bool) (*networkingv1.IngressClass, error) {
	ref := kube.Ref{APIVersion: "networking.k8s.io/v1", Kind: "IngressClass", Name: name}
	annotations := map[string]string{defaultClassAnnotation: strconv.FormatBool(isDefault)}
	var checks []hook.Check
	if isDefault {
		checks = append(checks, b.warnOfOtherDefaults)
	}
	meta, claim, err := b.Claim(ref, annotations, checks...)
	if err != nil {
		return nil, err
	}
	return networkingv1.NewIngressClass(b.Ctx, b.Name("class-"+name), &networkingv1.IngressClassArgs{
		Metadata: meta,
		Spec:     &networkingv1.IngressClassSpecArgs{Controller: pulumi.String(controller)},
	}, claim, pulumi.ReplaceOnChanges([]string{"spec.controller"}))
}

// warnOfOtherDefaults does not refuse, because Kubernetes allows several defaults, and a move between two controllers
// may want them.
func (b builder) warnOfOtherDefaults(ctx context.Context, client *kube.Client, args *pulumi.ResourceHookArgs) error {
	ours := kube.RefTo(hook.Object(args))
	api, err := client.Resource(ours)
	if err != nil {
		return err
	}
	classes, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return fmt.Errorf("looking for another default IngressClass: %w", err)
	}
	for _, class := range classes.Items {
		annotations := class.GetAnnotations()
		isOther := class.GetName() != ours.Name && annotations[scope.OwnerAnnotation] != b.Owner()
		if isOther && annotations[defaultClassAnnotation] == "true" {
			b.warn(fmt.Sprintf("ingress.defaultClass: IngressClass %[1]s is already the cluster's default, and %[2]s "+
				"becomes a second one. New Ingresses that name no class go to the newer of the two. "+
				"To leave them with %[1]s, set ingress.defaultClass: false.", class.GetName(), ours.Name))
		}
	}
	return nil
}
