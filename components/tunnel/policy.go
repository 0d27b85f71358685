package tunnel

import (
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	networkingv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/networking/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// edgePort carries the tunnel: QUIC over UDP, or HTTP/2 over TCP where UDP is blocked.
const edgePort = 7844

// newNetworkPolicy allows every pod as an origin, because the routes of a token tunnel are not known here.
func newNetworkPolicy(scope *scope.Scope, s config.TunnelNetworkPolicy) error {
	port := func(protocol string, number int) *networkingv1.NetworkPolicyPortArgs {
		return &networkingv1.NetworkPolicyPortArgs{Protocol: pulumi.String(protocol), Port: pulumi.Int(number)}
	}
	origins := networkingv1.NetworkPolicyPeerArray{&networkingv1.NetworkPolicyPeerArgs{NamespaceSelector: &metav1.LabelSelectorArgs{}}}
	for _, network := range s.AllowTo {
		origins = append(origins, &networkingv1.NetworkPolicyPeerArgs{IpBlock: &networkingv1.IPBlockArgs{Cidr: pulumi.String(network.String())}})
	}
	_, err := networkingv1.NewNetworkPolicy(scope.Ctx, scope.Name(appName), &networkingv1.NetworkPolicyArgs{
		Metadata: scope.Meta(appName),
		Spec: &networkingv1.NetworkPolicySpecArgs{
			PodSelector: workload.Selector(selector()),
			PolicyTypes: pulumi.ToStringArray([]string{"Ingress", "Egress"}),
			Ingress: networkingv1.NetworkPolicyIngressRuleArray{
				&networkingv1.NetworkPolicyIngressRuleArgs{Ports: networkingv1.NetworkPolicyPortArray{port("TCP", metricsPort)}},
			},
			Egress: networkingv1.NetworkPolicyEgressRuleArray{
				&networkingv1.NetworkPolicyEgressRuleArgs{Ports: networkingv1.NetworkPolicyPortArray{
					port("UDP", 53), port("TCP", 53), port("UDP", edgePort), port("TCP", edgePort),
					port("TCP", 443), // Cloudflare's API, and the keys that Access tokens are checked with
				}},
				&networkingv1.NetworkPolicyEgressRuleArgs{To: origins},
			},
		},
	}, scope.Parent)
	return err
}
