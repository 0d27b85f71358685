package scope

import (
	"context"
	"fmt"
	"strings"

	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
)

// OwnerAnnotation says which part of which stack made an object.
const OwnerAnnotation = "slipway/owner"

// Claim returns the metadata and options of an object outside any namespace, whose name may be taken. The
// add-on will delete the object one day, so creating it fails if somebody else's is there. The further checks run
// before each create and update.
func (s *Scope) Claim(
	ref kube.Ref, annotations map[string]string, further ...hook.Check,
) (*metav1.ObjectMetaArgs, pulumi.ResourceOption, error) {
	meta := s.ClusterMeta(ref.Name)
	meta.Annotations = merged(annotations, map[string]string{OwnerAnnotation: s.Owner()})
	if !hook.Possible(s.Ctx, s.kubeconfig) {
		return meta, s.Parent, nil
	}
	name := s.Name("claim-" + ref.Kind + "-" + ref.Name)
	claim, err := hook.RegisterCheck(s.Ctx, name, s.kubeconfig, s.checkOwner)
	if err != nil {
		return nil, nil, err
	}
	binding := &pulumi.ResourceHookBinding{BeforeCreate: claim}
	for i, check := range further {
		registered, err := hook.RegisterCheck(s.Ctx, fmt.Sprintf("%s-check-%d", name, i), s.kubeconfig, check)
		if err != nil {
			return nil, nil, err
		}
		binding.BeforeCreate = append(binding.BeforeCreate, registered...)
		binding.BeforeUpdate = append(binding.BeforeUpdate, registered...)
	}
	return meta, pulumi.Composite(s.Parent, pulumi.ResourceHooks(binding)), nil
}

// Owner is the add-on's value of [OwnerAnnotation].
func (s *Scope) Owner() string { return s.stackPrefix() + s.component }

func (s *Scope) stackPrefix() string { return s.Ctx.Project() + "/" + s.Ctx.Stack() + "/" }

func (s *Scope) checkOwner(ctx context.Context, client *kube.Client, args *pulumi.ResourceHookArgs) error {
	ref := kube.RefTo(hook.Object(args))
	found, err := client.Get(ctx, ref)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	owner := found.GetAnnotations()[OwnerAnnotation]
	if owner == s.Owner() {
		return nil
	}
	// Even if the other part gives the name up in this run, nothing has it do so first.
	if path, inThisStack := strings.CutPrefix(owner, s.stackPrefix()); inThisStack {
		part, _, _ := strings.Cut(path, "/")
		return hook.Refusef("%s is already in the cluster, and belongs to this stack's %s; "+
			"free the name in one `up`, and give it to %s in the next", ref, part, s.component)
	}
	return errTaken(ref)
}
