package keys

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/config"
)

var poolKeys = table{
	"pools": changesNodeCount(added, removed),
	"pools.NAME.role": all(
		rebuildsCluster.when(onKind, changesCountOfRole),
		changesRoles,
		drainsNodes(changed),
	),
	"pools.NAME.count":  changesNodeCount(raised|set, lowered|unset),
	"pools.NAME.names":  changesNodeCount(added, removed),
	"pools.NAME.labels": labelsNodes,
	"pools.NAME.taints": evictsByTaint,
}.under("cluster")

// Adding a label and giving it another value are routine. Running pods stay even if a label that they select goes.
var labelsNodes = all(
	notJudged(removed, "Slipway does not know whether pods select this label."),
	outage(added, "LoadBalancer Services stop using these nodes.").when(excludesFromBalancers),
).when(concernsNodes)

func excludesFromBalancers(c change) bool { return c.entry == corev1.LabelNodeExcludeBalancers }

var evictsByTaint = outage(added, "A NoExecute taint evicts at once the pods that do not tolerate it.").
	when(not(onUKS), concernsNodes, addsNoExecuteTaint).inResources()

var changesRoles = all(
	quorum(changed, fewerControlPlanes).when(withKubeadm, lowersControlPlanes).inResources(),
	quorum(changed, evenControlPlanes).when(withKubeadm, raisesControlPlanesToEven),
)

const (
	fewerControlPlanes = "There are fewer control planes."
	evenControlPlanes  = "An even number of control planes survives no more losses than one fewer does."
)

// changesNodeCount declares a key that adds nodes in some directions, and removes them in others.
func changesNodeCount(grows, shrinks direction) declaration {
	return all(
		data(grows|shrinks, "On kind, the cluster is built anew, and everything in it is lost.").
			when(onKind, changesCountOfRole).inResources(),
		data(shrinks, "Servers are deleted, with the data on their root disks.").
			when(on(config.ProviderUpCloud, config.ProviderCloud), removesNodes).inResources(),
		quorum(shrinks, fewerControlPlanes).when(withKubeadm, removesNodes, concernsControlPlane, lowersControlPlanes).
			inResources(),
		quorum(grows, evenControlPlanes).when(withKubeadm, concernsControlPlane, raisesControlPlanesToEven),
		outage(shrinks, "No node is left, so no pod can run.").when(removesNodes, leavesNoNode),
		outage(shrinks, "No worker is left, so all pods must fit on the control planes.").
			when(withKubeadm, removesNodes, removesLastWorker),
		drain(shrinks, "Nodes are removed, so their pods move.").
			when(not(onKind), removesNodes, not(leavesNoNode)).inResources(),
	)
}

// drainsNodes declares a change for which kubeadm's nodes are taken out of service in turn.
func drainsNodes(d direction) declaration {
	return all(
		drain(d, "Nodes are drained in turn, so their pods move.").when(concernsNodes).inResources(),
		outage(d, "No other node can take the pods while these are out of service.").when(stopsEveryRunner).inResources(),
		outage(d, "cluster.kubeadm.maxUnavailable lets all of these workers go at once.").
			when(not(stopsEveryRunner), stopsWholePool).inResources(),
		restartsControlPlanes(d),
	).when(withKubeadm)
}

// restartsControlPlanes declares a change for which each control plane restarts in turn.
func restartsControlPlanes(d direction) declaration {
	return quorum(d, "With fewer than three control planes, the API may be down while one restarts.").
		when(concernsControlPlane, hasFewControlPlanes).inResources()
}

// concerns tells whether a change is to a node's own settings, its pool's or the whole cluster's.
func (c change) concerns(node config.Node) bool {
	isAllOr := func(named, own string) bool { return named == "" || named == own }
	return isAllOr(c.names["pools"], node.Pool()) &&
		isAllOr(c.names["nodes"], node.Name) &&
		isAllOr(c.names["generations"], node.Name)
}

// affected lists the nodes that a change concerns, and that are there before and after it.
func (c change) affected() []config.Node {
	var nodes []config.Node
	for _, node := range c.after.nodes {
		if _, existed := c.before.byName[node.Name]; existed && c.concerns(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

func concernsNodes(c change) bool { return len(c.affected()) > 0 }

func concernsControlPlane(c change) bool {
	return slices.ContainsFunc(slices.Concat(c.before.nodes, c.after.nodes), func(node config.Node) bool {
		return node.Role == config.ControlPlane && c.concerns(node)
	})
}

func removesNodes(c change) bool {
	return slices.ContainsFunc(c.before.nodes, func(node config.Node) bool {
		_, stays := c.after.byName[node.Name]
		return !stays && c.concerns(node)
	})
}

func (s *settings) controlPlanes() int { return config.CountControlPlanes(s.nodes) }
func (s *settings) workers() int       { return len(s.nodes) - s.controlPlanes() }

func leavesNoNode(c change) bool        { return len(c.after.nodes) == 0 }
func removesLastWorker(c change) bool   { return c.before.workers() > 0 && c.after.workers() == 0 }
func lowersControlPlanes(c change) bool { return c.after.controlPlanes() < c.before.controlPlanes() }
func hasFewControlPlanes(c change) bool { return c.after.controlPlanes() < 3 }

func raisesControlPlanesToEven(c change) bool {
	return c.after.controlPlanes() > c.before.controlPlanes() && c.after.controlPlanes()%2 == 0
}

func changesCountOfRole(c change) bool {
	return c.before.controlPlanes() != c.after.controlPlanes() || c.before.workers() != c.after.workers()
}

// stopsEveryRunner tells that the only node which takes ordinary pods goes out of service.
func stopsEveryRunner(c change) bool {
	runners := slices.DeleteFunc(slices.Clone(c.after.nodes), func(node config.Node) bool { return !node.Schedulable() })
	if len(runners) != 1 {
		return false
	}
	return slices.ContainsFunc(c.affected(), func(node config.Node) bool { return node.Name == runners[0].Name })
}

// stopsWholePool tells that several workers, which are all that a pool or the cluster has, may go at once.
func stopsWholePool(c change) bool {
	limit := c.after.Cluster.Kubeadm.MaxUnavailable
	sizes := map[string]int{}
	for _, node := range c.after.nodes {
		sizes[node.Pool()]++
	}
	stopped := map[string]int{}
	total := 0
	for _, node := range c.affected() {
		if node.Role == config.Worker {
			stopped[node.Pool()]++
			total++
		}
	}
	areAll := func(count, size int) bool { return count == size && 1 < count && count <= limit }
	for pool, count := range stopped {
		if areAll(count, sizes[pool]) {
			return true
		}
	}
	return areAll(total, c.after.workers())
}

func addsNoExecuteTaint(c change) bool {
	taints := config.Pool{Taints: c.added}.ParsedTaints()
	return slices.ContainsFunc(taints, func(taint config.Taint) bool { return taint.Effect == "NoExecute" })
}
