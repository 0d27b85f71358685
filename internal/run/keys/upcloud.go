package keys

import (
	"cmp"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

var (
	// replacesGroup is for the settings of a managed cluster's node group.
	replacesGroup = drain(changed, "UpCloud replaces the pool's nodes, so their pods move.").
			when(onUKS, concernsNodes).inResources()
	resizes = all(drainsNodes(changed), replacesGroup)

	losesSpread = protection(changed, "Servers may share a host, and fail together.")
)

func needsNewServers(d direction) declaration {
	return refusal(d, "Servers that exist cannot take this. Raise the pool's generation too.").
		when(onUpCloud, keepsServers).inResources()
}

func replacesServers(d direction) declaration {
	return all(
		data(d, "Servers are replaced, and the data on their root disks is lost.").
			when(onUpCloud, concernsNodes).inResources(),
		drainsNodes(d),
	)
}

var upCloudKeys = merge(table{"upcloud": partOf("cluster.provider")}, table{
	"zone":           cannotChange,
	"publicZone":     cannotChange,
	"prefix":         cannotChange,
	"access":         cannotChange,
	"networkCIDR":    cannotChange,
	"kubernetesPlan": cannotChange.when(onUKS),
	"protect":        losesProtection,

	"ipv6": all(
		exposure(turnedOn, "Servers that have a public address can be reached by IPv6 too.").inResources(),
		outage(turnedOff, "Servers lose their IPv6 addresses.").when(hasPublicNodes),
		drainsNodes(changed).when(hasPublicNodes),
	),
	"dnsServers": outage(removed, "Servers that exist keep the old resolvers, and the firewall drops their replies.").
		when(onUpCloud, hasPublicNodes, blocksOldResolver),
	"sshKeys": all(
		admitsSSHKey,
		refusal(removed, "Nodes that exist would still accept the key. Raise each pool's generation too.").
			when(onUKS, keepsServers, removesSSHKey).inResources(),
	),

	// These apply only to new servers, or to one that runs no pods.
	"template":            harmless,
	"user":                harmless,
	"pools.NAME.template": harmless,
	"bastionPlan":         harmless,

	"natPlan": harmless,

	"clusterCredentials": refusal(unset, "up needs the sub-account."),
	"clusterCredentials.username": notJudged(changed,
		"Slipway does not know whether this account may use the cluster's servers, volumes and load balancers."),
	"clusterCredentials.password": harmless,

	"pools":             changesNodeCount(added, removed),
	"pools.NAME.role":   all(needsNewServers(changed), changesRoles),
	"pools.NAME.count":  changesNodeCount(raised|set, lowered|unset),
	"pools.NAME.names":  changesNodeCount(added, removed),
	"pools.NAME.plan":   all(needsNewServers(unset), resizes),
	"pools.NAME.cpu":    resizes,
	"pools.NAME.memory": resizes,
	"pools.NAME.labels": all(labelsNodes, replacesGroup),
	"pools.NAME.taints": all(evictsByTaint, replacesGroup),
	"pools.NAME.generation": all(
		refusal(lowered, "A generation cannot be lowered.").inResources(),
		replacesServers(raised),
		replacesGroup,
	),
	"generations": all(
		refusal(lowered|removed, "A generation cannot be lowered.").when(keepsNamedServer).inResources(),
		replacesServers(raised|added),
	),

	"pools.NAME.diskSize": all(needsNewServers(lowered), drainsNodes(raised), replacesGroup),
	"pools.NAME.diskTier": replacesGroup,
	"pools.NAME.encrypt": all(
		refusal(changed, "That would replace the extra disks.").when(concernsNodes, hasExtraDisks).inResources(),
		protection(turnedOff, "New disks are not encrypted."),
		replacesGroup,
	),
	"pools.NAME.disks": all(
		needsNewServers(added|removed),
		data(removed, "Disks are deleted, with their data.").when(concernsNodes).inResources(),
	),
	"pools.NAME.disks.NAME.size": refusal(lowered, "A disk can only grow.").when(concernsNodes).inResources(),
	"pools.NAME.disks.NAME.tier": cannotChange.when(concernsNodes),

	"pools.NAME.serverGroup": all(losesSpread.when(loosensSpread), replacesGroup.when(togglesSpread)),
	"serverGroups":           all(losesSpread.when(loosensSpread), replacesGroup.when(togglesSpread)),
}.under("upcloud"))

func hasPublicNodes(c change) bool { return c.after.UpCloud.Access == config.AccessPublic }

func hasExtraDisks(c change) bool { return len(c.before.UpCloud.Pools[c.names["pools"]].Disks) > 0 }

func removesSSHKey(c change) bool { return len(without(sshKeys(c.removed), sshKeys(c.added))) > 0 }

// generation changes whenever a node gets a new server.
func (s *settings) generation(node string) int {
	pool := s.UpCloud.Pools[s.byName[node].Pool()]
	return pool.Generation + cmp.Or(s.UpCloud.Generations[node], 1)
}

// keepsServers tells that a change concerns a server which the edit does not replace.
func keepsServers(c change) bool {
	return slices.ContainsFunc(c.affected(), func(node config.Node) bool {
		return c.before.generation(node.Name) == c.after.generation(node.Name)
	})
}

func keepsNamedServer(c change) bool { return c.entry == config.Bastion || concernsNodes(c) }

func blocksOldResolver(c change) bool {
	var allowed []string
	for _, destination := range c.after.Firewall.OutboundAllow {
		ports, _ := config.ParsePorts(destination.Ports) // The config was checked.
		if destination.Protocol == "udp" && ports.Contains(53) {
			allowed = append(allowed, destination.To...)
		}
	}
	return exceeds(c.removed, allowed)
}

// spreadOf says how firmly a pool's servers are kept on different hosts: 0 is not at all.
func (s *settings) spreadOf(pool string) int {
	group := s.UpCloud.Pools[pool].ServerGroup
	if group == "" {
		return 0
	}
	return slices.Index([]string{"no", "yes", "strict"}, cmp.Or(s.UpCloud.ServerGroups[group], "yes"))
}

// changesSpread tells whether the spread of a pool that a change concerns goes from one value to another in some way.
func (c change) changesSpread(matches func(before, after int) bool) bool {
	group := c.names["serverGroups"]
	return slices.ContainsFunc(c.affected(), func(node config.Node) bool {
		isConcerned := group == "" || c.after.UpCloud.Pools[node.Pool()].ServerGroup == group
		return isConcerned && matches(c.before.spreadOf(node.Pool()), c.after.spreadOf(node.Pool()))
	})
}

func loosensSpread(c change) bool {
	return c.changesSpread(func(before, after int) bool { return after < before })
}

func togglesSpread(c change) bool {
	return c.changesSpread(func(before, after int) bool { return (before == 0) != (after == 0) })
}
