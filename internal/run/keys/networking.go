package keys

import "github.com/slipway-platform/slipway/config"

var networkingKeys = table{
	"cni": all(
		rebuildsCluster.when(onKind),
		cannotChange.when(withKubeadm),
		outage(changed, "Cilium is uninstalled.").when(on(config.ProviderSandbox), from("cilium")).inResources(),
	),
	"cilium":             partOf("cluster.cni"),
	"cilium.helmRelease": notJudged(changed, "Slipway does not judge the version and values in a HelmRelease file."),
	"cilium.timeout":     harmless,

	"metallb.enabled": all(
		exposure(turnedOn, "LoadBalancer Services get addresses on the nodes' network.").when(not(onThisMachine)),
		outage(turnedOff, "LoadBalancer Services lose their addresses."),
		deletesNamespace,
	),
	"metallb.addresses": outage(changed, "A Service whose address leaves the pool gets another, or none.").
		when(shrinksAddressPool),
	"metallb.timeout": harmless,

	"metricsServer.enabled": outage(turnedOff, "Autoscaling and kubectl top stop working."),
	"metricsServer.timeout": harmless,

	"gatewayAPI.enabled": outage(turnedOff, "HTTPRoutes are not served any more.").when(wasTraefik, keepsIngress),
	// The CRDs are never deleted, and the checksum pins what the source holds.
	"gatewayAPI.installCRDs": harmless,
	"gatewayAPI.source":      harmless,
	"gatewayAPI.sha256":      notJudged(changed, "Slipway does not compare the CRDs of two releases."),

	"dnsHosts": all(
		outage(removed, "Pods cannot resolve this name, unless DNS knows it."),
		notJudged(replaced, "Pods are sent to the new address, and Slipway does not know what answers there."),
	),
}.under("cluster")

func shrinksAddressPool(c change) bool {
	before, after := c.before.Cluster.MetalLB.Addresses, c.after.Cluster.MetalLB.Addresses
	// Without a list, the pool is one that Slipway chose.
	return len(before) == 0 || exceeds(before, after)
}
