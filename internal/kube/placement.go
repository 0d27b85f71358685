package kube

import (
	"cmp"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Place gives a reference the namespace that its object has in the cluster: none for a cluster-wide kind, and
// otherwise its own or the default one. With an error, it returns the reference as it was.
func (c *Client) Place(ref Ref, defaultNamespace string) (Ref, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
	mapping, err := c.mapper.RESTMapping(kind)
	if err != nil {
		// The kind's CRD may be newer than the mapper's cache.
		c.mapper.Reset()
		mapping, err = c.mapper.RESTMapping(kind)
	}
	if err != nil {
		return ref, err
	}
	ref.Namespace = cmp.Or(ref.Namespace, defaultNamespace)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		ref.Namespace = ""
	}
	return ref, nil
}
