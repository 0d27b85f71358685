package rules

import (
	"cmp"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// Need is a server that the stack's settings name, and whose replies the nodes must get.
type Need struct {
	// Key is the setting that names the server.
	Key      string
	Protocol string
	Port     int
	// Address is the server's. It is unset where only a name is known, which may come to mean any address.
	Address netip.Addr
	// ControlPlanes tells that no worker connects to it.
	ControlPlanes bool
}

// Needs lists the servers outside the cluster that a stack names. Its sections need not be resolved.
func Needs(stack config.Stack) []Need {
	// Each section's own component reports its problems.
	cluster, _ := config.Resolve("cluster", stack.Cluster)
	backup, _ := config.Resolve("backup", stack.Backup)
	charts, _ := config.Resolve("charts", stack.Charts)
	gitOps, _ := config.Resolve("gitops", stack.GitOps)
	certManager, _ := config.Resolve("certManager", stack.CertManager)
	ingress, _ := config.Resolve("ingress", stack.Ingress)
	tunnel, _ := config.Resolve("tunnel", stack.Tunnel)

	n := needs{dnsHosts: cluster.DNSHosts}
	n.ofNodes("charts.mirror", "https://"+charts.Mirror)
	if kubeadm := cluster.Kubeadm; kubeadm != nil {
		n.ofNodes("cluster.kubeadm.downloads.mirror", kubeadm.Downloads.Mirror)
		n.ofControlPlanes("cluster.kubeadm.apiServerArgs", kubeadm.APIServerArgs["oidc-issuer-url"])
		if kubeadm.OIDC != nil {
			n.ofControlPlanes("cluster.kubeadm.oidc.issuerURL", kubeadm.OIDC.IssuerURL)
		}
	}
	if backup.On() && backup.S3 != nil {
		n.ofControlPlanes("backup.s3.endpoint", backup.S3.Endpoint)
	}
	if gitOps.On() {
		n.ofFlux(gitOps)
	}
	if certManager.On() && certManager.ACME != nil {
		n.ofACME(*certManager.ACME)
	}
	if ingress.On() && ingress.Nginx != nil {
		n.ofNodes("ingress.nginx.image", registryOf(charts.Image(ingress.Nginx.Image)))
	}
	if tunnel.On() {
		n.ofNodes("tunnel.image", registryOf(charts.Image(tunnel.Image)))
		n.ofRoutes(tunnel)
	}
	return n.list
}

// needs collects the list.
type needs struct {
	list     []Need
	dnsHosts map[string]netip.Addr
}

// ofNodes adds a URL that each node itself connects to.
func (n *needs) ofNodes(key, address string) {
	if need, ok := needOf(key, address, nil); ok {
		n.list = append(n.list, need)
	}
}

func (n *needs) ofControlPlanes(key, address string) {
	if need, ok := needOf(key, address, nil); ok {
		need.ControlPlanes = true
		n.list = append(n.list, need)
	}
}

// ofPods adds a URL that pods connect to. Unlike the nodes, they know cluster.dnsHosts.
func (n *needs) ofPods(key, address string) {
	if need, ok := needOf(key, address, n.dnsHosts); ok {
		n.list = append(n.list, need)
	}
}

func (n *needs) ofFlux(gitOps config.GitOps) {
	n.ofPods("gitops.url", gitOps.URL)
	// The folder has the URL. Without a token it is that of an SSH server, whose port is taken to be the usual one.
	_, hasOwnLogin := gitOps.Secrets[config.GitSecretName]
	if gitOps.KustomizationPath != "" && gitOps.Token == "" && !hasOwnLogin {
		n.list = append(n.list, Need{Key: "gitops.kustomizationPath", Protocol: "tcp", Port: schemePorts["ssh"]})
	}
}

func (n *needs) ofACME(acme config.ACME) {
	n.ofPods("certManager.acme.server", acme.Server)
	if acme.CloudflareToken == "" {
		return
	}
	// Before it answers a DNS-01 challenge, cert-manager asks the zone's own name servers for the record.
	for _, protocol := range []string{"udp", "tcp"} {
		n.list = append(n.list, Need{Key: "certManager.acme.cloudflareToken", Protocol: protocol, Port: 53})
	}
}

func (n *needs) ofRoutes(tunnel config.Tunnel) {
	isPublic := func(network netip.Prefix) bool { return !network.Addr().IsPrivate() }
	if policy := tunnel.NetworkPolicy; policy.On() && !slices.ContainsFunc(policy.AllowTo, isPublic) {
		return // The NetworkPolicy keeps the connectors from any origin on the internet.
	}
	for _, route := range tunnel.Routes {
		// A name with one dot is that of a Service and its namespace.
		if origin, err := url.Parse(route.Service); err == nil && strings.Count(origin.Hostname(), ".") > 1 {
			n.ofPods("tunnel.routes", route.Service)
		}
	}
}

func registryOf(image string) string {
	registry, _, hasPath := strings.Cut(image, "/")
	if !hasPath {
		return ""
	}
	return "https://" + registry
}

var schemePorts = map[string]int{"ssh": 22, "rdp": 3389}

// needOf returns what a URL needs. That is nothing for HTTP's and HTTPS's own ports, which are always allowed, and for
// a host that is not reached through the public address.
func needOf(key, address string, hosts map[string]netip.Addr) (Need, bool) {
	server, err := url.Parse(address)
	if err != nil {
		return Need{}, false
	}
	port, _ := strconv.Atoi(server.Port())
	port = cmp.Or(port, schemePorts[server.Scheme])
	if port < 1 || port > 65535 || port == 80 || port == 443 {
		return Need{}, false
	}
	host := strings.ToLower(server.Hostname())
	literal, _ := netip.ParseAddr(host)
	ip := cmp.Or(literal, hosts[host])
	isInside := !ip.IsValid() && isPrivateName(host)
	if isInside || ip.IsPrivate() || ip.IsLoopback() {
		return Need{}, false
	}
	return Need{Key: key, Protocol: "tcp", Port: port, Address: ip}, true
}

// isPrivateName tells that no public DNS has a name, as with those of Services.
func isPrivateName(host string) bool {
	labels := strings.Split(strings.TrimSuffix(host, "."), ".")
	return len(labels) == 1 || slices.Contains([]string{"svc", "local", "internal", "lan"}, labels[len(labels)-1])
}

// peers returns the addresses that the server may have.
func (n Need) peers() []string {
	if n.Address.IsValid() {
		return []string{n.Address.String()}
	}
	return []string{config.Anywhere}
}

// Unmet returns the needs that firewall.outboundAllow does not provide for, each once. An entry with the port of a
// server that is known only by name counts as that server's, so that the user can narrow the rule.
func (p Policy) Unmet(needs []Need) []Need {
	var unmet []Need
	seen := map[Need]bool{}
	for _, need := range needs {
		if len(seen) > MaxRules {
			break // No server could have that many rules.
		}
		if !seen[need] && !slices.ContainsFunc(p.Firewall.OutboundAllow, need.isMetBy) {
			unmet = append(unmet, need)
		}
		seen[need] = true
	}
	return unmet
}

func (n Need) isMetBy(destination config.Destination) bool {
	ports, _ := config.ParsePorts(destination.Ports) // Resolved settings hold only valid ranges.
	if destination.Protocol != n.Protocol || !ports.Contains(n.Port) {
		return false
	}
	return !n.Address.IsValid() || config.Peers(destination.To).Contains(n.Address)
}
