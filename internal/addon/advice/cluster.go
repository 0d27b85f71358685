package advice

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// Cluster looks at the cluster section. Its Helm values for Cilium are left to [Cilium].
func Cluster(c config.Cluster) Warnings {
	var w Warnings
	w.networks(c)
	w.labels(c)
	w.metalLB(c)
	w.metricsServer(c)
	for name, address := range c.DNSHosts {
		if address.IsLoopback() {
			w.addf("cluster.dnsHosts", "%s has the address %s, which leads each pod to itself; use one that pods reach",
				name, address)
		}
	}
	if c.Existing != nil {
		w.straySpace("cluster.existing.context", c.Existing.Context)
		w.straySpace("cluster.existing.kubeconfig", c.Existing.Kubeconfig)
	}
	if c.Kind != nil {
		w.kind(c)
	}
	if c.Hosts != nil {
		w.hosts(c)
	}
	if c.Kubeadm != nil {
		w.kubeadm(c)
	}
	return w
}

// clusterNetworks returns the networks of the pods and the Services, by their path.
func clusterNetworks(c config.Cluster) map[string]netip.Prefix {
	return map[string]netip.Prefix{"cluster.podCIDR": c.PodCIDR, "cluster.serviceCIDR": c.ServiceCIDR}
}

func (w *Warnings) networks(c config.Cluster) {
	defaults, _ := config.Resolve("cluster", config.Cluster{Provider: config.ProviderSandbox})
	for path, network := range clusterNetworks(c) {
		if c.Provider == config.ProviderUKS && network != clusterNetworks(defaults)[path] {
			w.addf(path, "has no effect, as UpCloud chooses a managed cluster's networks; remove it")
		}
		if c.Provider == config.ProviderKind || c.Provider.UsesKubeadm() {
			w.ownNetwork(path, network)
		}
	}
}

// insideCluster warns of an address of a machine that pods and nodes would look for inside the cluster.
func (w *Warnings) insideCluster(path string, address netip.Addr, c config.Cluster) {
	for networkPath, network := range clusterNetworks(c) {
		if network.Contains(address) {
			w.addf(path, "%s lies in %s, so the cluster cannot reach it; move that network", address, networkPath)
		}
	}
}

// labels warns of the labels of a pool that Slipway or Kubernetes sets itself.
func (w *Warnings) labels(c config.Cluster) {
	path, pools := "cluster.pools.", c.Pools
	if c.Hosts != nil {
		path, pools = "cluster.hosts.pools.", c.Hosts.Shape()
	} else if c.Provider.OnUpCloud() {
		path = "upcloud.pools."
	}
	for name, pool := range pools {
		at := path + name + ".labels"
		if value, isSet := pool.Labels[config.PoolLabel]; isSet && value != name {
			w.addf(at, "%s always holds the pool's name; choose another key", config.PoolLabel)
		}
		if _, isSet := pool.Labels[config.ControlPlaneKey]; isSet && pool.Role == config.Worker {
			w.addf(at, "%s makes workers pass for control planes; remove it, or set role", config.ControlPlaneKey)
		}
		for _, key := range []string{"kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch"} {
			if _, isSet := pool.Labels[key]; isSet {
				w.addf(at, "%s is set by the kubelet, and scheduling depends on it; remove it", key)
			}
		}
	}
}

func (w *Warnings) metalLB(c config.Cluster) {
	if !c.MetalLB.On() {
		return
	}
	const path = "cluster.metallb.addresses"
	if c.Provider.OnUpCloud() {
		w.addf("cluster.metallb", "competes with UpCloud's cloud controller for LoadBalancer Services, and the internet "+
			"cannot reach its addresses; remove it")
	}
	pool := config.Peers(c.MetalLB.Addresses)
	if pool.Overlaps(special) {
		w.addf(path, "has loopback, link-local or multicast addresses; list free addresses of the nodes' network")
	}
	onlyIPv6 := len(c.MetalLB.Addresses) > 0 && !pool.OverlapsPrefix(config.AllIPv4)
	if onlyIPv6 && c.Provider != config.ProviderExisting {
		w.addf(path, "has no IPv4 address, and this cluster's Services take no other; add some")
	}
	w.chart("cluster.metallb.chart", c.MetalLB.Chart, metalLBValues)
	w.shortWait("cluster.metallb.timeout", c.MetalLB.Timeout)
}

func (w *Warnings) metricsServer(c config.Cluster) {
	settings := c.MetricsServer
	if !settings.On() {
		return
	}
	const insecure = "--kubelet-insecure-tls"
	args, setsArgs := settings.Chart.Values["args"]
	if setsArgs && c.Provider == config.ProviderKind && !strings.Contains(textOf(args), insecure) {
		w.addf("cluster.metricsServer.chart.values.args", "replaces Slipway's list, and kind needs %s; add it", insecure)
	}
	nodes := c.Nodes()
	takesPods := func(node config.Node) bool { return node.Schedulable() }
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, takesPods) && settings.Chart.Values["tolerations"] == nil {
		w.addf("cluster.metricsServer", "cannot run, as every node is tainted; add a worker pool without taints")
	}
	w.chart("cluster.metricsServer.chart", settings.Chart, nil)
	w.shortWait("cluster.metricsServer.timeout", settings.Timeout)
}

// GatewayAPI looks at the source of the CRDs. defaultURL is that of the file which the default checksum belongs to.
func GatewayAPI(settings config.GatewayAPI, defaultURL string) Warnings {
	var w Warnings
	defaults, _ := config.Resolve("", config.GatewayAPI{})
	isOtherRelease := strings.Contains(settings.Source, "//github.com/kubernetes-sigs/") && settings.Source != defaultURL
	if settings.Installs() && isOtherRelease && settings.SHA256 == defaults.SHA256 {
		w.addf("cluster.gatewayAPI.sha256", "is that of another file than source, whose download will be refused; set it too")
	}
	return w
}
