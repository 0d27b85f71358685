package drift

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/slipway-platform/slipway/internal/kube"
)

// The labels that Flux puts on what it applies.
const (
	fluxHelmLabel      = "helm.toolkit.fluxcd.io/name"
	fluxKustomizeLabel = "kustomize.toolkit.fluxcd.io/name"
)

// The annotations with which Helm marks the objects of a release.
const (
	releaseNameMark      = "meta.helm.sh/release-name"
	releaseNamespaceMark = "meta.helm.sh/release-namespace"
)

// errTakenOver tells that Flux's helm-controller has written an object.
var errTakenOver = errors.New("the release belongs to Flux")

// Object is how one object of a release differs from the manifest.
type Object struct {
	kube.Ref
	// Deleted is also true for an object that only a finalizer still holds.
	Deleted bool
	// Fields are those that were edited.
	Fields []resource.PropertyPath
	// Obstacle is why the API server would refuse to put the fields back, as when one is immutable.
	Obstacle error

	wanted *unstructured.Unstructured
	// correction is the whole object to write. It is nil for one that is deleted.
	correction *unstructured.Unstructured
}

func (o Object) hasDrifted() bool { return o.Deleted || len(o.Fields) > 0 }

// String names the object and what happened to it.
func (o Object) String() string {
	const shown = 5
	if o.Deleted {
		return o.Ref.String() + " is missing"
	}
	var names []string
	for _, field := range o.Fields[:min(len(o.Fields), shown)] {
		names = append(names, field.String())
	}
	text := o.Ref.String() + " was edited: " + strings.Join(names, ", ")
	if more := len(o.Fields) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

// compare reads one object of the manifest from the cluster. Its result names the object even with an error.
func (r Release) compare(ctx context.Context, client *kube.Client, wanted *unstructured.Unstructured) (Object, error) {
	ref, err := client.Place(kube.RefTo(wanted), r.Namespace)
	object := Object{Ref: ref, wanted: wanted}
	if meta.IsNoMatchError(err) {
		// The kind's CRD is gone, and has taken its objects along.
		object.Deleted = true
		return object, nil
	}
	if err != nil {
		return object, err
	}
	api, err := client.Resource(ref)
	if err != nil {
		return object, err
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error { return object.read(ctx, client, api) })
	if apierrors.IsInvalid(err) {
		object.Obstacle = r.withoutValues(wanted, err)
		return object, nil
	}
	return object, r.withoutValues(wanted, err)
}

// read finds out whether the object is deleted or edited.
func (o *Object) read(ctx context.Context, client *kube.Client, api dynamic.ResourceInterface) error {
	live, err := api.Get(ctx, o.Name, metav1.GetOptions{})
	isGone := apierrors.IsNotFound(err)
	if err != nil && !isGone {
		return err
	}
	if isGone || live.GetDeletionTimestamp() != nil {
		o.Deleted = !Expires(o.wanted)
		return nil
	}
	if releaseOwning(o.wanted) == "" {
		// A CRD from the chart's folder may be shared with other releases, so any version of it will do.
		return nil
	}
	hasGained := func(label string) bool { return live.GetLabels()[label] != o.wanted.GetLabels()[label] }
	if hasGained(fluxHelmLabel) {
		return errTakenOver
	}
	if hasGained(fluxKustomizeLabel) {
		return nil
	}
	if owner := releaseOwning(live); owner != "" && owner != releaseOwning(o.wanted) {
		return fmt.Errorf("it belongs to release %s; take it out of one of the two", owner)
	}

	wanted, err := withAutoscaledReplicas(ctx, client, o.wanted, live)
	if err != nil {
		return err
	}
	owned, err := ownersOf(live)
	if err != nil {
		return err
	}
	err = o.tryCorrection(ctx, api, live, corrected(wanted, live, owned))
	if apierrors.IsInvalid(err) {
		// What a stranger added may exclude what the manifest has, as a port of the same name does.
		err = o.tryCorrection(ctx, api, live, corrected(wanted, live, owned.withStrangersAsPeople()))
	}
	return err
}

// releaseOwning returns the namespace and name of the release whose marks an object has, or nothing.
func releaseOwning(object *unstructured.Unstructured) string {
	marks := object.GetAnnotations()
	if marks[releaseNameMark] == "" || marks[releaseNamespaceMark] == "" {
		return ""
	}
	return marks[releaseNamespaceMark] + "/" + marks[releaseNameMark]
}

// tryCorrection finds the fields that a correction would change. Only the API server knows its defaults and its
// spelling of values, so it is asked by a dry run.
func (o *Object) tryCorrection(
	ctx context.Context, api dynamic.ResourceInterface, live, correction *unstructured.Unstructured,
) error {
	o.correction = correction
	o.Fields = differences(nil, live.Object, correction.Object)
	if len(o.Fields) == 0 {
		return nil
	}
	dryRun := metav1.UpdateOptions{FieldManager: helmManager, DryRun: []string{metav1.DryRunAll}}
	result, err := api.Update(ctx, correction, dryRun)
	if err != nil {
		return err
	}
	o.Fields = confirmed(o.Fields, differences(nil, live.Object, result.Object))
	return nil
}

// Expires tells whether an object is a Job that Kubernetes deletes once it has finished.
func Expires(object *unstructured.Unstructured) bool {
	seconds, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "ttlSecondsAfterFinished")
	return object.GetKind() == "Job" && seconds != nil
}

// withAutoscaledReplicas returns wanted with the live number of replicas, if an autoscaler decides that number.
func withAutoscaledReplicas(
	ctx context.Context, client *kube.Client, wanted, live *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	replicas, isScalable, _ := unstructured.NestedInt64(live.Object, "spec", "replicas")
	declared, isDeclared, _ := unstructured.NestedInt64(wanted.Object, "spec", "replicas")
	if !isScalable || live.GetNamespace() == "" || (isDeclared && declared == replicas) {
		return wanted, nil
	}
	kind := kube.Ref{APIVersion: "autoscaling/v2", Kind: "HorizontalPodAutoscaler", Namespace: live.GetNamespace()}
	api, err := client.Resource(kind)
	if err != nil {
		return nil, err
	}
	autoscalers, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, autoscaler := range autoscalers.Items {
		target, _, _ := unstructured.NestedStringMap(autoscaler.Object, "spec", "scaleTargetRef")
		if target["kind"] == live.GetKind() && target["name"] == live.GetName() {
			scaled := wanted.DeepCopy()
			addTo(scaled.Object, map[string]any{"replicas": replicas}, "spec")
			return scaled, nil
		}
	}
	return wanted, nil
}

// withoutValues cuts an answer of the API server down to its reason and fields, if it could quote a secret.
func (r Release) withoutValues(object *unstructured.Unstructured, err error) error {
	answer, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer || (!r.hasSecrets && !isSecret(object)) {
		return err
	}
	status := answer.Status()
	status.Message = fmt.Sprintf("the API server answered %d %s", status.Code, status.Reason)
	if status.Details != nil {
		for _, cause := range status.Details.Causes {
			status.Message = strings.TrimSuffix(status.Message+", "+cause.Field, ", ")
		}
	}
	status.Details = nil
	return &apierrors.StatusError{ErrStatus: status}
}
