package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/rebuild"
)

// applyInBatches runs the engine once for each batch of nodes that are replaced, and then once for all the rest.
// Each batch follows from the live cluster, so a run that was cut carries on where it stopped.
func (a *app) applyInBatches(
	ctx context.Context, t *target, stack *engine.Stack, cfg *config.Stack, flags upFlags,
) (kubeconfig string, err error) {
	if cfg == nil || cfg.Cluster.Provider.UsesKubeadm() {
		if err := a.runBatches(ctx, t, stack, flags); err != nil {
			return "", err
		}
	}
	return stack.Apply(ctx, a.upOptions(flags)...)
}

func (a *app) runBatches(ctx context.Context, t *target, stack *engine.Stack, flags upFlags) error {
	state, err := stack.Resources(ctx)
	if err != nil || !rebuild.HasCluster(state) {
		return err
	}
	planned, err := a.planned(ctx, t, stack)
	if err != nil {
		return err
	}
	var last []string
	for {
		run, err := rebuild.Next(ctx, state, planned)
		if err != nil || len(run.Nodes) == 0 {
			return err
		}
		nodes := strings.Join(run.Nodes, ", ")
		if slices.Equal(run.Nodes, last) {
			return fmt.Errorf("%s had their turn, but are not what the stack asks for; `slipway status` may say why", nodes)
		}
		fmt.Fprintf(a.out, "\nIt is the turn of %s. Nodes to replace after that: %d.\n", nodes, run.Later)
		if _, err := stack.Apply(ctx, append(a.upOptions(flags), optup.Exclude(run.Excluded))...); err != nil {
			return err
		}
		last, flags.refresh = run.Nodes, false // the run after the batches refreshes again, since this one skipped the held
		if state, err = stack.Resources(ctx); err != nil {
			return err
		}
	}
}

// planned lists the resources that the program registers. It asks the engine only if the mocks cannot tell.
func (a *app) planned(ctx context.Context, t *target, stack *engine.Stack) ([]plan.Resource, error) {
	file, err := t.read()
	if err != nil {
		return nil, err
	}
	if !file.ImportsEnvironment {
		offline, err := plan.Run(a.program, t.planned(file))
		if err == nil {
			return offline.Resources, nil
		}
	}
	events, err := stack.PreviewEvents(ctx)
	if err != nil {
		return nil, err
	}
	return change.FromEvents(events, nil, cloud.Tables()).After, nil
}
