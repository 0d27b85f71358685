package config

import (
	"cmp"
	"maps"
	"net/netip"
	"reflect"
	"slices"
)

// This file holds every rule between sections. A default runs before its section is resolved, and a check after.
// Both Stack and the Resolve methods of Related call them.

// defaultUpCloud lets the load balancer follow the ingress.
func (rel Related) defaultUpCloud(u *UpCloud) {
	if rel.Ingress == nil {
		return
	}
	ingress := withDefaults(*rel.Ingress)
	balancer := &u.LoadBalancer
	balancer.followsIngress = true
	if balancer.Ingress == nil {
		balancer.Ingress = new(ingress.On() && !rel.Tunnel)
	}
	// On a managed cluster, Kubernetes makes the frontends from the ingress's Service.
	if !balancer.ServesIngress() || rel.provider() == ProviderUKS {
		return
	}
	balancer.Frontends = maps.Clone(balancer.Frontends)
	for _, port := range ingress.TCP {
		if port.NodePort != 0 {
			balancer.addFrontend(port)
		}
	}
}

// checkUpCloud holds the pools of rel.UpCloud to what the cluster's provider needs.
func (rel Related) checkUpCloud(root report) {
	at := root.at("upcloud")
	if !at.at("pools").clean() {
		return
	}
	switch rel.provider() {
	case ProviderUKS:
		rel.UpCloud.checkManaged(at)
	case ProviderUpCloud:
		if CountControlPlanes(rel.UpCloud.Nodes()) == 0 {
			at.at("pools").addf("there is no control plane; give a pool role: control-plane and a count of 3")
		}
	default:
	}
}

// defaultCluster turns the Gateway API on for Traefik.
func (rel Related) defaultCluster(c *Cluster) {
	if rel.Ingress == nil || c.GatewayAPI.Enabled != nil {
		return
	}
	ingress := withDefaults(*rel.Ingress)
	c.GatewayAPI.Enabled = new(ingress.On() && ingress.Controller == Traefik)
}

// placeCluster gives the cluster the pools of rel.UpCloud, and checks that it fits on those servers.
func (rel Related) placeCluster(root report, c *Cluster) {
	at := root.at("cluster")
	if rel.UpCloud == nil || at.at("provider").failed() {
		return
	}
	if !c.Provider.OnUpCloud() {
		refuseForProvider(root.at("upcloud"), c.Provider)
		return
	}
	if !root.at("upcloud").at("pools").clean() {
		return
	}
	nodes := rel.UpCloud.Nodes()
	hasOwnPools := len(c.Pools) > 0 && !c.poolsAreCopied
	if hasOwnPools && !reflect.DeepEqual(nodesOf(c.Pools), nodes) {
		at.at("pools").addf("does not apply to provider %q; move them to upcloud.pools", c.Provider)
	}
	// The copy keeps the two sections from sharing lists.
	c.Pools = withDefaults(rel.UpCloud.Shape())
	c.poolsAreCopied = true
	if c.Provider == ProviderUKS {
		return // A managed cluster has networks of its own.
	}
	for key, network := range map[string]netip.Prefix{"podCIDR": c.PodCIDR, "serviceCIDR": c.ServiceCIDR} {
		if network.Overlaps(rel.UpCloud.NetworkCIDR) {
			at.at(key).addf("%s overlaps upcloud.networkCIDR %s; move one of them", network, rel.UpCloud.NetworkCIDR)
		}
	}
	c.checkRoomForPods(at, len(nodes))
}

