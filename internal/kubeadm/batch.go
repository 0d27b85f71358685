package kubeadm

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Batch is what one run of Pulumi's engine may do to the nodes. The engine deletes a server before it creates the
// replacement, and a replacement joins only once every host is ready. So a run cannot wait for one replacement before
// it deletes the next server, and a larger rebuild takes several runs.
type Batch struct {
	// Nodes are replaced in this run, or brought back after an interrupted run. If there are none, one run can do all
	// that is left.
	Nodes []string
	// Later are the nodes whose replacement needs a later run.
	Later []string
	// Held are all the nodes that this run must leave as they are.
	Held []string
	// joins means that one of the Nodes must join the cluster, which it can do only once every host is ready.
	joins bool
}

// NextBatch looks at the cluster, and picks the nodes that are replaced next. It changes nothing.
func (c *Cluster) NextBatch(ctx context.Context, spec protocol.ClusterSpec) (Batch, error) {
	health, err := readHealth(ctx, c.apiOnce)
	if err != nil {
		return Batch{}, fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	planner := newBatchPlanner(spec, health, c.limits.MaxUnavailable)
	dead, err := planner.deadNodes(ctx, c.probe)
	if err != nil {
		return Batch{}, fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	return planner.batchOf(planner.pickNodes(dead)), nil
}

// batchPlanner picks one Batch.
type batchPlanner struct {
	spec           protocol.ClusterSpec
	health         clusterHealth
	maxUnavailable int
	// outdated are the nodes that run on another server than the spec asks for.
	outdated []string
}

func newBatchPlanner(spec protocol.ClusterSpec, health clusterHealth, maxUnavailable int) batchPlanner {
	planner := batchPlanner{spec: spec, health: health, maxUnavailable: maxUnavailable}
	for _, member := range spec.Members {
		node := health.nodes[member.Name]
		if node != nil && serverOf(node) != member.Server {
			planner.outdated = append(planner.outdated, member.Name)
		}
	}
	return planner
}

func (p batchPlanner) isOutdated(name string) bool { return slices.Contains(p.outdated, name) }

func (p batchPlanner) isControlPlane(name string) bool { return isControlPlane(p.health.nodes[name]) }

// deadNodes returns the outdated nodes that do no work at all. For a control plane, its etcd member decides.
func (p batchPlanner) deadNodes(ctx context.Context, probe *controlPlaneProbe) ([]string, error) {
	dead := filter(p.outdated, func(name string) bool {
		return !p.isControlPlane(name) && kube.Unreachable(p.health.nodes[name])
	})
	controlPlanes := filter(p.outdated, p.isControlPlane)
	if len(controlPlanes) == 0 {
		return dead, nil
	}
	members, err := probe.awaitMembers(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range controlPlanes {
		member, isVoter := members.Voters().At(addressOf(p.health.nodes[name]))
		if !isVoter || !member.Healthy() {
			dead = append(dead, name)
		}
	}
	return dead, nil
}

// pickNodes starts with the nodes that are out of service already, because work on them takes nothing away.
func (p batchPlanner) pickNodes(dead []string) []string {
	unavailable, unverified := p.unfinishedNodes()
	if len(dead) > 0 || len(unavailable) > 0 {
		return slices.Concat(dead, unavailable)
	}
	if len(unverified) > 0 {
		return unverified
	}
	return p.nextOutdated()
}

// unfinishedNodes returns the nodes that an earlier run has left out of service, and those that look healthy but
// have not been seen to start a pod. Both must be finished before the next node goes. Otherwise that node would wait
// for them in vain, because the engine may come to them only afterwards.
func (p batchPlanner) unfinishedNodes() (unavailable, unverified []string) {
	for _, node := range p.health.nodes {
		if isControlPlane(node) && kubeletVersion(node) != p.spec.Version {
			// An upgrade has an order of its own.
			return nil, nil
		}
	}
	for _, member := range p.spec.Members {
		name := member.Name
		isMissing := p.health.nodes[name] == nil && p.health.stored.hasNode(name)
		inMaintenance := p.health.inMaintenance(name)
		switch {
		case isMissing, inMaintenance && !p.health.canRunPods(name):
			unavailable = append(unavailable, name)
		case inMaintenance && len(p.outdated) > 0 && !p.isOutdated(name):
			unverified = append(unverified, name)
		}
	}
	return unavailable, unverified
}

// nextOutdated picks one control plane, or else as many workers as the cluster can spare. It picks one worker even if
// the cluster can spare none, so that the disruption budget tells the user why.
func (p batchPlanner) nextOutdated() []string {
	if len(p.outdated) == 0 {
		return nil
	}
	queue := slices.Clone(p.outdated)
	slices.SortStableFunc(queue, func(a, b string) int { return cmp.Compare(p.rank(a), p.rank(b)) })
	controlPlanes := filter(queue, p.isControlPlane)
	if len(controlPlanes) > 0 {
		return controlPlanes[:1]
	}

	size := p.maxUnavailable
	for _, member := range p.spec.Members {
		stays := p.health.nodes[member.Name] != nil && !p.isOutdated(member.Name)
		if stays && member.Role == config.Worker && !p.health.canRunPods(member.Name) {
			size--
		}
	}
	size = max(size, 1)
	return queue[:min(size, len(queue))]
}

// rank puts broken nodes first, then those that were left in maintenance, and then the healthy ones.
func (p batchPlanner) rank(name string) int {
	switch {
	case !p.health.canRunPods(name):
		return 0
	case p.health.inMaintenance(name):
		return 1
	default:
		return 2
	}
}

// batchOf returns the Batch that works on these nodes. It returns the zero Batch if no node has to be held back.
func (p batchPlanner) batchOf(nodes []string) Batch {
	slices.Sort(nodes)
	nodes = slices.Compact(nodes)
	waits := func(name string) bool { return !slices.Contains(nodes, name) }
	held := filter(sortedKeys(p.health.nodes), waits)
	if len(nodes) == 0 || len(held) == 0 {
		return Batch{}
	}
	mustJoin := func(name string) bool { return p.health.nodes[name] == nil || p.isOutdated(name) }
	return Batch{
		Nodes: nodes,
		Later: filter(p.outdated, waits),
		Held:  held,
		joins: slices.ContainsFunc(nodes, mustJoin),
	}
}

// filter returns a new list of the names for which keep is true.
func filter(names []string, keep func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !keep(name) })
}

const needsBatches = "one run of Pulumi cannot do that safely; run `slipway up`, which does it in batches"

// CheckOneRun refuses a replacement of nodes that takes more than one run of the engine.
func (c *Cluster) CheckOneRun(ctx context.Context, before, after protocol.ClusterCheck) error {
	batch, err := c.NextBatch(ctx, after.ClusterSpec)
	if err != nil {
		return err
	}
	if len(batch.Later) > 0 {
		return fmt.Errorf("the replacement of %.300s must wait for that of %.300s, and %s",
			strings.Join(batch.Later, ", "), strings.Join(batch.Nodes, ", "), needsBatches)
	}
	restarted := filter(batch.Held, func(name string) bool {
		oldSettings, newSettings := before.Restarts[name], after.Restarts[name]
		return oldSettings != "" && newSettings != "" && oldSettings != newSettings
	})
	if batch.joins && len(restarted) > 0 {
		return fmt.Errorf("the edit restarts %.300s, which must wait for %.300s, and %s",
			strings.Join(restarted, ", "), strings.Join(batch.Nodes, ", "), needsBatches)
	}
	return nil
}

// CountBatches returns how many batches an edit takes on a cluster whose nodes are all healthy.
func CountBatches(before, after protocol.ClusterCheck) int {
	newServers := map[string]string{}
	for _, member := range after.ClusterSpec.Members {
		newServers[member.Name] = member.Server
	}
	replaced := map[config.Role]int{}
	for _, member := range before.ClusterSpec.Members {
		server, stays := newServers[member.Name]
		if stays && server != member.Server {
			replaced[member.Role]++
		}
	}
	workersPerBatch := max(after.MaxUnavailable, 1)
	workerBatches := (replaced[config.Worker] + workersPerBatch - 1) / workersPerBatch
	return replaced[config.ControlPlane] + workerBatches
}
