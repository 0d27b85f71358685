package addons

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// object is a Kubernetes object of an add-on.
type object struct {
	// Unstructured has stand-ins for the variables that only `up` learns.
	unstructured.Unstructured
	// inputs has the same fields, with outputs in place of those stand-ins.
	inputs map[string]any
}

// identity is what tells objects apart in a cluster.
type identity struct {
	schema.GroupKind
	namespace, name string
}

var (
	namespaceKind = schema.GroupKind{Kind: "Namespace"}
	secretKind    = schema.GroupKind{Kind: "Secret"}
	crdKind       = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
)

// newObject fills in the variables of a manifest and checks the result. Its error names the file and the object.
func newObject(manifest manifests.Manifest, vars variables) (*object, error) {
	var head metav1.PartialObjectMetadata
	// An error here may be due to a variable, so it is left to check, which runs once those are filled in.
	_ = json.Unmarshal(manifest.JSON, &head)
	filled, err := fillObject(manifest.JSON, head, vars)
	if err != nil {
		return nil, fmt.Errorf("%s: %s %q: %w", manifest.File, head.Kind, head.Name, err)
	}
	return filled, nil
}

func fillObject(text []byte, head metav1.PartialObjectMetadata, vars variables) (*object, error) {
	if manifests.Encrypted(text) {
		return nil, errors.New("it is encrypted with SOPS, which only Flux decrypts; move it to the gitops repository")
	}
	fill := vars.fill
	if head.Labels[manifests.SubstituteKey] == "disabled" || head.Annotations[manifests.SubstituteKey] == "disabled" {
		fill = parseVerbatim
	}
	filled, err := fill(text)
	if err != nil {
		return nil, err
	}
	if err := filled.check(); err != nil {
		return nil, err
	}
	// The namespace is spelt out, or the kubeconfig's context would choose it. Kubernetes ignores it on a
	// custom resource that is cluster-wide.
	namespace := cmp.Or(filled.GetNamespace(), metav1.NamespaceDefault)
	if openapi.IsCertainlyClusterScoped(yaml.TypeMeta{APIVersion: filled.GetAPIVersion(), Kind: filled.GetKind()}) {
		namespace = ""
	}
	filled.SetNamespace(namespace)
	return filled, nil
}

var (
	apiVersionPattern = regexp.MustCompile(`^([a-z0-9.-]+/)?[a-z][a-z0-9-]*$`)
	kindPattern       = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
)

// check finds mistakes that would otherwise fail in the middle of a run, with an error that names no file.
func (o *object) check() error {
	if !apiVersionPattern.MatchString(o.GetAPIVersion()) || !kindPattern.MatchString(o.GetKind()) {
		return errors.New("its apiVersion or kind is misspelt; write them like apps/v1 and Deployment")
	}
	var withMetadata struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
	}
	if err := o.decode(&withMetadata); err != nil {
		return err
	}
	if o.GetName() == "" {
		return errors.New("its name is empty once its variables are filled in; check their values")
	}
	if namespace := o.GetNamespace(); namespace != "" && len(validation.IsDNS1123Label(namespace)) > 0 {
		return fmt.Errorf("%q is not a valid namespace; use lower-case letters, digits and inner hyphens", namespace)
	}
	if o.kind() == secretKind {
		// A Secret is checked here, since the API server would quote the value that it refuses.
		if err := o.decode(&corev1.Secret{}); err != nil {
			return err
		}
	}
	return o.checkFieldNames()
}

// checkFieldNames refuses misspelt fields. The Kubernetes plugin drops them from built-in kinds before the API server
// could object, so a NetworkPolicy with "form" for "from" would let everyone in.
func (o *object) checkFieldNames() error {
	fields := maps.Clone(o.Object)
	delete(fields, "status")
	typed, err := scheme.Scheme.New(o.GroupVersionKind())
	if runtime.IsNotRegisteredError(err) {
		// For a custom resource, the plugin drops unknown fields only from the metadata. The API server checks the rest.
		typed = &metav1.PartialObjectMetadata{}
		fields = map[string]any{"metadata": o.Object["metadata"]}
	}
	err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(fields, typed, true)
	if unknown, ok := runtime.AsStrictDecodingError(err); ok {
		return fmt.Errorf("%w; check its spelling and indentation", utilerrors.NewAggregate(unknown.Errors()))
	}
	// A value of the wrong type may be a variable's stand-in. The plugin leaves such an object to the API server.
	return nil
}

// decode fills a struct. Its errors hold no data, which may be secret.
func (o *object) decode(into any) error {
	text, err := json.Marshal(o.Object)
	if err != nil {
		return err
	}
	err = json.Unmarshal(text, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has a value of the wrong type; check its quotes and indentation", wrong.Field)
	}
	if err != nil {
		return errors.New("a field cannot be decoded; a Secret's data must be base64, unlike its stringData")
	}
	return nil
}

func (o *object) kind() schema.GroupKind { return o.GroupVersionKind().GroupKind() }

func (o *object) ref() kube.Ref { return kube.RefTo(&o.Unstructured) }

func (o *object) identity() identity {
	return identity{GroupKind: o.kind(), namespace: o.GetNamespace(), name: o.GetName()}
}

// provides returns the namespace that a Namespace is, or the kind that a CRD defines.
func (o *object) provides() (identity, bool) {
	switch o.kind() {
	case namespaceKind:
		return identity{namespace: o.GetName()}, true
	case crdKind:
		var provided identity
		provided.Group, _, _ = unstructured.NestedString(o.Object, "spec", "group")
		provided.Kind, _, _ = unstructured.NestedString(o.Object, "spec", "names", "kind")
		return provided, true
	}
	return identity{}, false
}
