package addons

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// deletionTimeout is within a hook's own limit.
const deletionTimeout = 4 * time.Minute

// registerClaim makes the hook that runs before each object is created. The stack will delete the object one day,
// so it must not be somebody else's.
func (b *builder) registerClaim() error {
	if !hook.Possible(b.ctx, b.args.Cluster.Kubeconfig) {
		return nil
	}
	claim, err := hook.RegisterCheck(b.ctx, b.name+"-claim", b.args.Cluster.Kubeconfig, b.checkFree)
	b.claim = claim
	return err
}

// checkFree returns an error if the object exists and this resource did not make it.
func (b *builder) checkFree(ctx context.Context, client *kube.Client, args *pulumi.ResourceHookArgs) error {
	desired := hook.Object(args)
	ref := kube.RefTo(desired)
	found, err := getUnlessDeleting(ctx, client, ref)
	if err != nil {
		return err
	}
	if found == nil {
		return nil
	}
	ref = kube.RefTo(found)
	owner := found.GetAnnotations()[scope.OwnerAnnotation]
	desiredOwner, _, _ := unstructured.NestedString(desired.Object, "metadata", "annotations", scope.OwnerAnnotation)
	switch {
	case owner != "" && owner == desiredOwner:
		// An interrupted run made it.
		return nil
	case strings.HasPrefix(owner, b.ownerPrefix()):
		return hook.Refusef("%s is in this stack under another apiVersion or namespace, and would be deleted with that; "+
			"undo the edit, or remove the object in one run and add it in the next", ref)
	case found.GetLabels()["kustomize.toolkit.fluxcd.io/name"] != "":
		return hook.Refusef("%s is already in the cluster, and Flux applied it; remove it from the add-on, "+
			"or stop Flux from applying it and delete it, as docs/addons.md shows", ref)
	}
	return hook.Refusef("%s is already in the cluster, and this stack's add-ons did not make it; "+
		"rename it, remove it from the add-on, or delete it yourself", ref)
}

// getUnlessDeleting returns an object, or nil if there is none. If the object is being deleted, as in a replacement,
// it waits until that is gone. The plugin would otherwise apply onto an object that then vanishes.
func getUnlessDeleting(ctx context.Context, client *kube.Client, ref kube.Ref) (*unstructured.Unstructured, error) {
	var found *unstructured.Unstructured
	err := wait.For(ctx, "the name of "+ref.String()+" to be free", deletionTimeout, func(ctx context.Context) error {
		object, err := client.Get(ctx, ref)
		switch {
		case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
			return nil
		case err != nil:
			return wait.Stop(fmt.Errorf("looking for %s: %w", ref, err))
		case object.GetDeletionTimestamp() != nil:
			return fmt.Errorf("it is still being deleted, with the finalizers %v", object.GetFinalizers())
		}
		found = object
		return nil
	})
	return found, err
}

// ownerPrefix starts the owner annotation of each object. The rest names its resource.
func (b *builder) ownerPrefix() string {
	return b.ctx.Project() + "/" + b.ctx.Stack() + "/" + b.name + "/"
}

// comesWithOwnNamespace is true of the ServiceAccount that Kubernetes puts in an add-on's namespace.
func (b *builder) comesWithOwnNamespace(account *object) bool {
	_, own := b.foundations[identity{namespace: account.GetNamespace()}]
	return own && account.kind() == schema.GroupKind{Kind: "ServiceAccount"} && account.GetName() == "default"
}
