package config

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/slipway-platform/slipway/config/downloads"
)

// Provider says where a cluster comes from.
type Provider string

// The cluster providers.
const (
	ProviderKind     Provider = "kind"
	ProviderSandbox  Provider = "sandbox"
	ProviderExisting Provider = "existing"
	ProviderUpCloud  Provider = "upcloud"
	ProviderHosts    Provider = "hosts"
	ProviderUKS      Provider = "uks"
	ProviderCloud    Provider = "cloud"
)

// OnUpCloud tells whether the provider uses the upcloud and firewall sections.
func (p Provider) OnUpCloud() bool { return p == ProviderUpCloud || p == ProviderUKS }

// UsesKubeadm tells whether Slipway itself installs Kubernetes on servers.
func (p Provider) UsesKubeadm() bool {
	return p == ProviderUpCloud || p == ProviderHosts || p == ProviderCloud
}

// Cluster configures the Kubernetes cluster.
type Cluster struct {
	// Where the cluster comes from. kind runs it in containers. sandbox runs a real control plane with simulated nodes.
	// upcloud creates servers at UpCloud and installs Kubernetes on them. hosts installs it on servers that you already
	// have. uks is UpCloud's managed Kubernetes. existing is a cluster that you already have. cloud installs it on the
	// servers of a cloud that your own Go program supplies.
	Provider Provider `json:"provider" enum:"kind,sandbox,upcloud,hosts,uks,existing,cloud" required:"kind, sandbox, upcloud, hosts, uks or existing"`
	// The cluster's name. By default the project and stack, such as slipway-dev.
	Name string `json:"name" format:"name"`
	// The Kubernetes version, 1.33 to 1.37, in quotes. On servers, a minor alone, such as "1.35", means its newest patch
	// that this release of Slipway knows. The default never changes, so upgrading Slipway does not move a cluster to
	// another minor. The sandbox runs the binaries that it has, whatever the version.
	Version string `json:"version" default:"1.35" format:"version"`
	// The network of the pods. For an existing cluster, set the one that it already uses.
	PodCIDR netip.Prefix `json:"podCIDR" default:"10.244.0.0/16"`
	// The network of the Services. For an existing cluster, set the one that it already uses.
	ServiceCIDR netip.Prefix `json:"serviceCIDR" default:"10.96.0.0/16"`
	// The nodes of the kind, sandbox and cloud providers, by pool name. On kind and sandbox, one control plane is added if
	// no pool has that role.
	Pools map[string]Pool `json:"pools" keys:"name"`
	// The network plugin: cilium, kindnet (on kind only), or none if you install one yourself. By default cilium on kind,
	// upcloud, hosts and cloud, and none elsewhere.
	CNI CNI `json:"cni" enum:"cilium,kindnet,none"`
	// Settings of Cilium.
	Cilium *Cilium `json:"cilium"`
	// MetalLB, which gives LoadBalancer Services an address on the nodes' network.
	MetalLB MetalLB `json:"metallb"`
	// metrics-server, which `kubectl top` and autoscaling need.
	MetricsServer MetricsServer `json:"metricsServer"`
	// The Gateway API.
	GatewayAPI GatewayAPI `json:"gatewayAPI"`
	// Extra DNS entries for pods: an IP address for each host name.
	DNSHosts map[string]netip.Addr `json:"dnsHosts" keys:"hostname"`
	// Settings of the kind provider.
	Kind *Kind `json:"kind"`
	// Settings of the existing provider.
	Existing *Existing `json:"existing"`
	// The servers of the hosts provider.
	Hosts *Hosts `json:"hosts"`
	// Settings of the Kubernetes that Slipway installs, on the upcloud, hosts and cloud providers.
	Kubeadm *Kubeadm `json:"kubeadm"`

	// Rehearsal replaces the cluster with a throwaway sandbox that has the same nodes. `slipway rehearse` sets it.
	Rehearsal bool `json:"-"`

	// poolsAreCopied tells that Pools came from the upcloud section, when these settings were resolved before.
	poolsAreCopied bool `json:"-"`
}

// Existing names a cluster that Slipway neither creates nor deletes.
type Existing struct {
	// The path of a kubeconfig file. KUBECONFIG and ~/.kube/config are never read unless named here.
	Kubeconfig string `json:"kubeconfig"`
	// The text of a kubeconfig, in place of a path.
	KubeconfigData Secret `json:"kubeconfigData"`
	// The context to use. The file's current context is never used, since other tools change it.
	Context string `json:"context" required:"a name from 'kubectl config get-contexts'"`
	// How many of its nodes can run add-ons. The add-ons' default numbers of replicas follow this.
	Nodes int `json:"nodes" default:"2" min:"1" max:"1000"`
}

func (e *Existing) check(r report) {
	switch {
	case e.Kubeconfig == "" && e.KubeconfigData == "":
		r.at("kubeconfig").addf("is required; set it to a file's path, or set the secret kubeconfigData")
	case e.Kubeconfig != "" && e.KubeconfigData != "":
		r.at("kubeconfigData").addf("is set together with kubeconfig; keep one")
	case strings.Contains(e.Kubeconfig, "\n"):
		r.at("kubeconfig").addf("holds a file's text, not its path; set that as the secret kubeconfigData")
	}
}

func (c *Cluster) defaults() {
	c.networkingDefaults()
	switch c.Provider {
	case ProviderKind:
		c.Kind = cmp.Or(c.Kind, &Kind{})
	case ProviderExisting:
		c.Existing = cmp.Or(c.Existing, &Existing{})
	case ProviderHosts:
		c.Hosts = cmp.Or(c.Hosts, &Hosts{})
	default:
	}
	if c.Provider.UsesKubeadm() {
		c.Kubeadm = cmp.Or(c.Kubeadm, &Kubeadm{})
	}
}

func (c *Cluster) check(r report) {
	c.checkNetworks(r)
	if r.at("provider").failed() {
		return
	}
	sections := []struct {
		key     string
		isSet   bool
		applies bool
	}{
		{"kind", c.Kind != nil, c.Provider == ProviderKind},
		{"existing", c.Existing != nil, c.Provider == ProviderExisting},
		{"pools", len(c.Pools) > 0, c.Provider != ProviderExisting && c.Provider != ProviderHosts},
		{"hosts", c.Hosts != nil, c.Provider == ProviderHosts},
		{"kubeadm", c.Kubeadm != nil, c.Provider.UsesKubeadm()},
	}
	for _, section := range sections {
		if section.isSet && !section.applies {
			refuseForProvider(r.at(section.key), c.Provider)
		}
	}
	c.checkNodes(r)
	c.checkNetworking(r)
	if c.Provider == ProviderKind {
		c.checkKind(r)
	}
	if c.Provider.UsesKubeadm() {
		c.checkDownloads(r)
	}
}

// refuseForProvider blames a section that the provider does not use.
func refuseForProvider(section report, provider Provider) {
	section.addf("does not apply to provider %q; remove it or change cluster.provider", provider)
}

// Minor returns the version without its patch number, such as "1.35".
func (c Cluster) Minor() string { return downloads.Minor(c.Version) }
