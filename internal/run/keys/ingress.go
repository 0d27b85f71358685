package keys

import (
	"crypto/x509"
	"encoding/pem"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// The types of a Service.
const (
	clusterIP    = "ClusterIP"
	nodePort     = "NodePort"
	loadBalancer = "LoadBalancer"
)

const dropsClassMessage = "An IngressClass goes, and the Ingresses that name it are not served any more."

func passesPorts(list rawPorts) declaration {
	return all(
		exposure(added, "A port opens, and leads to this Service.").when(isPublished, opensPort(list)).inResources(),
		exposure(added, "A port that is open leads to another Service.").when(isPublished, retargetsPort(list)),
		outage(removed, "Clients of a port lose the Service behind it.").when(closesPort(list)),
	)
}

var ingressKeys = merge(
	table{
		"enabled": all(
			exposure(turnedOn, "The Ingresses and routes in the cluster are served.").when(isPublished).inResources(),
			outage(turnedOff, "No Ingress or route is served any more."),
			deletesNamespace,
		),
		"controller": all(
			outage(changed, dropsClassMessage).when(dropsClass),
			outage(changed, "The new controller ignores the old one's annotations and custom resources.").
				when(not(dropsClass), not(followsNginxAnnotations)),
			notJudged(changed, "Traefik does not follow the entries of ingress.nginx.config.").when(hadNginxConfig),
		),
		"namespace": all(
			data(changed, "The old namespace is deleted, with everything in it.").inResources(),
			outage(changed, "The ingress is installed anew, its address may change, and routes lose their Gateway."),
		),
		"className": outage(changed, dropsClassMessage).when(keepsController, dropsClass),
		"defaultClass": all(
			exposure(turnedOn, "Ingresses that name no class are served."),
			outage(turnedOff, "Ingresses that name no class may not be served."),
		),
		"domain": outage(changed,
			"The default certificate and ${SLIPWAY_DOMAIN} leave the old domain, so apps under it stop working."),
		"replicas": losesRedundancy,
		"timeout":  harmless,

		"certificate": all(
			outage(set, "The certificate does not cover the whole domain.").when(coversFewerNames),
			outage(unset, "The default certificate comes from a CA that clients do not trust.").
				when(not(hasTrustedWildcard)),
		),
		"certificate.certificate": outage(changed, "The certificate lacks a name that the old one has.").
			when(coversFewerNames),
		"certificate.key": harmless,

		"service.type": all(
			exposure(changed, "The ingress can be reached from further outside.").when(widensService).inResources(),
			outage(changed, "The ingress loses the address at which clients reach it.").when(not(widensService)),
		).when(not(followsBalancer)),
		"service.externalTrafficPolicy": all(
			exposure(changed, "Clients seem to come from the nodes, so rules about their addresses do not hold.").
				when(hidesClients),
			outage(changed, "Traffic stops when the node that it enters at has no pod of the ingress.").
				when(to("Local")),
		).when(isPublished),
		"service.annotations": notJudged(changed, "Slipway does not know what reads this annotation."),

		"tcp": passesPorts(func(s *settings) []config.RawPort { return s.Ingress.TCP }),
		"udp": passesPorts(func(s *settings) []config.RawPort { return s.Ingress.UDP }),
		"proxyProtocolFrom": all(
			outage(removed, "The ingress does not trust the PROXY header that a load balancer still sends.").
				when(distrustsBalancer),
			outage(set, "nginx refuses every client that sends no PROXY header.").when(demandsProxyHeader),
			exposure(added, "Clients on the internet can claim to have any address.").when(trustsPublicAddresses),
		),

		"traefik": partOf("ingress.controller"),
		"traefik.redirectHTTPS": all(
			exposure(turnedOff, "Apps also answer without encryption."),
			outage(turnedOn, "A route of the tunnel with an http:// origin loops.").when(hasTunnelWithToken),
		),
		"traefik.nginxAnnotations": all(
			exposure(turnedOn, "Ingresses of the class nginx are served."),
			outage(turnedOff, dropsClassMessage).when(dropsClass),
		),
		"nginx":        partOf("ingress.controller"),
		"nginx.image":  runsImage,
		"nginx.config": notJudged(changed, "Slipway does not know what this entry does."),
	}.under("ingress"),
	resourceKeys.under("ingress"),
	entryKeys("ingress.tcp", "port", "service", "nodePort"),
	entryKeys("ingress.udp", "port", "service", "nodePort"),
)

func keepsIngress(c change) bool    { return c.before.Ingress.On() && c.after.Ingress.On() }
func keepsController(c change) bool { return c.before.Ingress.Controller == c.after.Ingress.Controller }
func wasTraefik(c change) bool      { return c.before.Ingress.Controller == config.Traefik }
func isPublished(c change) bool     { return c.after.Ingress.Service.Type != clusterIP }

func hasTunnelWithToken(c change) bool { return c.after.Tunnel.On() && c.after.Tunnel.Token != "" }

func hadNginxConfig(c change) bool {
	return c.before.Ingress.Nginx != nil && len(c.before.Ingress.Nginx.Config) > 0
}

func followsNginxAnnotations(c change) bool { return c.after.servesNginxClass() }

func (s *settings) servesNginxClass() bool {
	return s.Ingress.Traefik != nil && s.Ingress.Traefik.NginxAnnotations
}

func (s *settings) ingressClasses() []string {
	if s.servesNginxClass() {
		return []string{s.Ingress.ClassName, string(config.Nginx)}
	}
	return []string{s.Ingress.ClassName}
}

func dropsClass(c change) bool {
	return len(without(c.before.ingressClasses(), c.after.ingressClasses())) > 0
}

func widensService(c change) bool {
	reach := []string{clusterIP, nodePort, loadBalancer}
	before, after := slices.Index(reach, c.oldText()), slices.Index(reach, c.newText())
	return before >= 0 && after > before
}

// followsBalancer tells that the edit of upcloud.loadBalancer.ingress already says what happens.
func followsBalancer(c change) bool {
	return onUpCloud(c) && c.before.UpCloud.LoadBalancer.ServesIngress() != c.after.UpCloud.LoadBalancer.ServesIngress()
}

func hidesClients(c change) bool {
	return to("Cluster")(c) && len(c.after.Ingress.ProxyProtocolFrom) == 0
}

func proxies(s *settings) []string { return networkTexts(s.Ingress.ProxyProtocolFrom) }

func distrustsBalancer(c change) bool {
	if c.after.UpCloud == nil {
		return loses(proxies)(c)
	}
	balancer := c.after.UpCloud.LoadBalancer
	network := []string{c.after.UpCloud.NetworkCIDR.String()}
	return balancer.ServesIngress() && balancer.SendsProxyHeader() && exceeds(network, proxies(c.after))
}

func demandsProxyHeader(c change) bool {
	followsOwnBalancer := c.after.UpCloud != nil && c.after.UpCloud.LoadBalancer.SendsProxyHeader()
	return c.after.Ingress.Controller == config.Nginx && !followsOwnBalancer
}

func trustsPublicAddresses(c change) bool {
	// A few public addresses are those of a load balancer.
	const narrowestWide = 16
	networks := without(c.after.Ingress.ProxyProtocolFrom, c.before.Ingress.ProxyProtocolFrom)
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool {
		return !network.Addr().IsPrivate() && network.Bits() < narrowestWide
	})
}

