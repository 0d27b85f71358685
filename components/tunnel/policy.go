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
func newNetworkPolicy(objects *scope.Scope, settings config.TunnelNetworkPolicy) error {
	everyPod := &networkingv1.NetworkPolicyPeerArgs{NamespaceSelector: &metav1.LabelSelectorArgs{}}
	origins := networkingv1.NetworkPolicyPeerArray{everyPod}
	for _, network := range settings.AllowTo {
		block := &networkingv1.IPBlockArgs{Cidr: pulumi.String(network.String())}
		origins = append(origins, &networkingv1.NetworkPolicyPeerArgs{IpBlock: block})
	}
	openAnywhere := networkingv1.NetworkPolicyPortArray{
		policyPort("UDP", 53),
		policyPort("TCP", 53),
		policyPort("UDP", edgePort),
		policyPort("TCP", edgePort),
		// cloudflared calls Cloudflare's API, and fetches the keys that Access tokens are checked with.
		policyPort("TCP", 443),
	}
	metrics := networkingv1.NetworkPolicyPortArray{policyPort("TCP", metricsPort)}
	_, err := networkingv1.NewNetworkPolicy(objects.Ctx, objects.Name(appName), &networkingv1.NetworkPolicyArgs{
		Metadata: objects.Meta(appName),
		Spec: &networkingv1.NetworkPolicySpecArgs{
			PodSelector: workload.Selector(selector()),
			PolicyTypes: pulumi.ToStringArray([]string{"Ingress", "Egress"}),
			Ingress: networkingv1.NetworkPolicyIngressRuleArray{
				&networkingv1.NetworkPolicyIngressRuleArgs{Ports: metrics},
			},
			Egress: networkingv1.NetworkPolicyEgressRuleArray{
				&networkingv1.NetworkPolicyEgressRuleArgs{Ports: openAnywhere},
				&networkingv1.NetworkPolicyEgressRuleArgs{To: origins},
			},
		},
	}, objects.Parent)
	return err
}

func policyPort(protocol string, number int) *networkingv1.NetworkPolicyPortArgs {
	return &networkingv1.NetworkPolicyPortArgs{Protocol: pulumi.String(protocol), Port: pulumi.Int(number)}
}
