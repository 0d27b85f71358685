package scope

import (
	"context"

	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// OwnerAnnotation says which part of which stack made an object.
const OwnerAnnotation = "slipway/owner"

// Claim returns the metadata and options of an object outside any namespace, whose name may be taken. The
// add-on will delete the object one day, so creating it fails if somebody else's is there.
func (s *Scope) Claim(
	ref kube.Ref, annotations map[string]string,
) (*metav1.ObjectMetaArgs, pulumi.ResourceOption, error) {
	owner := s.Ctx.Project() + "/" + s.Ctx.Stack() + "/" + s.component
	meta := s.ClusterMeta(ref.Name)
	meta.Annotations = merged(annotations, map[string]string{OwnerAnnotation: owner})
	if !hook.Possible(s.Ctx, s.kubeconfig) {
		return meta, s.Parent, nil
	}
	checkOwner := func(ctx context.Context, client *kube.Client) error {
		found, err := client.Get(ctx, ref)
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err != nil:
			return err
		case found.GetAnnotations()[OwnerAnnotation] != owner:
			return errTaken(ref)
		}
		return nil
	}
	check, err := hook.Register(s.Ctx, s.Name("claim-"+ref.Kind+"-"+ref.Name), s.kubeconfig, checkOwner)
	if err != nil {
		return nil, nil, err
	}
	beforeCreate := pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: check})
	return meta, pulumi.Composite(s.Parent, beforeCreate), nil
}
