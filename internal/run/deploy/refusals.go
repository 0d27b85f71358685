package deploy

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/foresee"
)

// foresee runs the engine's preview with every check. progress may be nil.
func (s *session) foresee(ctx context.Context, refresh bool, progress io.Writer) (foresee.Result, error) {
	stackFile, err := s.copyOfStackFile()
	if err != nil {
		return foresee.Result{}, err
	}
	options := foresee.Options{
		Stack:   s.engine,
		Preview: []optpreview.Option{optpreview.ConfigFile(stackFile), optpreview.SuppressProgress()},
		Refresh: refresh,
		Say:     s.say,
	}
	if progress != nil {
		options.Display = []optpreview.Option{
			optpreview.ProgressStreams(&engine.Progress{Out: progress}),
			optpreview.Color(s.Color),
		}
	}
	result := s.watcher.Preview(ctx, options)
	return result, ctx.Err()
}

// previewAndConfirm stops `up` before its first change if it would fail. The preview is shown only to somebody who is
// then asked.
func (s *session) previewAndConfirm(ctx context.Context, options UpOptions) error {
	if options.SkipPreview {
		return s.confirm(ctx, func() error { return nil })
	}
	var progress io.Writer
	if s.asks() {
		progress = s.Out
	}
	foreseen, err := s.foresee(ctx, options.Refresh, progress)
	if err != nil {
		return err
	}
	if len(foreseen.Refusals) > 0 {
		return fmt.Errorf("`up` would fail halfway, so nothing was changed:%s\n"+
			"If a check is wrong, run `up` with --skip-preview", bulleted(foreseen.Refusals))
	}
	if foreseen.Failure != nil && len(foreseen.Unanswered) == 0 {
		return foreseen.Failure
	}
	for _, note := range uncheckedWarnings(foreseen) {
		s.say(note)
	}
	s.warn(foreseen.Taken...)
	if foreseen.Failure != nil {
		s.say("The preview ended early, for want of an answer that this run may restore:" + bulleted(foreseen.Unanswered))
		return s.confirm(ctx, func() error { return nil })
	}
	s.previewed = change.FromEvents(foreseen.Events, nil, cloud.Tables())
	return s.confirm(ctx, func() error { return s.showReport(ctx, options.Refresh) })
}

// showPreview is for a restore, which replaces what the checks would find in the cluster.
func (s *session) showPreview(ctx context.Context) error {
	foreseen, err := s.foresee(ctx, false, s.Out)
	if err := cmp.Or(err, foreseen.Failure); err != nil {
		return err
	}
	s.previewed = change.FromEvents(foreseen.Events, nil, cloud.Tables())
	return s.showReport(ctx, false)
}

// showReport prints what the user is about to be asked to agree to.
func (s *session) showReport(ctx context.Context, refresh bool) error {
	prices, err := cost.ReadTable("")
	if err != nil {
		return err
	}
	result := s.report(ctx, s.previewed, PreviewOptions{Refresh: refresh, Prices: prices, AccountPrices: true})
	text, err := result.Render("text", report.MaxBytes)
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(s.Out, text)
	return err
}

// otherRefusals completes the list for an `up` that is refused already. If the engine fails, that is likely for the
// same reason, in worse words.
func (s *session) otherRefusals(ctx context.Context, options UpOptions) []string {
	if options.SkipPreview {
		return nil
	}
	foreseen, err := s.foresee(ctx, false, nil)
	if err != nil || foreseen.Failure != nil {
		return nil
	}
	return foreseen.Refusals
}

func uncheckedWarnings(foreseen foresee.Result) []string {
	var warnings []string
	for _, what := range foreseen.Unchecked {
		warnings = append(warnings, "Not checked beforehand: "+what+".")
	}
	return warnings
}

// withoutRepeats drops each refusal that an earlier one holds, as a component repeats what the stack file's check says.
func withoutRepeats(refusals []string) []string {
	var kept []string
	for _, refusal := range refusals {
		if !slices.ContainsFunc(kept, func(earlier string) bool { return strings.Contains(earlier, refusal) }) {
			kept = append(kept, refusal)
		}
	}
	return kept
}

// bulleted starts each item on a line of its own.
func bulleted(items []string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString("\n- " + strings.ReplaceAll(item, "\n", "\n  "))
	}
	return text.String()
}
