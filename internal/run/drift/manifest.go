package drift

import (
	"encoding/base64"
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// errBadManifest stands in for the parser's error, which may quote a Secret.
var errBadManifest = errors.New("its stored manifest is not Kubernetes YAML")

// wantedObjects returns all that a release should have. The CRDs of its chart come first, and lack Helm's marks.
func (r Release) wantedObjects(stored chart.Stored) ([]*unstructured.Unstructured, error) {
	objects, err := r.objectsIn(stored.Manifest)
	if err != nil || !r.keepsCRDs {
		return objects, err
	}
	crds, err := manifests.Parse([]byte(stored.CRDs))
	if err != nil {
		return nil, errBadManifest
	}
	isOtherKind := func(object *unstructured.Unstructured) bool { return object.GetKind() != "CustomResourceDefinition" }
	return append(slices.DeleteFunc(crds, isOtherKind), objects...), nil
}

// objectsIn returns a manifest's objects as Helm sends them to the cluster, in Helm's order.
func (r Release) objectsIn(manifest string) ([]*unstructured.Unstructured, error) {
	documents, err := manifests.Parse([]byte(manifest))
	if err != nil {
		return nil, errBadManifest
	}
	var objects []*unstructured.Unstructured
	add := func(item runtime.Object) error {
		object, err := r.asInstalled(item)
		objects = append(objects, object)
		return err
	}
	for _, document := range documents {
		if document.IsList() {
			err = document.EachListItem(add)
		} else {
			err = add(document)
		}
		if err != nil {
			return nil, errBadManifest
		}
	}
	return objects, nil
}

func (r Release) asInstalled(item runtime.Object) (*unstructured.Unstructured, error) {
	// This decoder gives whole numbers the type that they have in a live object.
	data, err := json.Marshal(item)
	if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(data, &object.Object); err != nil {
		return nil, err
	}
	delete(object.Object, "status")
	addTo(object.Object, map[string]any{"app.kubernetes.io/managed-by": "Helm"}, "metadata", "labels")
	addTo(object.Object, map[string]any{
		releaseNameMark:      r.Name,
		releaseNamespaceMark: r.Namespace,
	}, "metadata", "annotations")
	if isSecret(object) {
		encodeStringData(object.Object)
	}
	return object, nil
}

func isSecret(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && object.GetKind() == "Secret"
}

// encodeStringData moves a Secret's stringData to where the API server keeps it.
func encodeStringData(secret map[string]any) {
	plain, _ := secret["stringData"].(map[string]any)
	delete(secret, "stringData")
	for key, value := range plain {
		text, _ := value.(string)
		addTo(secret, map[string]any{key: base64.StdEncoding.EncodeToString([]byte(text))}, "data")
	}
}

// addTo adds entries to the map at a path. Unlike the setters of Unstructured, it copes with a template's nulls.
func addTo(object, entries map[string]any, path ...string) {
	for _, key := range path {
		inner, isMap := object[key].(map[string]any)
		if !isMap {
			inner = map[string]any{}
			object[key] = inner
		}
		object = inner
	}
	maps.Copy(object, entries)
}