// rawPorts returns a config's TCP or UDP ports.
type rawPorts func(*settings) []config.RawPort

func byPort(list []config.RawPort) map[int]config.RawPort {
	ports := map[int]config.RawPort{}
	for _, raw := range list {
		ports[raw.Port] = raw
	}
	return ports
}

func opensPort(list rawPorts) condition {
	return func(c change) bool {
		before := byPort(list(c.before))
		return slices.ContainsFunc(list(c.after), func(raw config.RawPort) bool { return before[raw.Port].Port == 0 })
	}
}

func retargetsPort(list rawPorts) condition {
	return func(c change) bool {
		before := byPort(list(c.before))
		return slices.ContainsFunc(list(c.after), func(raw config.RawPort) bool {
			old, existed := before[raw.Port]
			return existed && old.Service != raw.Service
		})
	}
}

func closesPort(list rawPorts) condition {
	return func(c change) bool {
		after := byPort(list(c.after))
		return slices.ContainsFunc(list(c.before), func(old config.RawPort) bool {
			// The stack's own load balancer follows a node port.
			movesNodePort := old.NodePort != 0 && after[old.Port].NodePort != old.NodePort && !onUpCloud(c)
			return after[old.Port].Service != old.Service || movesNodePort
		})
	}
}

func hasTrustedWildcard(c change) bool {
	certificates := c.after.CertManager
	if !certificates.On() || certificates.ACME == nil || certificates.ACME.CloudflareToken == "" {
		return false
	}
	return certificates.DefaultIssuer == config.IssuerLetsEncrypt || certificates.DefaultIssuer == config.IssuerACME
}

// certifiedNames lists the names in the default certificate, or none if that cannot be read yet.
func (s *settings) certifiedNames() []string {
	if s.Ingress.Certificate == nil {
		return []string{"*." + s.Ingress.Domain}
	}
	block, _ := pem.Decode([]byte(s.Ingress.Certificate.Certificate))
	if block == nil {
		return nil
	}
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil
	}
	return certificate.DNSNames
}

func coversFewerNames(c change) bool {
	names := c.after.certifiedNames()
	return slices.ContainsFunc(without(c.before.certifiedNames(), names), func(name string) bool {
		_, parent, _ := strings.Cut(name, ".")
		return !slices.Contains(names, "*."+parent)
	})
}
