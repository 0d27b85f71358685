package foresee

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// builtInGroups are those whose schemas no update changes.
var builtInGroups = []string{
	"", "apps", "autoscaling", "batch", "networking.k8s.io", "policy", "rbac.authorization.k8s.io", "storage.k8s.io",
}

// splitByServed tells the objects whose kinds the cluster knows from the rest. It leaves out the chart's hooks, which
// Helm deletes before it makes them, and which may be for another occasion.
func (r release) splitByServed(objects []*unstructured.Unstructured) (served, unserved []*unstructured.Unstructured) {
	for _, object := range objects {
		switch {
		case object.GetAnnotations()["helm.sh/hook"] != "" || object.IsList():
		case slices.Contains(r.apis.Served, object.GetAPIVersion()+"/"+object.GetKind()):
			served = append(served, object)
		default:
			unserved = append(unserved, object)
		}
	}
	return served, unserved
}

// checkOwners does as Helm: an object that is new to a release may be there only if it has that release's marks.
func (r release) checkOwners(ctx context.Context, objects []*unstructured.Unstructured) error {
	held, err := r.heldObjects(ctx)
	if err != nil {
		return err
	}
	var taken []string
	allOfHelm := true
	for _, object := range objects {
		if held[object.GetKind()+" "+object.GetName()] {
			continue
		}
		found, err := r.client.Get(ctx, kube.RefTo(object))
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return err
		}
		isOfHelm := found.GetLabels()["app.kubernetes.io/managed-by"] == "Helm"
		marks := found.GetAnnotations()
		hasOurName := marks["meta.helm.sh/release-name"] == r.Name
		if isOfHelm && hasOurName && marks["meta.helm.sh/release-namespace"] == r.Namespace {
			continue
		}
		taken = append(taken, kube.RefTo(found).String())
		allOfHelm = allOfHelm && isOfHelm
	}
	if len(taken) == 0 {
		return nil
	}
	refusal := hook.Refusef("release %s would make what is already in the cluster and is not its own: %s; "+
		"turn this add-on off to keep that, or delete it yourself", r.Name, listSome(taken))
	refusal.UnlessReplaced = allOfHelm
	return refusal
}

// heldObjects has the kind and name of each object in the release's stored manifest.
func (r release) heldObjects(ctx context.Context) (map[string]bool, error) {
	stored, err := chart.ReadStored(ctx, r.client, r.Namespace, r.Name)
	if err != nil {
		return nil, err
	}
	objects, err := manifests.Parse([]byte(stored.Manifest))
	if err != nil {
		// The parser's own message may quote a secret.
		return nil, errors.New("its stored manifest cannot be read")
	}
	held := map[string]bool{}
	for _, object := range objects {
		held[object.GetKind()+" "+object.GetName()] = true
	}
	return held, nil
}

// checkValid has the API server validate each object of a built-in kind.
func (r release) checkValid(ctx context.Context, objects []*unstructured.Unstructured) error {
	var faults []string
	for _, object := range objects {
		if !slices.Contains(builtInGroups, object.GroupVersionKind().Group) {
			continue
		}
		err := r.tryCreate(ctx, object)
		if apierrors.IsNotFound(err) {
			// The namespace is still to be made, and any other validates alike.
			moved := object.DeepCopy()
			moved.SetNamespace(metav1.NamespaceDefault)
			err = r.tryCreate(ctx, moved)
		}
		if isMalformed(err) {
			faults = append(faults, r.describeFault(object, err))
		}
	}
	if len(faults) == 0 {
		return nil
	}
	return hook.Refusef("the API server rejects what release %s would make; correct its values: %s",
		r.Name, strings.Join(faults, "; "))
}

// tryCreate changes nothing. The API server validates an object before it finds that the name is taken.
func (r release) tryCreate(ctx context.Context, object *unstructured.Unstructured) error {
	api, err := r.client.Resource(kube.RefTo(object))
	if err != nil {
		return err
	}
	_, err = api.Create(ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// isMalformed leaves out a policy's denials, and a Service whose port or address its present self holds.
func isMalformed(err error) bool {
	switch {
	case apierrors.IsInvalid(err):
		return strings.Contains(err.Error(), " is invalid: ") && !strings.Contains(err.Error(), "already allocated")
	case apierrors.IsBadRequest(err):
		return strings.Contains(err.Error(), "cannot be handled as")
	}
	return false
}

// describeFault gives only the fields if the release has secrets, since a template may have changed their form.
func (r release) describeFault(object *unstructured.Unstructured, err error) string {
	if !r.Values.ContainsSecrets() {
		return err.Error()
	}
	fields := []string{}
	if status, isStatus := errors.AsType[*apierrors.StatusError](err); isStatus && status.Status().Details != nil {
		for _, cause := range status.Status().Details.Causes {
			fields = append(fields, cause.Field)
		}
	}
	fault := fmt.Sprintf("%s is invalid", kube.RefTo(object))
	if len(fields) > 0 {
		fault += " at " + listSome(fields)
	}
	return withoutSecrets(fault, r.Values)
}
