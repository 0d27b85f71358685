package foresee

import (
	"github.com/slipway-platform/slipway/internal/plan"
)

const kindCRD = "CustomResourceDefinition"

// crdSpec is the part of a CRD that says what it serves.
type crdSpec struct {
	Spec struct {
		Group    string
		Names    struct{ Kind string }
		Versions []struct{ Name string }
	}
}

// apisOf lists what a CRD serves, in the form of [kube.APIs].
func apisOf(crd map[string]any) []string {
	spec := plan.Inputs[crdSpec](plan.Resource{Inputs: crd}).Spec
	var apis []string
	for _, version := range spec.Versions {
		apiVersion := spec.Group + "/" + version.Name
		apis = append(apis, apiVersion, apiVersion+"/"+spec.Names.Kind)
	}
	return apis
}

// gatewayAPIs lists what the Gateway API's standard bundle serves.
func gatewayAPIs() []string {
	kinds := []string{
		"BackendTLSPolicy", "GatewayClass", "Gateway", "GRPCRoute", "HTTPRoute", "ListenerSet", "ReferenceGrant", "TLSRoute",
	}
	var apis []string
	for _, apiVersion := range []string{"gateway.networking.k8s.io/v1", "gateway.networking.k8s.io/v1beta1"} {
		apis = append(apis, apiVersion)
		for _, kind := range kinds {
			apis = append(apis, apiVersion+"/"+kind)
		}
	}
	return apis
}
