package ingress

import (
	rbacv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/rbac/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// nginxAccess grants the rights that the pinned controller release needs.
func (b builder) nginxAccess() ([]pulumi.Resource, error) {
	local := rbacv1.PolicyRuleArray{
		workload.Rule("", "namespaces configmaps pods secrets endpoints", "get"),
		workload.Rule("coordination.k8s.io", "leases", "create"),
		workload.RuleFor("coordination.k8s.io", "leases", "get update", nginxLease),
	}
	global := rbacv1.PolicyRuleArray{
		workload.Rule("", "configmaps endpoints namespaces pods secrets", "list watch"),
		workload.Rule("", "nodes services", "get list watch"),
		workload.Rule("", "events", "create patch"),
		workload.Rule("coordination.k8s.io", "leases", "list watch"),
		workload.Rule("discovery.k8s.io", "endpointslices", "get list watch"),
		workload.Rule("networking.k8s.io", "ingresses ingressclasses", "get list watch"),
		workload.Rule("networking.k8s.io", "ingresses/status", "update"),
	}
	return b.Account(nginxName, b.Settings.Namespace+":"+nginxName, local, global)
}