func (rel Related) checkBackup(root report, b *Backup) {
	if rel.Cluster == nil || !b.On() || root.at("cluster").at("provider").failed() {
		return
	}
	at, provider := root.at("backup"), rel.provider()
	switch {
	case !provider.UsesKubeadm():
		at.addf("does not apply to provider %q, whose etcd is not Slipway's; remove it", provider)
	case b.CreateBucket && provider == ProviderHosts:
		at.at("createBucket").addf("needs the upcloud provider; set backup.s3 instead")
	case b.CreateBucket && provider == ProviderUpCloud && !upCloudRegionPattern.MatchString(b.Region):
		at.at("region").addf(
			"%s is not a region of UpCloud's object storage; use one such as europe-1 or europe-2", show(b.Region))
	}
}

func (rel Related) checkCertManager(root report, c *CertManager) {
	usesHTTP01 := c.On() && c.ACME != nil && c.ACME.CloudflareToken == ""
	if usesHTTP01 && rel.ingressIsOff() {
		root.at("certManager").at("acme").addf(
			"needs the ingress for HTTP-01, which is off; turn it on or set cloudflareToken for DNS-01")
	}
}

// ingressBalancer returns the load balancer at UpCloud that the ingress must agree with, or nil if there is none.
func (rel Related) ingressBalancer() *LoadBalancer {
	if rel.UpCloud == nil || !rel.provider().OnUpCloud() {
		return nil
	}
	balancer := &rel.UpCloud.LoadBalancer
	if rel.provider() == ProviderUpCloud && balancer.ServesIngress() && rel.NoEntry {
		return nil // It leads to another ingress.
	}
	return balancer
}

// defaultIngress lets the ingress follow the load balancer.
func (rel Related) defaultIngress(i *Ingress) {
	balancer := rel.ingressBalancer()
	if balancer == nil {
		return
	}
	if !balancer.ServesIngress() {
		if balancer.followsIngress {
			// A Service of type LoadBalancer would buy the load balancer that the settings do without.
			i.Service.Type = cmp.Or(i.Service.Type, "ClusterIP")
		}
		return
	}
	if !balancer.SendsProxyHeader() || len(i.ProxyProtocolFrom) > 0 {
		return
	}
	if balancer.followsIngress || rel.needsProxyProtocol(withDefaults(*i)) {
		i.ProxyProtocolFrom = []netip.Prefix{rel.UpCloud.NetworkCIDR}
	}
}

// needsProxyProtocol decides for a program that did not tell the load balancer about its ingress. The ingress then
// expects the PROXY header only if the load balancer leads to it, and no other way in would break.
func (rel Related) needsProxyProtocol(i Ingress) bool {
	if i.Controller == Nginx && rel.Tunnel {
		return false
	}
	balancedType := "NodePort"
	if rel.provider() == ProviderUKS {
		balancedType = "LoadBalancer"
	}
	return i.Service.Type == "" || i.Service.Type == balancedType
}

func (rel Related) checkIngress(root report, i *Ingress) {
	if !i.On() {
		return
	}
	at, provider := root.at("ingress"), rel.provider()
	rel.checkSchedulable(root)
	if balancer := rel.ingressBalancer(); balancer != nil && balancer.followsIngress && provider == ProviderUpCloud {
		checkIngressBehindBalancer(at, i, *balancer)
	}
	needsMetalLB := provider == ProviderKind || provider == ProviderHosts
	if i.Service.Type == "LoadBalancer" && needsMetalLB && !rel.Cluster.MetalLB.On() {
		at.at("service").at("type").addf(
			`"LoadBalancer" would never get an address on %s; remove this key or turn cluster.metallb on`, provider)
	}
	if rel.Tunnel && i.Controller == Nginx && len(i.ProxyProtocolFrom) > 0 {
		at.at("proxyProtocolFrom").addf("nginx would demand the PROXY header from the tunnel too, which sends none; " +
			"remove this key or turn the tunnel off")
	}
}

