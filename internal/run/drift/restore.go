package drift

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// restoreTimeout is how long a finalizer may take to let an object go, or a CRD that was put back to be served.
const restoreTimeout = 30 * time.Second

// Restore puts one object back as the manifest has it. It writes as Helm does, so that later upgrades go as ever.
func (r Release) Restore(ctx context.Context, client *kube.Client, object Object) error {
	err := wait.For(ctx, "the cluster to take it", restoreTimeout, func(ctx context.Context) error {
		err := r.write(ctx, client, object)
		if err == nil || mayPass(err) {
			return err
		}
		return wait.Stop(err)
	})
	if err != nil {
		return fmt.Errorf("putting back %s of %s: %w", object.Ref, r, err)
	}
	return nil
}

var errHeld = errors.New("it is still being deleted; see what its finalizers wait for")

// mayPass tells whether a write is worth another try. A webhook whose pods were just put back fails for a while.
func mayPass(err error) bool {
	return errors.Is(err, errHeld) || meta.IsNoMatchError(err) || apierrors.IsConflict(err) ||
		apierrors.IsInternalError(err)
}

// write compares the object once more, since it may have changed since it was inspected.
func (r Release) write(ctx context.Context, client *kube.Client, inspected Object) error {
	object, err := r.compare(ctx, client, inspected.wanted)
	if err != nil || !object.hasDrifted() {
		return err
	}
	if object.Obstacle != nil {
		return fmt.Errorf("%w; delete the object, and `up --refresh` creates it again", object.Obstacle)
	}
	api, err := client.Resource(object.Ref)
	if err != nil {
		return err
	}
	if !object.Deleted {
		_, err = api.Update(ctx, object.correction, metav1.UpdateOptions{FieldManager: helmManager})
		return r.withoutValues(object.wanted, err)
	}
	created := object.wanted.DeepCopy()
	created.SetNamespace(object.Namespace)
	_, err = api.Create(ctx, created, metav1.CreateOptions{FieldManager: helmManager})
	if apierrors.IsAlreadyExists(err) {
		return errHeld
	}
	return r.withoutValues(object.wanted, err)
}

// AwaitPods waits until the release's pods are ready. Its error says what keeps them from it.
func (r Release) AwaitPods(ctx context.Context, client *kube.Client, limit time.Duration) error {
	err := wait.For(ctx, "the pods of "+r.String(), limit, func(ctx context.Context) error {
		return client.ReleaseRolledOut(ctx, r.Namespace, r.Name)
	})
	if err != nil {
		return client.Explain(ctx, r.Namespace, err)
	}
	return nil
}
