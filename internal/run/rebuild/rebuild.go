// Package rebuild splits the replacement of nodes into runs of the engine. The cluster picks each batch, and this
// package finds the resources that the engine must leave alone meanwhile.
package rebuild

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/wait"
)

// Run is one run of the engine. If it has no nodes, an ordinary run can do all that is left.
type Run struct {
	// Nodes have their turn in this run, and Later counts those that are replaced after it.
	Nodes []string
	Later int
	// Excluded are the URNs that the engine must neither update nor delete.
	Excluded []string
}

// HasCluster tells whether the state holds a cluster that kubeadm has built.
func HasCluster(state []apitype.ResourceV3) bool {
	return slices.ContainsFunc(state, func(r apitype.ResourceV3) bool { return r.Type == protocol.BootstrapType })
}

// Next finds the next run that takes the state towards the planned resources. It changes nothing.
func Next(ctx context.Context, state []apitype.ResourceV3, planned []plan.Resource) (Run, error) {
	byURN := map[resource.URN]plan.Resource{}
	for _, r := range planned {
		byURN[resource.URN(r.URN)] = r
	}
	var run Run
	// A program may hold several clusters, and they take their turns side by side.
	for _, r := range state {
		next, stays := byURN[r.URN]
		if r.Type != protocol.ClusterCheckType || !stays {
			continue
		}
		deployed, err := engine.Inputs[protocol.ClusterCheck](r)
		if err != nil {
			return Run{}, err
		}
		all, err := serversOf(deployed.Identity, state, byURN)
		if err != nil {
			return Run{}, err
		}
		batch, err := nextBatch(ctx, all, deployed, plan.Inputs[protocol.ClusterCheck](next))
		if err != nil {
			return Run{}, err
		}
		run.Nodes = append(run.Nodes, batch.Nodes...)
		run.Later += len(batch.Later)
		run.Excluded = append(run.Excluded, all.held(batch)...)
	}
	if len(run.Nodes) > 0 {
		run.Excluded = append(run.Excluded, deletions(state, byURN)...)
	}
	return run, nil
}

func nextBatch(ctx context.Context, all servers, deployed, next protocol.ClusterCheck) (kubeadm.Batch, error) {
	reach := deployed.Connection
	reach.MaxUnavailable = next.MaxUnavailable
	cluster, err := kubeadm.Open(reach, kubeadm.Env{})
	if err != nil {
		return kubeadm.Batch{}, err
	}
	defer cluster.Close()
	replaced := all.names(func(s *server) bool { return !s.isBastion && s.isReplaced() })
	if len(replaced) == 0 {
		batch, err := cluster.NextBatch(ctx, next.ClusterSpec)
		if err != nil || all.bastionIsReplaced() {
			return kubeadm.Batch{}, nil //nolint:nilerr // The run says what is wrong with the cluster.
		}
		return batch, nil
	}
	// The run would refuse too, but only after it has stored the new generations, which can never be lowered.
	if !reflect.DeepEqual(deployed.ClusterSpec, next.ClusterSpec) {
		if err := cluster.Check(ctx, next.ClusterSpec); err != nil && !errors.Is(err, kubeadm.ErrUnchecked) {
			return kubeadm.Batch{}, err
		}
	}
	// Nodes leave through the bastion, so it comes first.
	if all.bastionIsReplaced() {
		return kubeadm.Batch{
			Nodes: all.names(func(s *server) bool { return s.isBastion }),
			Later: replaced,
			Held:  all.names(func(s *server) bool { return !s.isBastion && !s.halfReplaced }),
		}, nil
	}
	var batch kubeadm.Batch
	wanted := all.withVanished(next.ClusterSpec)
	err = wait.Patiently(ctx, "the cluster to say which nodes it can spare", reach.Patience(), func() (err error) {
		batch, err = cluster.NextBatch(ctx, wanted)
		return err
	})
	if err != nil {
		return batch, fmt.Errorf("%w\nNo further node was replaced. Bring the control planes back, or run `slipway restore`", err)
	}
	return batch, nil
}

// deletions wait for the last run, since a node that is held may still depend on them.
func deletions(state []apitype.ResourceV3, planned map[resource.URN]plan.Resource) []string {
	var urns []string
	for _, r := range state {
		_, stays := planned[r.URN]
		if !stays && r.Type.Package() != "pulumi" {
			urns = append(urns, string(r.URN))
		}
	}
	return urns
}
