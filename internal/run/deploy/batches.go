package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/rebuild"
)

// applyInBatches runs the engine once for each batch of nodes that are replaced, and then once for all the rest.
// Each batch follows from the live cluster, so a run that was interrupted carries on where it stopped.
func (s *session) applyInBatches(ctx context.Context, options UpOptions) (kubeconfig string, err error) {
	if s.known.MayHave(protocol.BootstrapType) {
		if err := s.replaceNodes(ctx, options); err != nil {
			return "", err
		}
	}
	return s.apply(ctx, options)
}

func (s *session) replaceNodes(ctx context.Context, options UpOptions) error {
	state, err := s.engine.Resources(ctx)
	if err != nil {
		return err
	}
	if !rebuild.HasCluster(state) {
		return nil
	}
	planned, err := s.plannedResources(ctx, state, options.Refresh)
	if err != nil {
		return err
	}

	var previous []string
	for {
		batch, err := rebuild.Next(ctx, state, planned)
		if err != nil {
			return err
		}
		if len(batch.Nodes) == 0 {
			return nil
		}
		nodes := strings.Join(batch.Nodes, ", ")
		if slices.Equal(batch.Nodes, previous) {
			return fmt.Errorf("%s still need replacing after their batch; `slipway status` may say why", nodes)
		}
		fmt.Fprintf(s.Out, "\nIt is the turn of %s. Nodes to replace after that: %d.\n", nodes, batch.Later)
		partial := optup.Message(engine.PartialUpdate)
		if _, err := s.apply(ctx, options, optup.Exclude(batch.Excluded), partial); err != nil {
			return err
		}
		previous = batch.Nodes
		// One refresh serves all batches. The run after them refreshes again, for the resources that were excluded.
		options.Refresh = false
		state, err = s.engine.Resources(ctx)
		if err != nil {
			return err
		}
	}
}

// plannedResources lists what the program registers. It takes the engine's word only if the preflight could not tell.
func (s *session) plannedResources(
	ctx context.Context, state []apitype.ResourceV3, refresh bool,
) ([]plan.Resource, error) {
	if s.known.Plan != nil && rebuild.SpecsAreKnown(s.known.Plan.Resources) && !rebuild.HasOwnCloud(state) {
		return s.known.Plan.Resources, nil
	}
	changes := s.previewed
	if changes == nil {
		foreseen, err := s.foresee(ctx, refresh, nil)
		if err := cmp.Or(err, foreseen.Failure); err != nil {
			return nil, err
		}
		changes = change.FromEvents(foreseen.Events, nil, cloud.Tables())
	}
	if err := changes.CheckGenerations(); err != nil {
		return nil, err
	}
	return changes.After, nil
}
