package kube

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/slipway-platform/slipway/internal/wait"
)

// Ref names an object of any kind.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// RefTo names an object.
func RefTo(object *unstructured.Unstructured) Ref {
	return Ref{
		APIVersion: object.GetAPIVersion(),
		Kind:       object.GetKind(),
		Namespace:  object.GetNamespace(),
		Name:       object.GetName(),
	}
}

func (r Ref) String() string { return r.Kind + " " + strings.TrimPrefix(r.Namespace+"/"+r.Name, "/") }

// Resource returns the API of the object's kind, in its namespace.
func (c *Client) Resource(ref Ref) (dynamic.ResourceInterface, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if err != nil {
		// The kind's CRD may be newer than the mapper's cache.
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, err
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return c.Dynamic.Resource(mapping.Resource), nil
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(ref.Namespace), nil
}

// Get reads an object.
func (c *Client) Get(ctx context.Context, ref Ref) (*unstructured.Unstructured, error) {
	api, err := c.Resource(ref)
	if err != nil {
		return nil, err
	}
	return api.Get(ctx, ref.Name, metav1.GetOptions{})
}

const kindCRD = "CustomResourceDefinition"

// Apply sends objects by server-side apply: namespaces and CRDs first, then the rest once their kinds are served.
func (c *Client) Apply(ctx context.Context, objects []*unstructured.Unstructured, options metav1.ApplyOptions) error {
	var first, rest []*unstructured.Unstructured
	for _, object := range objects {
		if object.GetKind() == "Namespace" || object.GetKind() == kindCRD {
			first = append(first, object)
		} else {
			rest = append(rest, object)
		}
	}
	if err := c.applyAll(ctx, first, options); err != nil {
		return err
	}
	for _, object := range first {
		if object.GetKind() != kindCRD {
			continue
		}
		if err := c.AwaitCondition(ctx, RefTo(object), "Established", time.Minute); err != nil {
			return err
		}
	}
	return c.applyAll(ctx, rest, options)
}

func (c *Client) applyAll(
	ctx context.Context, objects []*unstructured.Unstructured, options metav1.ApplyOptions,
) error {
	for _, object := range objects {
		if err := c.apply(ctx, object, options); err != nil {
			return fmt.Errorf("applying %s: %w", RefTo(object), err)
		}
	}
	return nil
}

func (c *Client) apply(ctx context.Context, object *unstructured.Unstructured, options metav1.ApplyOptions) error {
	var api dynamic.ResourceInterface
	err := wait.For(ctx, "its kind to be served", requestTimeout, func(context.Context) error {
		var err error
		api, err = c.Resource(RefTo(object))
		return err
	})
	if err != nil {
		return err
	}
	_, err = api.Apply(ctx, object.GetName(), object, options)
	return err
}

// AwaitCondition waits until an object has a true condition.
func (c *Client) AwaitCondition(ctx context.Context, ref Ref, condition string, limit time.Duration) error {
	return wait.For(ctx, ref.String()+" to be "+condition, limit, func(ctx context.Context) error {
		return c.Condition(ctx, ref, condition)
	})
}

// Condition returns nil if the object's condition is true for its current spec. Otherwise the error quotes the
// object's controller.
func (c *Client) Condition(ctx context.Context, ref Ref, condition string) error {
	object, err := c.Get(ctx, ref)
	if err != nil {
		return err
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, entry := range conditions {
		found, _ := entry.(map[string]any)
		if found["type"] != condition {
			continue
		}
		if seen, ok := found["observedGeneration"].(int64); ok && seen < object.GetGeneration() {
			return fmt.Errorf("%s: its controller has not seen the latest edit", ref)
		}
		if found["status"] == "True" {
			return nil
		}
		return fmt.Errorf("%s: %v: %v", ref, found["reason"], found["message"])
	}
	return fmt.Errorf("%s: no controller has looked at it", ref)
}
