package risk

import (
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

const (
	namespaceClass     = "kubernetes:Namespace"
	networkPolicyClass = "kubernetes:NetworkPolicy"
	serviceClass       = "kubernetes:Service"
)

// objectMeta is the part of a Kubernetes object's metadata that risks depend on.
type objectMeta struct {
	Name      string
	Namespace string
}

func metadataOf(r plan.Resource) objectMeta {
	return plan.Inputs[struct{ Metadata objectMeta }](r).Metadata
}

// serviceSpec is the part of a Service's spec that tells who can connect to it.
type serviceSpec struct {
	Type                     string
	LoadBalancerSourceRanges []string
	Ports                    []struct {
		Port     int
		Protocol string
	}
}

// oldNamespaceName returns the name that a namespace had before the change, since that is the one that is deleted.
func oldNamespaceName(c change.Change) string {
	for _, field := range c.Fields {
		oldName, isText := field.Before.(string)
		if isText && field.Path.String() == "metadata.name" {
			return oldName
		}
	}
	return metadataOf(c.Resource).Name
}
