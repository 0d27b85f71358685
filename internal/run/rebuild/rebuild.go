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

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/wait"
)

// Run is one run of the engine. If it has no nodes, an ordinary run can do all that is left.
type Run struct {
	// Nodes are replaced in this run, and Later counts those that are replaced after it.
	Nodes []string
	Later int
	// Excluded are the URNs that the engine must neither update nor delete.
	Excluded []string
}

// HasCluster tells whether the state holds a cluster that kubeadm has built.
func HasCluster(state []apitype.ResourceV3) bool {
	isBootstrap := func(resource apitype.ResourceV3) bool { return resource.Type == protocol.BootstrapType }
	return slices.ContainsFunc(state, isBootstrap)
}

// HasOwnCloud tells whether a cluster in the state runs on a cloud that the program implements. Only the engine can
// tell which edits replace such a cloud's servers.
func HasOwnCloud(state []apitype.ResourceV3) bool {
	return slices.ContainsFunc(state, func(resource apitype.ResourceV3) bool {
		// The nodes of the built-in providers do not have this input.
		_, namesProviderID := resource.Inputs["providerID"]
		return resource.Type == protocol.NodeType && namesProviderID
	})
}

// Next finds the next run that takes the state towards the planned resources. It changes nothing.
func Next(ctx context.Context, state []apitype.ResourceV3, planned []plan.Resource) (Run, error) {
	plannedByURN := map[string]plan.Resource{}
	for _, resource := range planned {
		plannedByURN[resource.URN] = resource
	}
	var run Run
	// A program may hold several clusters, and they take their turns side by side.
	for _, resource := range state {
		plannedCheck, stays := plannedByURN[string(resource.URN)]
		if resource.Type != protocol.ClusterCheckType || !stays {
			continue
		}
		deployed, err := engine.Inputs[protocol.ClusterCheck](resource)
		if err != nil {
			return Run{}, err
		}
		servers, err := serversOf(deployed.Identity, state, plannedByURN)
		if err != nil {
			return Run{}, err
		}
		next := plan.Inputs[protocol.ClusterCheck](plannedCheck)
		next.ClusterSpec = withoutPlaceholders(next.ClusterSpec, deployed.ClusterSpec)
		batch, err := nextBatch(ctx, servers, deployed, next)
		if err != nil {
			return Run{}, err
		}
		run.Nodes = append(run.Nodes, batch.Nodes...)
		run.Later += len(batch.Later)
		run.Excluded = append(run.Excluded, servers.excludedFrom(batch)...)
	}
	if len(run.Nodes) > 0 {
		// Deletions wait for the last run, since a node that is held back may still depend on them.
		run.Excluded = append(run.Excluded, deletions(state, plannedByURN)...)
	}
	return run, nil
}

func nextBatch(ctx context.Context, servers serverSet, deployed, next protocol.ClusterCheck) (kubeadm.Batch, error) {
	connection := deployed.Connection
	connection.MaxUnavailable = next.MaxUnavailable
	cluster, err := kubeadm.Open(connection, kubeadm.Env{})
	if err != nil {
		return kubeadm.Batch{}, err
	}
	defer cluster.Close()

	replaced := servers.names(func(s *server) bool { return !s.isBastion && s.isReplaced() })
	if len(replaced) == 0 {
		// The state asks for no replacement, but the cluster may know of one that was interrupted.
		batch, err := cluster.NextBatch(ctx, next.ClusterSpec)
		if err != nil || servers.bastionIsReplaced() {
			return kubeadm.Batch{}, nil //nolint:nilerr // The ordinary run says what is wrong with the cluster.
		}
		return batch, nil
	}

	// The run would refuse too, but only after it has stored the new generations, which can never be lowered.
	if !reflect.DeepEqual(deployed.ClusterSpec, next.ClusterSpec) {
		err := cluster.Check(ctx, next.ClusterSpec)
		if err != nil && !errors.Is(err, kubeadm.ErrUnchecked) {
			return kubeadm.Batch{}, err
		}
	}
	// Nodes are removed over SSH through the bastion, so it comes first.
	if servers.bastionIsReplaced() {
		return kubeadm.Batch{
			Nodes: servers.names(func(s *server) bool { return s.isBastion }),
			Later: replaced,
			Held:  servers.names(func(s *server) bool { return !s.isBastion && !s.halfReplaced }),
		}, nil
	}

	spec := servers.replacingVanished(next.ClusterSpec)
	var batch kubeadm.Batch
	askCluster := func() error {
		answer, err := cluster.NextBatch(ctx, spec)
		batch = answer
		return err
	}
	err = wait.Patiently(ctx, "the cluster to say which nodes it can spare", connection.LivenessTimeout(), askCluster)
	if err != nil {
		return kubeadm.Batch{}, fmt.Errorf("%w\nNo further node was replaced. "+
			"Bring the control planes back, or run `slipway restore`", err)
	}
	return batch, nil
}

// deletions lists the resources in the state that are not planned. Providers are left out.
func deletions(state []apitype.ResourceV3, plannedByURN map[string]plan.Resource) []string {
	var urns []string
	for _, resource := range state {
		_, stays := plannedByURN[string(resource.URN)]
		if !stays && resource.Type.Package() != "pulumi" {
			urns = append(urns, string(resource.URN))
		}
	}
	return urns
}
