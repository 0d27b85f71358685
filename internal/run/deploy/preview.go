package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/internal/run/compare"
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

// Preview reports what Up would do, and fails if Up would refuse. It may return both a report and an error. It writes
// no state and no stack file.
func (r *Runner) Preview(ctx context.Context, options PreviewOptions) (*report.Report, error) {
	known, err := preflight.Run(ctx, r.preflightOptions())
	if err != nil {
		return nil, err
	}
	s, err := r.openToRead(ctx, known)
	if err != nil {
		return nil, err
	}
	defer s.close()

	findings, err := s.findingsBeforeEngine(ctx)
	if err != nil {
		return nil, err
	}
	s.warn(findings.Warnings...)
	progress := s.Out
	if options.ForProgram {
		progress = s.ErrOut
	}
	foreseen, err := s.foresee(ctx, options.Refresh, progress)
	if err != nil {
		return nil, err
	}
	refusals := withoutRepeats(slices.Concat(findings.Refusals, foreseen.Refusals, foreseen.Unanswered))
	failure := s.explainFailure(foreseen.Failure, refusals)
	if failure != nil && !options.ForProgram {
		return nil, failure
	}

	changes := change.FromEvents(foreseen.Events, foreseen.Failure, cloud.Tables())
	if len(refusals) > 0 {
		changes.Refusals = refusals
	}
	warnings := slices.Concat(foreseen.Taken, uncheckedWarnings(foreseen))
	s.warn(warnings...)
	changes.Warnings = slices.Concat(changes.Warnings, findings.Warnings, warnings)
	result := s.report(ctx, changes, options)
	if failure == nil && len(result.Meets([]string{string(risk.Refusal)})) > 0 {
		failure = errors.New("`up` would refuse this, for the reasons in the report")
	}
	return result, failure
}

// findingsBeforeEngine adds what the preflight and the backend tell to what is found about the cloud account.
func (s *session) findingsBeforeEngine(ctx context.Context) (account.Findings, error) {
	stack, err := s.accountStack(ctx)
	if err != nil {
		return account.Findings{}, err
	}
	findings := cloud.BeforeUp(ctx, stack)
	for _, refusal := range s.known.Refusals {
		findings.Refusals = append(findings.Refusals, refusal.Error())
	}
	if s.standIn == nil || s.Stack.IsLocal() {
		return findings, nil
	}
	findings.Warnings = append(findings.Warnings, fmt.Sprintf(
		"The backend %s has no stack %q, so everything is shown as new. %s.", s.backendName(), s.Stack.Name, checkTheBackend))
	if err := preflight.WeakPassphrase(s.Stack, s.known).Refusal(); err != nil {
		findings.Refusals = append(findings.Refusals, err.Error())
	}
	return findings, nil
}

// explainFailure lists all that was found beside the reason why the engine stopped. It returns nil for nil.
func (s *session) explainFailure(failure error, refusals []string) error {
	if failure == nil {
		return nil
	}
	if len(refusals) > 0 {
		failure = fmt.Errorf("%w\n`up` would refuse this:%s", failure, bulleted(refusals))
	}
	if s.standIn != nil && s.known.Plan == nil {
		failure = fmt.Errorf("%w\nA stack that the backend lacks cannot read other stacks or an ESC environment; "+
			"if this one must, create it with `pulumi stack init`", failure)
	}
	return failure
}

// report completes the changes with what the engine cannot see.
func (s *session) report(ctx context.Context, changes *change.Set, options PreviewOptions) *report.Report {
	if len(changes.Before) > 0 && !changes.Partial {
		changes.Keys = compare.SinceDeployment(ctx, s.engine, s.Stack, s.Program)
	}
	if options.Refresh {
		s.addLostRules(ctx, changes)
		s.addReleaseDrift(ctx, changes)
	}
	if options.AccountPrices {
		AddAccountPrices(ctx, options.Prices, changes, s.config)
	}
	return report.New(s.Stack.Name, changes, options.Prices)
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
