package config

import (
	"cmp"
	"maps"
	"net/netip"
)

// This file holds the rules between the ingress and what leads to it.
//
// At UpCloud, the load balancer and the ingress each take defaults from the other. The load balancer goes first, and
// notes in followsIngress that it knew the ingress. A Go program may not have told it, and then arranges the ingress's
// Service by itself, so the rules leave that Service alone.

// defaultUpCloud lets the load balancer follow the ingress: it publishes one that is on and has no tunnel, and
// gets a frontend for each TCP port.
func (rel Related) defaultUpCloud(u *UpCloud) {
	if rel.Ingress == nil {
		return
	}
	ingress := withDefaults(*rel.Ingress)
	balancer := &u.LoadBalancer
	balancer.followsIngress = true
	if balancer.Ingress == nil {
		balancer.Ingress = new(ingress.On() && !rel.Tunnel)
	}
	// On a managed cluster, Kubernetes makes the frontends from the ingress's Service.
	if !balancer.ServesIngress() || rel.provider() == ProviderUKS {
		return
	}
	balancer.Frontends = maps.Clone(balancer.Frontends)
	for _, port := range ingress.TCP {
		if port.NodePort != 0 {
			balancer.addFrontend(port)
		}
	}
}

// defaultIngress lets the ingress follow the load balancer: it stays inside the cluster if that does not publish it,
// and otherwise expects the PROXY header from it.
func (rel Related) defaultIngress(i *Ingress) {
	balancer := rel.ingressBalancer()
	if balancer == nil {
		return
	}
	if !balancer.ServesIngress() {
		if balancer.followsIngress {
			// A Service of type LoadBalancer would buy the load balancer that the settings do without.
			i.Service.Type = cmp.Or(i.Service.Type, "ClusterIP")
		}
		return
	}
	if !balancer.SendsProxyHeader() || len(i.ProxyProtocolFrom) > 0 {
		return
	}
	if balancer.followsIngress || rel.needsProxyProtocol(withDefaults(*i)) {
		i.ProxyProtocolFrom = []netip.Prefix{rel.UpCloud.NetworkCIDR}
	}
}

// ingressBalancer returns the load balancer at UpCloud that the ingress must agree with, or nil if there is none.
func (rel Related) ingressBalancer() *LoadBalancer {
	if rel.UpCloud == nil || !rel.provider().OnUpCloud() {
		return nil
	}
	balancer := &rel.UpCloud.LoadBalancer
	if rel.provider() == ProviderUpCloud && balancer.ServesIngress() && rel.NoEntry {
		return nil // It leads to another ingress.
	}
	return balancer
}

// needsProxyProtocol decides for a program that did not tell the load balancer about its ingress. The ingress then
// expects the PROXY header only if the load balancer leads to it, and no other way in would break.
func (rel Related) needsProxyProtocol(i Ingress) bool {
	if i.Controller == Nginx && rel.Tunnel {
		return false
	}
	balancedType := "NodePort"
	if rel.provider() == ProviderUKS {
		balancedType = "LoadBalancer"
	}
	return i.Service.Type == "" || i.Service.Type == balancedType
}

// defaultCluster turns the Gateway API on for Traefik.
func (rel Related) defaultCluster(c *Cluster) {
	if rel.Ingress == nil || c.GatewayAPI.Enabled != nil {
		return
	}
	ingress := withDefaults(*rel.Ingress)
	c.GatewayAPI.Enabled = new(ingress.On() && ingress.Controller == Traefik)
}

// checkIngress checks the ingress's ways in: UpCloud's load balancer, MetalLB and the tunnel.
func (rel Related) checkIngress(root report, i *Ingress) {
	if !i.On() {
		return
	}
	at, provider := root.at("ingress"), rel.provider()
	rel.checkSchedulable(root)
	if balancer := rel.ingressBalancer(); balancer != nil && balancer.followsIngress && provider == ProviderUpCloud {
		checkIngressBehindBalancer(at, i, *balancer)
	}
	needsMetalLB := provider == ProviderKind || provider == ProviderHosts
	if i.Service.Type == "LoadBalancer" && needsMetalLB && !rel.Cluster.MetalLB.On() {
		at.at("service").at("type").addf(
			`"LoadBalancer" would never get an address on %s; remove this key or turn cluster.metallb on`, provider)
	}
	if rel.Tunnel && i.Controller == Nginx && len(i.ProxyProtocolFrom) > 0 {
		at.at("proxyProtocolFrom").addf("nginx would demand the PROXY header from the tunnel too, which sends none; " +
			"remove this key or turn the tunnel off")
	}
}

// checkIngressBehindBalancer checks an ingress on the upcloud provider, whose load balancer leads to node ports.
func checkIngressBehindBalancer(at report, i *Ingress, balancer LoadBalancer) {
	serviceType := i.Service.Type
	if serviceType == "LoadBalancer" || serviceType == "ClusterIP" && balancer.ServesIngress() {
		at.at("service").at("type").addf(
			"%q does not fit the stack's own load balancer, which leads to node ports; remove this key", serviceType)
	}
	for index, port := range entries(i.TCP) {
		if port.NodePort == 0 && balancer.ServesIngress() {
			at.at("tcp").index(index).at("nodePort").addf(
				"is required, for the load balancer to lead to; set one from 30000 to 32767")
		}
	}
}
