package crds

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Foresee implements [lifecycle.Foreseer]. It checks the file and, if the cluster is there, that its CRDs are free.
func (Bundle) Foresee(ctx context.Context, _ *instance, in protocol.CRDBundle) (*Outputs, error) {
	if in.Source == "" {
		return nil, nil
	}
	data, err := fetch(ctx, in.Source)
	if err != nil {
		lifecycle.WarnOfRefusal(ctx, errUnreadable(in.Source, err))
		return nil, nil
	}
	objects, err := verify(in, data)
	if err != nil {
		lifecycle.WarnOfRefusal(ctx, err)
		return nil, nil
	}
	if in.Kubeconfig == "" {
		return nil, nil
	}
	err = tryApply(ctx, in.Kubeconfig, objects)
	switch {
	case apierrors.IsConflict(err):
		lifecycle.WarnOfRefusal(ctx, errTaken(err))
	case apierrors.IsInvalid(err):
		lifecycle.WarnOfRefusal(ctx, err)
	case err != nil:
		lifecycle.Warn(ctx, "Only `up` can tell whether the cluster takes the Gateway API's CRDs: "+err.Error())
	}
	return nil, nil
}

// tryApply changes nothing. It leaves out the objects that are not there, since nobody else can own those.
func tryApply(ctx context.Context, kubeconfig string, objects []*unstructured.Unstructured) error {
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return err
	}
	options := metav1.ApplyOptions{FieldManager: fieldManager, DryRun: []string{metav1.DryRunAll}}
	for _, object := range objects {
		api, err := client.Resource(kube.RefTo(object))
		if err == nil {
			_, err = api.Get(ctx, object.GetName(), metav1.GetOptions{})
		}
		if err == nil {
			_, err = api.Apply(ctx, object.GetName(), object, options)
		}
		if err != nil && !apierrors.IsNotFound(err) && !meta.IsNoMatchError(err) {
			return err
		}
	}
	return nil
}
