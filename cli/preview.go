package cli

import (
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

func (a *app) preview() *cobra.Command {
	var (
		t       target
		r       = reporting{accountPrices: true}
		refresh bool
	)
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Show what up would change, risk and cost, and what was changed by hand",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.preflight(cmd.Context(), &t, false)
			if err != nil {
				return err
			}
			stack, err := a.open(cmd.Context(), &t, true)
			if err != nil {
				return err
			}
			defer stack.Close()
			found, err := a.inspectAccount(cmd.Context(), &t, stack, cfg)
			if err != nil {
				return err
			}
			return a.runPreview(cmd.Context(), stack, refresh, &r, found)
		},
	}
	t.addStackFlag(cmd)
	r.addFlags(cmd)
	cmd.Flags().BoolVar(&refresh, "refresh", true, refreshUsage)
	return cmd
}

// previewUp is what `up` shows before it asks.
func (a *app) previewUp(ctx context.Context, stack *engine.Stack, refresh bool) error {
	r := &reporting{format: "text", maxBytes: report.MaxBytes, accountPrices: true}
	if err := r.check(); err != nil {
		return err
	}
	return a.runPreview(ctx, stack, refresh, r, check.Findings{})
}

// runPreview reports the engine's preview together with what was found about the account.
func (a *app) runPreview(ctx context.Context, stack *engine.Stack, refresh bool, r *reporting, found check.Findings) error {
	var shown io.Writer = &progress{out: a.errOut} // a program reads the other formats
	if r.format == "text" {
		shown = &progress{out: a.out}
	}
	opts := []optpreview.Option{optpreview.ProgressStreams(shown), optpreview.Color(a.color()), optpreview.SuppressProgress()}
	if refresh {
		opts = append(opts, optpreview.Refresh())
	}
	events, err := stack.PreviewEvents(ctx, opts...)
	if err = failed("preview", err); err != nil && r.format == "text" {
		a.warn(slices.Concat(found.Refusals, found.Warnings)) // they name the key, which the plugin's errors do not
		return err
	}
	set := change.FromEvents(events, err, cloud.Tables())
	set.Refusals = append(set.Refusals, found.Refusals...)
	set.Warnings = append(set.Warnings, found.Warnings...)
	if refresh {
		a.addRemovedRules(ctx, stack, set)
	}
	r.addAccountPrices(ctx, set, func() (map[string]string, error) {
		all, err := stack.GetAllConfig(ctx)
		values := map[string]string{}
		for key, value := range all {
			values[key] = value.Value
		}
		return values, err
	})
	return cmp.Or(err, r.print(a.out, report.New(stack.Name(), set, r.prices)))
}
