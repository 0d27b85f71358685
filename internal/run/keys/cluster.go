package keys

import (
	"slices"

	"github.com/slipway-platform/slipway/config"
)

var (
	rebuildsCluster = data(changed, "The cluster is built anew, and everything in it is lost.").inResources()
	cannotChange    = refusal(changed, "This cannot change. Undo the edit, or make a new stack.").inResources()

	// shapesCluster is for the settings that a cluster is built on.
	shapesCluster = all(
		rebuildsCluster.when(onThisMachine),
		cannotChange.when(withKubeadm),
		notJudged(changed, "The cluster stays as it is, but the add-ons and your manifests get the new value.").
			when(on(config.ProviderExisting, config.ProviderUKS)),
	)

	reachesCluster = notJudged(changed, "Only preview can tell whether this leads to the same cluster.")
)

var clusterKeys = merge(
	table{
		"provider": all(
			cannotChange.when(staysAtUpCloud),
			data(changed, "That is another cluster. What the stack made for the old one is deleted.").inResources(),
		),
		"name":        shapesCluster,
		"podCIDR":     shapesCluster,
		"serviceCIDR": shapesCluster,
		"version": all(
			rebuildsCluster.when(onKind),
			refusal(changed, "A cluster cannot be downgraded, or skip a minor.").
				when(upgradesInPlace, isImpossibleUpgrade).inResources(),
			drainsNodes(changed).when(not(isImpossibleUpgrade)),
			drain(changed, "UpCloud replaces the nodes in turn.").when(onUKS, not(isImpossibleUpgrade)).inResources(),
		),

		"kind": partOf("cluster.provider"),
		"kind.engine": data(changed, "If the cluster runs in the other engine, it is built anew and its data is lost.").
			when(not(to("auto"))),
		"kind.image":     rebuildsCluster,
		"kind.httpPort":  rebuildsCluster,
		"kind.httpsPort": rebuildsCluster,
		"kind.portMappings": all(
			rebuildsCluster,
			exposure(added, "A port opens to this machine's network.").when(mapsPortToNetwork).inResources(),
		),
		"kind.mounts": all(
			rebuildsCluster,
			exposure(added, "Pods can write to files of this machine.").when(mountsWritable),
		),
		"kind.containerdPatches": all(rebuildsCluster, notJudged(changed, "Slipway does not read what a patch does.")),
		"kind.exposeMetrics": all(
			rebuildsCluster,
			exposure(turnedOn, "Any pod can read etcd's metrics without authentication."),
		),

		"existing":                partOf("cluster.provider"),
		"existing.kubeconfig":     reachesCluster,
		"existing.kubeconfigData": reachesCluster,
		"existing.context":        reachesCluster,
		"existing.nodes":          harmless,
	}.under("cluster"),
	entryKeys("cluster.kind.portMappings", "containerPort", "hostPort", "listenAddress", "protocol"),
	entryKeys("cluster.kind.mounts", "hostPath", "containerPath", "readOnly"),
)

func staysAtUpCloud(c change) bool {
	return c.before.Cluster.Provider.OnUpCloud() && c.after.Cluster.Provider.OnUpCloud()
}

func upgradesInPlace(c change) bool { return withKubeadm(c) || onUKS(c) }

func isImpossibleUpgrade(c change) bool {
	running, next, ok := parseVersions(c.oldText(), c.newText())
	return ok && (next.LessThan(running) || next.Minor() > running.Minor()+1)
}

func mapsPortToNetwork(c change) bool {
	mappings := without(c.after.Cluster.Kind.PortMappings, c.before.Cluster.Kind.PortMappings)
	return slices.ContainsFunc(mappings, func(m config.PortMapping) bool { return !m.ListenAddress.IsLoopback() })
}

func mountsWritable(c change) bool {
	mounts := without(c.after.Cluster.Kind.Mounts, c.before.Cluster.Kind.Mounts)
	return slices.ContainsFunc(mounts, func(m config.Mount) bool { return !m.ReadOnly })
}
