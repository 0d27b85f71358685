package advice

import (
	"slices"

	"github.com/slipway-platform/slipway/config"
)

// This file looks at UpCloud's load balancer, and at what it leads to.

const frontendsPath = "upcloud.loadBalancer.frontends."

func (w *Warnings) frontends(u config.UpCloud) {
	isEmptyPool := map[string]bool{}
	for name, pool := range u.Pools {
		isEmptyPool[name] = pool.Shape().Size() == 0
	}
	hasNodes := func(target string) bool { return !isEmptyPool[target] }
	for name, frontend := range u.LoadBalancer.Frontends {
		path := frontendsPath + name
		if len(frontend.To) > 0 && !slices.ContainsFunc(frontend.To, hasNodes) {
			w.addf(path+".to", "has no node, so the frontend leads nowhere; name a pool that has some")
		}
		service, isGuarded := guardedPorts[frontend.TargetPort]
		if isGuarded && frontend.IsPublic() {
			w.addf(path+".targetPort", "%d opens %s to anyone; set public: false and internal: true",
				frontend.TargetPort, service)
		}
		if isGuarded && frontend.ProxyProtocol {
			w.addf(path+".proxyProtocol", "sends a header that %s does not understand; remove it", service)
		}
	}
}

// WaysIn looks at how traffic reaches the ingress at UpCloud. It needs the cluster's provider and UpCloud, and uses
// the other fields if they are set.
func WaysIn(related config.Related) Warnings {
	if related.Ingress == nil {
		return nil
	}
	var w Warnings
	u := *related.UpCloud
	ingress, _ := related.ResolveIngress(*related.Ingress) // The ingress reports its own problems.
	if !ingress.On() {
		if u.LoadBalancer.ServesIngress() {
			w.addf("upcloud.loadBalancer.ingress", "is on, but the ingress is off, so ports 80 and 443 lead nowhere; "+
				"remove it, unless an ingress of your own takes node ports %d and %d", config.HTTPNodePort, config.HTTPSNodePort)
		}
		return w
	}
	if related.Cluster.Provider == config.ProviderUKS {
		if len(ingress.UDP) > 0 && ingress.Service.Type != "NodePort" {
			w.addf("ingress.udp", "UpCloud's load balancer carries only TCP, so nothing leads to these ports; remove them")
		}
	} else {
		w.unpublishedPorts(ingress, u, related.Firewall)
	}
	w.proxyHeader(ingress, u)
	return w
}

// proxyHeader warns where the load balancer and the ingress disagree on the PROXY header.
func (w *Warnings) proxyHeader(ingress config.Ingress, u config.UpCloud) {
	expects := setOf(ingress.ProxyProtocolFrom...).OverlapsPrefix(u.NetworkCIDR)
	// Traefik also takes connections without the header, and nginx does not.
	demands := ingress.Controller == config.Nginx && len(ingress.ProxyProtocolFrom) > 0
	for name, frontend := range u.AllFrontends() {
		if frontend.TargetPort != config.HTTPNodePort && frontend.TargetPort != config.HTTPSNodePort {
			continue
		}
		path := "ingress.proxyProtocolFrom"
		if _, isConfigured := u.LoadBalancer.Frontends[name]; isConfigured {
			path = frontendsPath + name + ".proxyProtocol"
		}
		if frontend.ProxyProtocol && !expects {
			w.addf(path, "the load balancer sends the PROXY header from %s, and the ingress does not expect it from there, "+
				"so requests fail; add that network to ingress.proxyProtocolFrom", u.NetworkCIDR)
		}
		if !frontend.ProxyProtocol && demands {
			w.addf(path, "nginx demands the PROXY header, which the load balancer does not send, so requests fail; "+
				"turn its proxyProtocol on")
		}
	}
}

// unpublishedPorts warns of the ingress's TCP and UDP ports that nothing outside the cluster leads to.
func (w *Warnings) unpublishedPorts(ingress config.Ingress, u config.UpCloud, firewall *config.Firewall) {
	isOpen := openNodePorts(u, firewall)
	isLinked := isLinked(u)
	isPublished := func(protocol string, port config.RawPort) bool {
		return port.NodePort != 0 && (isLinked || isOpen[nodePort{port.NodePort, protocol}])
	}
	for _, port := range ingress.UDP {
		if !isPublished("udp", port) {
			w.addf("ingress.udp", "nothing leads to port %d, as the load balancer carries only TCP; "+
				"with access: public, give it a nodePort and open that in firewall.ports", port.Port)
		}
	}
	for _, port := range ingress.TCP {
		if !isPublished("tcp", port) && !u.LoadBalancer.ServesIngress() {
			w.addf("ingress.tcp", "nothing leads to port %d, as the load balancer does not publish the ingress; "+
				"set upcloud.loadBalancer.ingress: true", port.Port)
		}
	}
}

// openNodePorts returns the node ports that a frontend or an opening of the firewall leads to.
func openNodePorts(u config.UpCloud, firewall *config.Firewall) map[nodePort]bool {
	isOpen := map[nodePort]bool{}
	for _, frontend := range u.AllFrontends() {
		isOpen[nodePort{frontend.TargetPort, "tcp"}] = true
	}
	if firewall == nil {
		return isOpen
	}
	resolved, _ := config.Resolve("firewall", *firewall)
	// No server can have more rules, and the firewall refuses that.
	const mostOpenings = 1000
	for _, opening := range resolved.Ports[:min(len(resolved.Ports), mostOpenings)] {
		ports, _ := config.ParsePorts(opening.Ports)
		for port := max(ports.First, firstNodePort); port <= min(ports.Last, lastNodePort); port++ {
			isOpen[nodePort{port, opening.Protocol}] = true
		}
	}
	return isOpen
}
