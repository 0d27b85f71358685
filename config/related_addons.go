package config

import (
	"slices"

	"go4.org/netipx"
)

// This file holds what the other add-ons need of the cluster and of the ingress.

// checkCertManager checks that an HTTP-01 challenge has an ingress to pass through.
func (rel Related) checkCertManager(root report, c *CertManager) {
	usesHTTP01 := c.On() && c.ACME != nil && c.ACME.CloudflareToken == ""
	if usesHTTP01 && rel.ingressIsOff() {
		root.at("certManager").at("acme").addf(
			"needs the ingress for HTTP-01, which is off; turn it on or set cloudflareToken for DNS-01")
	}
}

// checkTunnel checks that the tunnel has a namespace of its own, and can reach each route's origin.
func (rel Related) checkTunnel(root report, t *Tunnel) {
	if !t.On() {
		return
	}
	at := root.at("tunnel")
	rel.checkSchedulable(root)
	if rel.Ingress != nil && rel.Ingress.On() && withDefaults(*rel.Ingress).Namespace == t.Namespace {
		at.at("namespace").addf("%q is also the namespace of the ingress; give each add-on its own", t.Namespace)
	}
	reachable := rel.reachableByTunnel(t.NetworkPolicy)
	for index, route := range entries(t.Routes) {
		service := at.at("routes").index(index).at("service")
		if route.Service == "" && rel.ingressIsOff() {
			service.addf("is not set and the ingress is off; name a Service as namespace/name:port or turn the ingress on")
		}
		if address := route.address(); address.IsValid() && !reachable.Contains(address) {
			service.addf(
				"%s is outside the cluster, where the NetworkPolicy blocks it; add it to tunnel.networkPolicy.allowTo", address)
		}
	}
}

// reachableByTunnel returns the addresses that the tunnel's pods may connect to, as far as is known.
func (rel Related) reachableByTunnel(policy TunnelNetworkPolicy) *netipx.IPSet {
	if rel.Cluster == nil || !policy.On() {
		return Peers([]string{Anywhere})
	}
	networks := []string{rel.Cluster.PodCIDR.String(), rel.Cluster.ServiceCIDR.String()}
	for _, network := range policy.AllowTo {
		networks = append(networks, network.String())
	}
	return Peers(networks)
}

// checkGitOps checks that Flux has a node to run on.
func (rel Related) checkGitOps(root report, g *GitOps) {
	if g.On() {
		rel.checkSchedulable(root)
	}
}

// checkAddons checks that each add-on's URL has an ingress to answer it.
func (rel Related) checkAddons(root report, addons map[string]Addon) {
	for name, addon := range addons {
		if addon.URL != "" && rel.ingressIsOff() {
			root.at("addons").at(name).at("url").addf(
				"is requested through the ingress, which is off; turn it on or remove this key")
		}
	}
}

// checkSchedulable is for the add-ons whose pods tolerate no taint.
func (rel Related) checkSchedulable(root report) {
	if rel.Cluster == nil {
		return
	}
	pools := rel.poolsReport(root)
	if !pools.clean() {
		return
	}
	nodes := rel.Cluster.Nodes()
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node Node) bool { return node.Schedulable() }) {
		pools.addf("every node is tainted, so the add-ons cannot run; add a worker pool without taints")
	}
}

// poolsReport returns the report of the key under which the provider's pools are written.
func (rel Related) poolsReport(root report) report {
	switch rel.provider() {
	case ProviderUpCloud, ProviderUKS:
		return root.at("upcloud").at("pools")
	case ProviderHosts:
		return root.at("cluster").at("hosts").at("pools")
	default:
		return root.at("cluster").at("pools")
	}
}
