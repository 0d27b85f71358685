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

// Batch is what one run of the engine may do to the nodes. The engine deletes a server before it makes the
// successor, and a successor joins only once every host is ready. So a run cannot wait for one successor before it
// deletes the next server, and a larger rebuild takes several runs.
type Batch struct {
	// Nodes are replaced in this run, or brought back after a run that was cut. None means that one run can do the rest.
	Nodes []string
	// Later are the nodes whose replacement needs a later run.
	Later []string
	// Held are all the nodes that this run must leave as they are.
	Held []string
	// joins tells that one of the Nodes must join the cluster, which it can do only once every host is ready.
	joins bool
}

// NextBatch looks at the cluster and picks the nodes that go next. It changes nothing.
func (c *Cluster) NextBatch(ctx context.Context, wanted protocol.ClusterSpec) (Batch, error) {
	now, err := c.takeCensus(ctx, c.quick)
	if err != nil {
		return Batch{}, fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	var outdated []string
	for _, member := range wanted.Members {
		if node := now.nodes[member.Name]; node != nil && node.Annotations[serverKey] != member.Server {
			outdated = append(outdated, member.Name)
		}
	}
	down, err := c.down(ctx, now, outdated)
	if err != nil {
		return Batch{}, fmt.Errorf("%w: %w", ErrUnchecked, err)
	}
	// What is out of service already goes first, since that takes nothing away.
	out, unproven := now.unfinished(wanted, outdated)
	batch := Batch{Nodes: slices.Concat(down, out)}
	if len(batch.Nodes) == 0 {
		batch.Nodes = unproven
	}
	if len(batch.Nodes) == 0 {
		batch.Nodes = now.nextInTurn(outdated, wanted, c.MaxUnavailable)
	}
	slices.Sort(batch.Nodes)
	batch.Nodes = slices.Compact(batch.Nodes)
	batch.joins = slices.ContainsFunc(batch.Nodes, func(name string) bool {
		return now.nodes[name] == nil || slices.Contains(outdated, name)
	})
	waits := func(name string) bool { return !slices.Contains(batch.Nodes, name) }
	batch.Later, batch.Held = keep(outdated, waits), keep(sortedKeys(now.nodes), waits)
	if len(batch.Nodes) == 0 || len(batch.Held) == 0 {
		return Batch{}, nil
	}
	return batch, nil
}

func keep(names []string, wanted func(string) bool) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !wanted(name) })
}

// down picks the nodes that do no work at all. For a control plane, etcd is the judge.
func (c *Cluster) down(ctx context.Context, now census, names []string) ([]string, error) {
	isPlane := func(name string) bool { return isControlPlane(now.nodes[name]) }
	down := keep(names, func(name string) bool { return !isPlane(name) && kube.Lost(now.nodes[name]) })
	planes := keep(names, isPlane)
	if len(planes) == 0 {
		return down, nil
	}
	members, err := c.members(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range planes {
		member, votes := members.Voters().At(now.nodes[name].Annotations[addressKey])
		if !votes || !member.Healthy() {
			down = append(down, name)
		}
	}
	return down, nil
}

// unfinished lists the nodes that an earlier run left out of service. The gate would wait for them in vain, since
// their turn may come only after that of a node that waits.
func (s census) unfinished(wanted protocol.ClusterSpec, outdated []string) (out, unproven []string) {
	for _, node := range s.nodes {
		if isControlPlane(node) && kubeletVersion(node) != wanted.Version {
			return nil, nil // an upgrade has an order of its own
		}
	}
	for _, member := range wanted.Members {
		name := member.Name
		missing := s.nodes[name] == nil && s.roster.wants(name, "")
		switch {
		case missing, s.disturbed(name) && s.trouble(name) != nil:
			out = append(out, name)
		case s.disturbed(name) && len(outdated) > 0 && !slices.Contains(outdated, name):
			// A successor may look well and yet have failed to start a pod, so it must pass before the next node goes.
			unproven = append(unproven, name)
		}
	}
	return out, unproven
}

// nextInTurn picks one control plane, or else as many workers as the cluster can spare. It picks one even if the
// cluster can spare none, so that the gate says why.
func (s census) nextInTurn(outdated []string, wanted protocol.ClusterSpec, maxUnavailable int) []string {
	if len(outdated) == 0 {
		return nil
	}
	// Nodes that are broken, or were left half drained, go before the others.
	urgency := func(name string) int {
		switch {
		case s.trouble(name) != nil:
			return 0
		case s.disturbed(name):
			return 1
		}
		return 2
	}
	outdated = slices.Clone(outdated)
	slices.SortStableFunc(outdated, func(a, b string) int { return cmp.Compare(urgency(a), urgency(b)) })
	planes := keep(outdated, func(name string) bool { return isControlPlane(s.nodes[name]) })
	if len(planes) > 0 {
		return planes[:1]
	}
	room := maxUnavailable
	for _, member := range wanted.Members {
		stays := s.nodes[member.Name] != nil && !slices.Contains(outdated, member.Name)
		if stays && member.Role == config.Worker && s.trouble(member.Name) != nil {
			room--
		}
	}
	return outdated[:min(max(room, 1), len(outdated))]
}

const useCommand = "one run of Pulumi cannot do that safely; run `slipway up`, which does it in batches"

// CheckOneRun refuses a replacement of nodes that takes more than one run of the engine.
func (c *Cluster) CheckOneRun(ctx context.Context, before, after protocol.ClusterCheck) error {
	batch, err := c.NextBatch(ctx, after.ClusterSpec)
	if err != nil {
		return err
	}
	if len(batch.Later) > 0 {
		return fmt.Errorf("the replacement of %.300s must wait for that of %.300s, and %s",
			strings.Join(batch.Later, ", "), strings.Join(batch.Nodes, ", "), useCommand)
	}
	restarted := keep(batch.Held, func(name string) bool {
		was, is := before.Restarts[name], after.Restarts[name]
		return was != "" && is != "" && was != is
	})
	if batch.joins && len(restarted) > 0 {
		return fmt.Errorf("the edit restarts %.300s, which must wait for %.300s, and %s",
			strings.Join(restarted, ", "), strings.Join(batch.Nodes, ", "), useCommand)
	}
	return nil
}

// CountBatches tells how many batches an edit takes on a cluster whose nodes are all well.
func CountBatches(before, after protocol.ClusterCheck) int {
	servers := map[string]string{}
	for _, member := range after.ClusterSpec.Members {
		servers[member.Name] = member.Server
	}
	replaced := map[config.Role]int{}
	for _, member := range before.ClusterSpec.Members {
		if server, stays := servers[member.Name]; stays && server != member.Server {
			replaced[member.Role]++
		}
	}
	size := max(after.MaxUnavailable, 1)
	return replaced[config.ControlPlane] + (replaced[config.Worker]+size-1)/size
}
