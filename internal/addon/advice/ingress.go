package advice

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
)

// Ingress looks at the ingress section, and at its ways in on the cluster that related names.
func Ingress(i config.Ingress, related config.Related, behindTunnel bool) Warnings {
	if !i.On() {
		return nil
	}
	var w Warnings
	if isWide(setOf(i.ProxyProtocolFrom...)) {
		w.addf("ingress.proxyProtocolFrom", trustsAnyone)
	}
	for protocol, ports := range rawPorts(i) {
		for _, port := range ports {
			if service, _ := config.ParseServiceAddress(port.Service); isClusterService(service.Namespace, service.Name) {
				w.addf("ingress."+protocol, "port %d publishes %s, a part of Kubernetes itself, to whoever reaches "+
					"the ingress, past any allow-list; remove it", port.Port, port.Service)
			}
		}
	}
	if i.Certificate != nil {
		w.certificate("ingress.certificate.certificate", i.Certificate.Certificate, i.Domain)
	}
	if i.Traefik != nil {
		w.traefik(i.Traefik.Chart)
	}
	if i.Nginx != nil {
		w.nginx(i, behindTunnel)
	}
	if related.Cluster != nil && related.Cluster.Kind != nil {
		w.ingressOnKind(i, *related.Cluster)
	}
	if related.UpCloud != nil {
		w.requests("ingress.resources.requests", i.Resources, *related.UpCloud)
	}
	w.shortWait("ingress.timeout", i.Timeout)
	return w
}

// The range of node ports.
const (
	firstNodePort = 30000
	lastNodePort  = 32767
)

// nodePort is a port of every node. Its protocol is tcp or udp.
type nodePort struct {
	number   int
	protocol string
}

// rawPorts returns the ports of each protocol, by its key.
func rawPorts(i config.Ingress) map[string][]config.RawPort {
	return map[string][]config.RawPort{"tcp": i.TCP, "udp": i.UDP}
}

func isClusterService(namespace, name string) bool {
	return namespace == "kube-system" || namespace == "default" && name == "kubernetes"
}

// certificate warns of a certificate that has expired, or that is for no name in the domain. That may be empty.
func (w *Warnings) certificate(path, text, domain string) {
	block, _ := pem.Decode([]byte(text))
	if block == nil {
		return
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return
	}
	if today, _ := downloads.Today(); certificate.NotAfter.Before(today) {
		w.addf(path, "expired on %s; set a new one", certificate.NotAfter.Format(time.DateOnly))
	}
	isPublicDomain := domain != "" && !hasPrivateSuffix(domain) && !config.Secret(domain).Sealed()
	isInDomain := func(name string) bool { return strings.HasSuffix("."+name, "."+domain) }
	if isPublicDomain && !slices.ContainsFunc(certificate.DNSNames, isInDomain) {
		w.addf(path, "is for no name in %s, so browsers refuse it; set one for *.%[1]s", domain)
	}
}

func (w *Warnings) traefik(overrides config.Chart) {
	rules := traefikValues
	enabled, _ := valueAt(overrides.Values, "ingressRoute.dashboard.enabled")
	if _, isGuarded := valueAt(overrides.Values, "ingressRoute.dashboard.middlewares"); isOn(enabled) && !isGuarded {
		rules = append(slices.Clone(rules), warn(lists("web", "websecure"),
			"publishes the dashboard without a login; add middlewares", "ingressRoute.dashboard.entryPoints"))
	}
	w.chart("ingress.traefik.chart", overrides, rules)
}

func (w *Warnings) nginx(i config.Ingress, behindTunnel bool) {
	entries := i.Nginx.Config
	rules := slices.Clone(nginxEntries)
	if len(i.ProxyProtocolFrom) > 0 {
		rules = append(rules, warn(isOff, "makes nginx fail on the PROXY header that it is sent; remove it",
			"use-proxy-protocol"))
	} else {
		rules = append(rules, warn(isOn, "makes nginx refuse whoever sends no PROXY header; use ingress.proxyProtocolFrom",
			"use-proxy-protocol"))
	}
	if len(i.ProxyProtocolFrom) == 0 && !behindTunnel && entries["proxy-real-ip-cidr"] == "" {
		rules = append(rules, warn(isOn, "lets any client claim any address; list your proxies in proxy-real-ip-cidr",
			"use-forwarded-headers", "enable-real-ip"))
	}
	w.apply("ingress.nginx.config", rules, func(name string) (string, bool) {
		value, isSet := entries[name]
		return value, isSet
	})
}

// ingressOnKind warns of what keeps this machine's ports from leading to the ingress.
func (w *Warnings) ingressOnKind(i config.Ingress, c config.Cluster) {
	isMapped := map[nodePort]bool{}
	for _, mapping := range c.Kind.PortMappings {
		isMapped[nodePort{mapping.ContainerPort, strings.ToLower(mapping.Protocol)}] = true
	}
	for protocol, ports := range rawPorts(i) {
		for _, port := range ports {
			if port.NodePort != 0 && !isMapped[nodePort{port.NodePort, protocol}] {
				w.addf("ingress."+protocol, "no port of this machine leads to node port %d; add it to "+
					"cluster.kind.portMappings, with protocol %s", port.NodePort, strings.ToUpper(protocol))
			}
		}
	}
	hasWorkers := slices.ContainsFunc(c.Nodes(), func(node config.Node) bool { return node.Role == config.Worker })
	if hasWorkers && i.Service.ExternalTrafficPolicy == "Local" {
		w.addf("ingress.service.externalTrafficPolicy", "Local drops all traffic, which on kind enters through a "+
			"control plane that runs no ingress pod; remove it")
	}
	if i.Controller == config.Nginx && len(i.ProxyProtocolFrom) > 0 {
		w.addf("ingress.proxyProtocolFrom", "makes nginx demand a PROXY header, which nothing sends on kind; remove it")
	}
}
