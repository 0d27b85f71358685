package config

import (
	"net/netip"
	"reflect"
)

// This file holds the rules between the cluster and its servers.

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
	// A managed cluster has networks of its own.
	if c.Provider == ProviderUpCloud {
		c.checkApartFrom(at, rel.UpCloud.NetworkCIDR)
		c.checkRoomForPods(at, len(nodes))
	}
}

// checkApartFrom checks that the cluster's networks stay clear of the servers' own.
func (c *Cluster) checkApartFrom(at report, servers netip.Prefix) {
	for key, network := range map[string]netip.Prefix{"podCIDR": c.PodCIDR, "serviceCIDR": c.ServiceCIDR} {
		if network.Overlaps(servers) {
			at.at(key).addf("%s overlaps upcloud.networkCIDR %s; move one of them", network, servers)
		}
	}
}

// checkBackup holds backups to the providers whose etcd Slipway runs.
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

// checkDeployable reports the example addresses and the missing credentials with which `up` cannot succeed.
func (rel Related) checkDeployable(root report) {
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
}
