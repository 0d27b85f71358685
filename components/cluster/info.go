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

// httpsPort is where clients expect HTTPS.
const httpsPort = 443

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
	// ProxyProtocolFrom is set where a Cloud says that its Entry sends the PROXY protocol. It lists the networks that
	// the load balancer connects from, and is the default of ingress.proxyProtocolFrom.
	ProxyProtocolFrom []netip.Prefix
	// IngressServiceType is set on a Cloud where a LoadBalancer Service would never get an address. It is the default
	// of ingress.service.type.
	IngressServiceType string
	// Related holds the settings that an add-on's own settings are checked against, as they are in a stack file.
	Related config.Related
	// GatewayAPI tells that the Gateway API's CRDs are there.
	GatewayAPI bool
	// Charts says where charts and images come from.
	Charts config.Charts
	// Facts are the substitution variables that describe the cluster.
	Facts map[string]string
	// APIHost, if set, is the value of the fact API_HOST, which is not known until the load balancer exists.
	APIHost pulumi.StringInput
	// Kubeconfig lets add-ons refuse a namespace that is taken, recover an interrupted Helm install, say why one
	// timed out, upgrade CRDs and wait for Flux. They install without it.
	Kubeconfig pulumi.StringInput
	// Simulated tells that no container runs, so pods are Ready and nothing answers.
	Simulated bool

	// apiPort, if set, is the value of the fact API_PORT, which is not known until the hosts' endpoint is.
	apiPort pulumi.IntInput
}

// Variables returns the substitution variables: the cluster's facts, then those of other components, then the user's.
func (i Info) Variables(facts []pulumi.StringMap, own map[string]string) pulumi.StringMap {
	all := pulumi.ToStringMap(i.Facts)
	if i.APIHost != nil {
		all[config.FactPrefix+"API_HOST"] = i.APIHost
	}
	if i.apiPort != nil {
		all[config.FactPrefix+"API_PORT"] = pulumi.Sprintf("%d", i.apiPort)
	}
	for _, more := range facts {
		maps.Copy(all, more)
	}
	for name, value := range own {
		all[name] = pulumi.String(value)
		if config.Redact(value) != value {
			// The stack file gives this secret away, but the state need not.
			all[name] = config.Secret(value).Output()
		}
	}
	return all
}

// Entry is something outside the cluster that forwards to [config.HTTPNodePort] and [config.HTTPSNodePort].
type Entry struct {
	// Address is the IP address or host name that clients connect to.
	Address pulumi.StringInput
	// IsHostname tells that Address is known to be a host name. It is false for an Input that may be either.
	IsHostname bool
	// HTTPSPort is the port that clients use for HTTPS.
	HTTPSPort int
	// OneNode tells that all traffic enters by one node, which must pass it on to pods on the others.
	OneNode bool
}

// Replicas is one for each node that can run a pod, up to limit.
func (i Info) Replicas(limit int) int { return min(cmp.Or(i.Nodes, 2), limit) }

// ChartTarget describes the cluster to the chart installer.
func (i Info) ChartTarget() chart.Target {
	return chart.Target{Kubeconfig: i.Kubeconfig, Version: i.Version, Charts: i.Charts}
}

func newInfo(s *settings) Info {
	cluster := s.cluster
	info := Info{
		Provider:   cluster.Provider,
		Version:    cluster.Minor(),
		PodCIDR:    cluster.PodCIDR,
		GatewayAPI: cluster.GatewayAPI.On(),
		Charts:     s.charts,
		Related:    s.related,
		Simulated:  simulated(cluster),
	}
	for _, node := range cluster.Nodes() {
		if node.Schedulable() {
			info.Nodes++
		}
		takesPods := node.Schedulable(config.ControlPlaneKey) && !isManaged(cluster.Provider)
		if node.Role == config.ControlPlane && takesPods {
			info.ControlPlanes++
		}
	}
	if cluster.Existing != nil {
		info.Nodes = cluster.Existing.Nodes
	}
	if cluster.Kind != nil {
		info.Entry = &Entry{Address: pulumi.String("127.0.0.1"), HTTPSPort: cluster.Kind.HTTPSPort, OneNode: true}
	}
	if cluster.Hosts != nil && !cluster.MetalLB.On() {
		info.Entry = hostsEntry(s)
	}
	if cluster.Hosts != nil && endpointsAreInputs(s) {
		info.APIHost = hostOf(s.addresses.endpoint)
	}
	if s.args.Hosts.Endpoint != nil {
		info.apiPort = portOf(s.addresses.endpoint)
	}
	api := newAPIAddress(s)
	info.Facts = map[string]string{
		config.FactPrefix + "CLUSTER_NAME": cluster.Name,
		config.FactPrefix + "PROVIDER":     string(cluster.Provider),
		config.FactPrefix + "POD_CIDR":     cluster.PodCIDR.String(),
		config.FactPrefix + "SERVICE_CIDR": cluster.ServiceCIDR.String(),
		config.FactPrefix + "API_HOST":     api.host,
		config.FactPrefix + "API_PORT":     strconv.Itoa(api.port),
	}
	return info
}

// hostsEntry assumes that the API's load balancer also leads to the ingress. Without one, clients use the node ports.
func hostsEntry(s *settings) *Entry {
	hosts := s.cluster.Hosts
	entry := &Entry{HTTPSPort: httpsPort, OneNode: true}
	if hosts.Endpoint == "" {
		entry.HTTPSPort = config.HTTPSNodePort
	}
	if endpointsAreInputs(s) {
		entry.Address = hostOf(s.addresses.publicEndpoint)
		return entry
	}
	_, public := hosts.Endpoints()
	host, _ := splitEndpoint(public)
	entry.Address = pulumi.String(host)
	entry.IsHostname = net.ParseIP(host) == nil
	return entry
}

// apiAddress is where nodes reach the API server. Where Slipway installs Cilium, it works without kube-proxy.
type apiAddress struct {
	host string
	port int
}

// unknownAPIHost stands in the facts for an address that comes from another resource. Info.APIHost has the real one.
const unknownAPIHost = "load-balancer.invalid"

func newAPIAddress(s *settings) apiAddress {
	cluster := s.cluster
	switch {
	case cluster.Provider == config.ProviderHosts:
		return hostsAPIAddress(s)
	case cluster.Provider.UsesKubeadm():
		return apiAddress{host: unknownAPIHost, port: config.APIPort}
	case cluster.Provider != config.ProviderKind:
		return apiAddress{host: "kubernetes.default.svc", port: httpsPort}
	case config.CountControlPlanes(cluster.Nodes()) > 1:
		return apiAddress{host: cluster.Name + "-external-load-balancer", port: config.APIPort}
	default:
		return apiAddress{host: cluster.Name + "-control-plane", port: config.APIPort}
	}
}

func hostsAPIAddress(s *settings) apiAddress {
	hosts := s.cluster.Hosts
	endpointIsKnown := hosts.Endpoint != "" && s.args.Hosts.Endpoint == nil
	if endpointsAreInputs(s) && !endpointIsKnown {
		return apiAddress{host: unknownAPIHost, port: config.APIPort}
	}
	endpoint, _ := hosts.Endpoints()
	host, port := splitEndpoint(endpoint)
	return apiAddress{host: host, port: port}
}
