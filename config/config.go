// Package config is Slipway's typed stack configuration and the only reader of Pulumi config.
//
// A setting is declared once, as a struct field. Its comment and tags drive decoding, defaults, checks, the JSON
// Schema and the reference page:
//
//	json      the key
//	default   the value when the key is unset
//	enum      the allowed values, matched in any letter case
//	format    the name of a check in formats.go
//	keys      the same, for the keys of a map
//	min, max  the range of a number
//	required  the key must be set; the tag says to what
//
// A struct adds what tags cannot say with a defaults method and a check method.
package config

//go:generate go run -trimpath ../internal/cmd/configdoc/generate ..

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
)

// Namespace is the prefix of every key in a stack file.
const Namespace = "slipway"

// Limits on input. Anything past them is refused before it is processed.
const (
	MaxNodes     = 1000
	MaxFileBytes = 1 << 20
)

// Stack is the whole configuration of one stack.
type Stack struct {
	// The Kubernetes cluster.
	Cluster Cluster `json:"cluster"`
	// The network and servers of the upcloud and uks providers.
	UpCloud *UpCloud `json:"upcloud"`
	// Who may reach them.
	Firewall *Firewall `json:"firewall"`
	// cert-manager, which issues and renews certificates.
	CertManager CertManager `json:"certManager"`
	// The ingress controller, which routes HTTP, TCP and UDP traffic to Services.
	Ingress Ingress `json:"ingress"`
	// A Cloudflare Tunnel, which publishes Services without opening an inbound port.
	Tunnel Tunnel `json:"tunnel"`
	// Flux, which applies what a Git repository holds.
	GitOps GitOps `json:"gitops"`
	// Your own folders of manifests, by name.
	Addons map[string]Addon `json:"addons" keys:"name"`
	// Snapshots of etcd, on the upcloud and hosts providers.
	Backup Backup `json:"backup"`
	// Where charts and images come from in a closed network.
	Charts Charts `json:"charts"`
}

func (s *Stack) defaults() {
	s.upCloudDefaults()
	ingress, _ := Resolve("", s.Ingress) // its problems are reported when its turn comes
	s.Cluster.GatewayAPI.Enabled = cmp.Or(s.Cluster.GatewayAPI.Enabled, new(ingress.On() && ingress.Controller == Traefik))
}

func (s *Stack) check(r report) {
	s.checkUpCloud(r)
	s.checkBackup(r)
	s.checkAddons(r.at("addons"))
	pools := r.at("cluster").at("pools")
	if s.Cluster.Provider.OnUpCloud() {
		pools = r.at("upcloud").at("pools")
	} else if s.Cluster.Provider == ProviderHosts {
		pools = r.at("cluster").at("hosts").at("pools")
	}
	if pools.clean() && (s.Ingress.On() || s.Tunnel.On() || s.GitOps.On()) {
		if nodes := s.Cluster.Nodes(); len(nodes) > 0 && !slices.ContainsFunc(nodes, func(n Node) bool { return n.Schedulable() }) {
			pools.addf("every node is tainted, so the add-ons cannot run; add a worker pool without taints")
		}
	}
	if acme := s.CertManager.ACME; s.CertManager.On() && acme != nil && acme.CloudflareToken == "" && !s.Ingress.On() {
		r.at("certManager").at("acme").addf("needs the ingress for HTTP-01, which is off; turn it on or set cloudflareToken for DNS-01")
	}
	if s.Ingress.On() && s.Ingress.Service.Type == "LoadBalancer" && (s.Cluster.Provider == ProviderKind || s.Cluster.Provider == ProviderHosts) && !s.Cluster.MetalLB.On() {
		r.at("ingress").at("service").at("type").addf(`"LoadBalancer" would never get an address on %s; remove this key or turn cluster.metallb on`, s.Cluster.Provider)
	}
	if s.Tunnel.On() {
		s.checkTunnel(r)
	}
}

func (s *Stack) checkTunnel(r report) {
	if s.Ingress.On() && s.Ingress.Controller == Nginx && len(s.Ingress.ProxyProtocolFrom) > 0 {
		r.at("ingress").at("proxyProtocolFrom").addf(
			"nginx would demand the PROXY header from the tunnel too, which sends none; remove this key or turn the tunnel off")
	}
	if s.Ingress.On() && s.Ingress.Namespace == s.Tunnel.Namespace {
		r.at("tunnel").at("namespace").addf("%q is also the namespace of the ingress; give each add-on its own", s.Tunnel.Namespace)
	}
	for i, route := range entries(s.Tunnel.Routes) {
		if route.Service == "" && !s.Ingress.On() {
			r.at("tunnel").at("routes").index(i).at("service").addf(
				"is not set and the ingress is off; name a Service as namespace/name:port or turn the ingress on")
		}
		open := append([]netip.Prefix{s.Cluster.PodCIDR, s.Cluster.ServiceCIDR}, s.Tunnel.NetworkPolicy.AllowTo...)
		if ip := route.address(); ip.IsValid() && s.Tunnel.NetworkPolicy.On() && !slices.ContainsFunc(open, func(p netip.Prefix) bool { return p.Contains(ip) }) {
			r.at("tunnel").at("routes").index(i).at("service").addf(
				"%s is outside the cluster, where the NetworkPolicy blocks it; add it to tunnel.networkPolicy.allowTo", ip)
		}
	}
}

// Deployable reports what only `up` needs of a valid stack: real addresses and credentials.
func (s *Stack) Deployable() error {
	var problems Problems
	if s.Firewall != nil {
		problems, _ = errors.AsType[Problems](s.Firewall.Placeholders())
	}
	if s.UpCloud != nil {
		placeholders, _ := errors.AsType[Problems](s.UpCloud.Placeholders())
		problems = append(problems, placeholders...)
	}
	if s.Cluster.Provider == ProviderUpCloud && s.UpCloud.ClusterCredentials == nil {
		problems = append(problems, Problem{"upcloud.clusterCredentials", "is required for `up`; make a sub-account for the controllers in the cluster, " +
			"and set its username and, with `pulumi config set --secret --path slipway:upcloud.clusterCredentials.password`, its password"})
	}
	if len(problems) == 0 {
		return nil
	}
	return problems
}

// Resolve returns a copy of one section with its defaults applied, or every problem in it as [Problems].
// Components call it, so settings written in Go are treated like those in a stack file.
func Resolve[T any](path string, section T) (T, error) {
	r := newReport(path)
	complete(r, &section)
	return section, r.err()
}

// isOn reads an optional switch after its default was applied.
func isOn(b *bool) bool { return b != nil && *b }
