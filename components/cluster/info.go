package cluster

import (
	"cmp"
	"maps"
	"net"
	"net/netip"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
)

// Info is all that an add-on knows about its cluster. The zero value describes a small cluster in which
// LoadBalancer Services get an address.
type Info struct {
	// Provider is where the cluster comes from. Add-ons may show it, and decide by the other fields.
	Provider config.Provider
	// Version is the Kubernetes minor, such as "1.35".
	Version string
	// Nodes counts the nodes that run pods without tolerations. Zero means unknown, and is taken as two.
	Nodes int
	// ControlPlanes counts the control planes that take pods which tolerate the control-plane taint. Managed
	// clusters hide theirs.
	ControlPlanes int
	// PodCIDR is the network of the pods.
	PodCIDR netip.Prefix
	// Entry is set where traffic comes in by fixed node ports, and not by a LoadBalancer Service.
	Entry *Entry
	// BalancerAnnotations, if set, returns what a LoadBalancer Service with these TCP ports, by name, needs.
	BalancerAnnotations func(ports map[string]int) (map[string]string, error)
	// ProxyProtocolFrom is set where the load balancer in front of the ingress sends the PROXY protocol, version 2.
	// It lists the networks that the load balancer connects from, and is the default of ingress.proxyProtocolFrom.
	ProxyProtocolFrom []netip.Prefix
	// IngressServiceType, if set, is the default of ingress.service.type. It is set where a LoadBalancer Service
	// would buy a load balancer that the settings turned off, or would never get an address.
	IngressServiceType string
	// Related holds the settings that an add-on's own settings are checked against, as they are in a stack file.
	Related config.Related
	// GatewayAPI tells that the Gateway API's CRDs are there.
	GatewayAPI bool
	// Charts says where charts and images come from.
	Charts config.Charts
	// Facts are the substitution variables that describe the cluster.
	Facts map[string]string
	// APIHost, if set, is the value of the fact API_HOST, which is not known until the load balancer is there.
	APIHost pulumi.StringInput
	// Kubeconfig lets add-ons refuse a namespace that is taken, recover an interrupted Helm install, say why one
	// timed out, upgrade CRDs and wait for Flux. They install without it.
	Kubeconfig pulumi.StringInput
	// Simulated tells that no container runs, so pods are Ready and nothing answers.
	Simulated bool
}

// Variables returns the substitution variables: the cluster's facts, then those of other components, then the user's.
func (i Info) Variables(facts []pulumi.StringMap, own map[string]string) pulumi.StringMap {
	all := pulumi.ToStringMap(i.Facts)
	if i.APIHost != nil {
		all[config.FactPrefix+"API_HOST"] = i.APIHost
	}
	for _, more := range facts {
		maps.Copy(all, more)
	}
	maps.Copy(all, pulumi.ToStringMap(own))
	return all
}

// Entry is something outside the cluster that forwards to [config.HTTPNodePort] and [config.HTTPSNodePort].
type Entry struct {
	// Address is the IP address or host name that clients connect to.
	Address pulumi.StringInput
	// IsHostname tells which of the two Address is.
	IsHostname bool
	// HTTPSPort is the port that clients use for HTTPS.
	HTTPSPort int
	// OneNode tells that all traffic enters by one node, which must pass it on to pods on the others.
	OneNode bool
}

// Replicas is one for each node that can run a pod, up to limit.
func (i Info) Replicas(limit int) int { return min(cmp.Or(i.Nodes, 2), limit) }

// ChartTarget is for Slipway's own add-ons.
func (i Info) ChartTarget() chart.Target {
	return chart.Target{Kubeconfig: i.Kubeconfig, Version: i.Version, Charts: i.Charts}
}

func infoFor(s config.Cluster, charts config.Charts) Info {
	info := Info{Provider: s.Provider, Version: s.Minor(), PodCIDR: s.PodCIDR, GatewayAPI: s.GatewayAPI.On(), Charts: charts}
	info.Simulated = simulated(s)
	for _, node := range s.Nodes() {
		if node.Schedulable() {
			info.Nodes++
		}
		if node.Role == config.ControlPlane && node.Schedulable(config.ControlPlaneKey) && s.Provider != config.ProviderUKS {
			info.ControlPlanes++
		}
	}
	if s.Existing != nil {
		info.Nodes = s.Existing.Nodes
	}
	if s.Kind != nil {
		info.Entry = &Entry{Address: pulumi.String("127.0.0.1"), HTTPSPort: s.Kind.HTTPSPort, OneNode: true}
	}
	if s.Hosts != nil && !s.MetalLB.On() {
		info.Entry = hostsEntry(s.Hosts)
	}
	host, port := apiAddress(s)
	info.Facts = map[string]string{
		config.FactPrefix + "CLUSTER_NAME": s.Name,
		config.FactPrefix + "PROVIDER":     string(s.Provider),
		config.FactPrefix + "POD_CIDR":     s.PodCIDR.String(),
		config.FactPrefix + "SERVICE_CIDR": s.ServiceCIDR.String(),
		config.FactPrefix + "API_HOST":     host,
		config.FactPrefix + "API_PORT":     strconv.Itoa(port),
	}
	return info
}

// hostsEntry takes it that the API's load balancer also leads to the ingress. Without one, clients use the node ports.
func hostsEntry(h *config.Hosts) *Entry {
	_, public := h.Endpoints()
	host, _, _ := net.SplitHostPort(public)
	entry := &Entry{Address: pulumi.String(host), IsHostname: net.ParseIP(host) == nil, HTTPSPort: 443, OneNode: true}
	if h.Endpoint == "" {
		entry.HTTPSPort = config.HTTPSNodePort
	}
	return entry
}

// apiAddress is how nodes reach the API server. Where Slipway installs Cilium, it works without kube-proxy.
func apiAddress(s config.Cluster) (host string, port int) {
	switch {
	case s.Provider == config.ProviderHosts:
		private, _ := s.Hosts.Endpoints()
		host, number, _ := net.SplitHostPort(private)
		port, _ = strconv.Atoi(number)
		return host, port
	case s.Provider == config.ProviderUpCloud:
		return "load-balancer.invalid", config.APIPort // see Info.APIHost
	case s.Provider != config.ProviderKind:
		return "kubernetes.default.svc", 443
	case config.CountControlPlanes(s.Nodes()) > 1:
		return s.Name + "-external-load-balancer", config.APIPort
	}
	return s.Name + "-control-plane", config.APIPort
}