// checkIngressBehindBalancer checks an ingress on the upcloud provider, whose load balancer leads to node ports.
func checkIngressBehindBalancer(at report, i *Ingress, balancer LoadBalancer) {
	serviceType := i.Service.Type
	if serviceType == "LoadBalancer" || serviceType == "ClusterIP" && balancer.ServesIngress() {
		at.at("service").at("type").addf(
			"%q does not fit the stack's own load balancer, which leads to node ports; remove this key", serviceType)
	}
	for index, port := range entries(i.TCP) {
		if port.NodePort == 0 && balancer.ServesIngress() {
			at.at("tcp").index(index).at("nodePort").addf(
				"is required, for the load balancer to lead to; set one from 30000 to 32767")
		}
	}
}

func (rel Related) checkTunnel(root report, t *Tunnel) {
	if !t.On() {
		return
	}
	at := root.at("tunnel")
	rel.checkSchedulable(root)
	if rel.Ingress != nil && rel.Ingress.On() && withDefaults(*rel.Ingress).Namespace == t.Namespace {
		at.at("namespace").addf("%q is also the namespace of the ingress; give each add-on its own", t.Namespace)
	}
	for index, route := range entries(t.Routes) {
		service := at.at("routes").index(index).at("service")
		if route.Service == "" && rel.ingressIsOff() {
			service.addf("is not set and the ingress is off; name a Service as namespace/name:port or turn the ingress on")
		}
		if address := route.address(); address.IsValid() && rel.policyBlocks(t.NetworkPolicy, address) {
			service.addf(
				"%s is outside the cluster, where the NetworkPolicy blocks it; add it to tunnel.networkPolicy.allowTo", address)
		}
	}
}

// policyBlocks tells that the tunnel's pods are known to be unable to connect to an address.
func (rel Related) policyBlocks(policy TunnelNetworkPolicy, address netip.Addr) bool {
	if rel.Cluster == nil || !policy.On() {
		return false
	}
	allowed := append([]netip.Prefix{rel.Cluster.PodCIDR, rel.Cluster.ServiceCIDR}, policy.AllowTo...)
	return !slices.ContainsFunc(allowed, func(network netip.Prefix) bool { return network.Contains(address) })
}

func (rel Related) checkGitOps(root report, g *GitOps) {
	if g.On() {
		rel.checkSchedulable(root)
	}
}

func (rel Related) checkAddons(root report, addons map[string]Addon) {
	for name, addon := range addons {
		if addon.URL != "" && rel.ingressIsOff() {
			root.at("addons").at(name).at("url").addf(
				"is requested through the ingress, which is off; turn it on or remove this key")
		}
	}
}

// checkSchedulable is for the add-ons whose pods tolerate no taint.
func (rel Related) checkSchedulable(root report) {
	if rel.Cluster == nil {
		return
	}
	pools := root.at("cluster").at("pools")
	if rel.provider().OnUpCloud() {
		pools = root.at("upcloud").at("pools")
	} else if rel.provider() == ProviderHosts {
		pools = root.at("cluster").at("hosts").at("pools")
	}
	if !pools.clean() {
		return
	}
	nodes := rel.Cluster.Nodes()
	if len(nodes) > 0 && !slices.ContainsFunc(nodes, func(node Node) bool { return node.Schedulable() }) {
		pools.addf("every node is tainted, so the add-ons cannot run; add a worker pool without taints")
	}
}

// deployable reports the example addresses and the missing credentials with which `up` cannot succeed.
func (rel Related) deployable() error {
	root := newReport("")
	if rel.Firewall != nil {
		withDefaults(*rel.Firewall).checkPlaceholders(root.at("firewall"))
	}
	if rel.UpCloud != nil {
		rel.UpCloud.checkPlaceholders(root.at("upcloud"))
		if rel.provider() == ProviderUpCloud && rel.UpCloud.ClusterCredentials == nil {
			root.at("upcloud").at("clusterCredentials").addf(
				"is required for `up`; make a sub-account for the controllers in the cluster, and set its username and, " +
					"with `pulumi config set --secret --path slipway:upcloud.clusterCredentials.password`, its password")
		}
	}
	return root.err()
}
