package advice

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// Tunnel looks at the tunnel section, and at how its routes suit the sections that related names.
func Tunnel(t config.Tunnel, related config.Related) Warnings {
	if !t.On() {
		return nil
	}
	var w Warnings
	// The origin that the ingress answers only with a redirect, if there is one.
	redirecting := ""
	if related.Ingress != nil {
		ingress, _ := config.Resolve("ingress", *related.Ingress)
		if ingress.On() && ingress.Traefik != nil && ingress.Traefik.Redirects() {
			redirecting = "http://ingress." + ingress.Namespace + ":80"
		}
	}
	for _, route := range t.Routes {
		w.route(route, t.NetworkPolicy, redirecting)
	}
	if t.NetworkPolicy.On() && isWide(setOf(t.NetworkPolicy.AllowTo...)) {
		w.addf("tunnel.networkPolicy.allowTo", "lets the connectors reach much of the internet; list only your origins")
	}
	if t.TLSSecret != nil {
		w.certificate("tunnel.tlsSecret.certificate", t.TLSSecret.Certificate, "")
	}
	if related.UpCloud != nil {
		w.requests("tunnel.resources.requests", t.Resources, *related.UpCloud)
	}
	w.shortWait("tunnel.timeout", t.Timeout)
	return w
}

// defaultPorts has the port of each scheme that a route can have.
var defaultPorts = map[string]string{"http": "80", "https": "443", "ssh": "22", "rdp": "3389"}

func (w *Warnings) route(route config.Route, policy config.TunnelNetworkPolicy, redirecting string) {
	const path = "tunnel.routes"
	if hasPrivateSuffix(route.Hostname) {
		w.addf(path, "%s is no public name, so Cloudflare sends no request for it; use one of your zone", route.Hostname)
	}
	address := route.Service
	if service, err := config.ParseServiceAddress(address); err == nil {
		_, port, _ := strings.Cut(address, ":")
		address = "http://" + service.Name + "." + service.Namespace + ":" + port
	}
	origin, err := url.Parse(address)
	if err != nil || origin.Host == "" {
		return
	}
	w.usedByPods(path, address)
	host, port := origin.Hostname(), cmp.Or(origin.Port(), defaultPorts[origin.Scheme])
	service := strings.TrimSuffix(strings.TrimSuffix(host, ".cluster.local"), ".svc")
	name, namespace, _ := strings.Cut(service, ".")
	switch {
	case isClusterService(namespace, name):
		w.addf(path, "%s publishes %s, a part of Kubernetes itself, to the internet; remove the route, "+
			"unless Cloudflare Access guards it", route.Hostname, route.Service)
	case origin.Scheme+"://"+service+":"+port == redirecting:
		w.addf(path, "%s would loop, as the ingress redirects HTTP to HTTPS; remove its service", route.Hostname)
	case isOutsideName(host) && port != "443" && policy.On() && len(policy.AllowTo) == 0:
		w.addf(path, "%s seems to be outside the cluster, where the NetworkPolicy blocks it; "+
			"add its address to tunnel.networkPolicy.allowTo", host)
	}
}

// isOutsideName tells that a host is a name, and is not written as SERVICE or SERVICE.NAMESPACE may be.
func isOutsideName(host string) bool {
	if isServiceName(host) || addressOf(host).IsValid() {
		return false
	}
	dots := strings.Count(host, ".")
	return dots > 1 || dots == 1 && hasPrivateSuffix(host)
}
