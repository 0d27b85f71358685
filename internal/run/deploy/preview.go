package deploy

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
)

// PreviewOptions are the choices of one preview.
type PreviewOptions struct {
	// Refresh reads the live resources first, to find changes made by hand.
	Refresh bool
	Prices  *cost.Table
	// AccountPrices lays the prices of the stack's cloud account over Prices.
	AccountPrices bool
	// ForProgram tells that a program will read the report. The engine's progress then goes to ErrOut, and a
	// preview that fails still gives a report.
	ForProgram bool
}

// Preview reports what Up would do. With [PreviewOptions.ForProgram] it may return both a report and an error.
func (r *Runner) Preview(ctx context.Context, options PreviewOptions) (*report.Report, error) {
	known, err := preflight.Run(ctx, r.preflightOptions())
	if err != nil {
		return nil, err
	}
	s, err := r.openOrCreate(ctx, known)
	if err != nil {
		return nil, err
	}
	defer s.close()

	stack, err := s.accountStack(ctx)
	if err != nil {
		return nil, err
	}
	return s.preview(ctx, options, cloud.BeforeUp(ctx, stack))
}

// showPreview prints what the user is about to be asked to agree to.
func (s *session) showPreview(ctx context.Context, refresh bool) error {
	prices, err := cost.ReadTable("")
	if err != nil {
		return err
	}
	options := PreviewOptions{Refresh: refresh, Prices: prices, AccountPrices: true}
	result, err := s.preview(ctx, options, account.Findings{})
	if err != nil {
		return err
	}
	text, err := result.Render("text", report.MaxBytes)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(s.Out, text)
	return err
}

// preview reports the engine's preview together with what was found about the account.
func (s *session) preview(
	ctx context.Context, options PreviewOptions, findings account.Findings,
) (*report.Report, error) {
	progress := &engine.Progress{Out: s.Out}
	if options.ForProgram {
		progress.Out = s.ErrOut
	}
	opts := []optpreview.Option{
		optpreview.ProgressStreams(progress),
		optpreview.Color(s.Color),
		optpreview.SuppressProgress(),
	}
	if options.Refresh {
		opts = append(opts, optpreview.Refresh())
	}
	events, err := s.engine.PreviewEvents(ctx, opts...)
	failure := engine.Failed("preview", err)
	if failure != nil && !options.ForProgram {
		// The findings name the key that is at fault, which the plugin's errors do not.
		s.warn(findings.Refusals...)
		s.warn(findings.Warnings...)
		return nil, failure
	}

	changes := change.FromEvents(events, failure, cloud.Tables())
	changes.Refusals = append(changes.Refusals, findings.Refusals...)
	changes.Warnings = append(changes.Warnings, findings.Warnings...)
	if options.Refresh {
		s.addLostRules(ctx, changes)
	}
	if options.AccountPrices {
		AddAccountPrices(ctx, options.Prices, changes, s.config)
	}
	return report.New(s.engine.Name(), changes, options.Prices), failure
}

// AddAccountPrices lays the cloud account's price list over the built-in one. A report is worth having without it,
// so a failure becomes one of its warnings. With a nil config, the credentials come from the environment.
func AddAccountPrices(ctx context.Context, prices *cost.Table, changes *change.Set, config account.Config) {
	if changes.Partial {
		return
	}
	if err := cloud.AddAccountPrices(ctx, prices, changes, config); err != nil {
		changes.Warnings = append(changes.Warnings, "The account's prices are not used: "+err.Error())
	}
}
