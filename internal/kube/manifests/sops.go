package manifests

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// NeedsDecryption tells whether SOPS has encrypted an object. The API server refuses such an object as it is.
func NeedsDecryption(object *unstructured.Unstructured) bool {
	_, hasMetadata := object.Object["sops"]
	return hasMetadata
}
