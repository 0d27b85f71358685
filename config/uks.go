package config

import "net/netip"

// uksNetworks are the networks that UpCloud's managed Kubernetes uses itself.
var uksNetworks = []string{"172.31.240.0/24", "10.128.0.0/12", "192.168.0.0/16", "10.33.128.0/22", "10.0.0.0/12"}

const notOnUKS = `does not apply to provider "uks", where UpCloud runs the servers; remove it`

// checkManaged refuses the settings that UpCloud's managed Kubernetes has no way to follow.
func (u *UpCloud) checkManaged(r report) {
	for name, pool := range u.Pools {
		pool.checkManaged(r.at("pools").at(name))
	}
	r.refuseKeys(notOnUKS, keysSet{
		"generations":        len(u.Generations) > 0,
		"ipv6":               u.IPv6,
		"publicZone":         u.PublicZone != "",
		"clusterCredentials": u.ClusterCredentials != nil,
	})
	if len(u.LoadBalancer.Frontends) > 0 || u.LoadBalancer.LegacyNetwork {
		r.at("loadBalancer").addf(
			`sets frontends or the legacy network, but on provider "uks" Kubernetes makes the load balancer; use ingress.tcp`)
	}
	if u.LoadBalancer.APIHealthCheck == "tcp" {
		r.at("loadBalancer").at("apiHealthCheck").addf(notOnUKS)
	}
	for _, network := range uksNetworks {
		if u.NetworkCIDR.Overlaps(netip.MustParsePrefix(network)) {
			r.at("networkCIDR").addf(
				"%s overlaps %s, which UpCloud uses for managed clusters; use one such as 172.16.0.0/20", u.NetworkCIDR, network)
		}
	}
}

// checkManaged holds a pool to the limits of a node group, which are tighter than those of a server.
func (p ServerPool) checkManaged(r report) {
	r.refuseKeys(notOnUKS, keysSet{
		"role":     p.Role == ControlPlane,
		"names":    len(p.Names) > 0,
		"disks":    len(p.Disks) > 0,
		"template": p.Template != "",
	})
	if p.CPU > 20 {
		r.at("cpu").addf("%d is more than a managed cluster's nodes can have; use 1 to 20, or a plan", p.CPU)
	}
	if p.Memory != 0 && (p.Memory < 2048 || p.Memory > 131072 || p.Memory%1024 != 0) {
		r.at("memory").addf("%d is not offered for a managed cluster's nodes; use 2048 to 131072 in steps of 1024", p.Memory)
	}
	defaults := withDefaults(ServerPool{Plan: p.Plan})
	changesDisk := p.DiskSize != defaults.DiskSize || p.DiskTier != defaults.DiskTier
	if changesDisk && p.Plan != "" && !p.IsCloudNative() {
		r.at("plan").addf(
			"%q comes with its own disk; remove diskSize and diskTier, or use a CLOUDNATIVE plan, or cpu and memory", p.Plan)
	}
}
