// Package foresee finds all that would stop an update, before that changes anything. It runs the engine's preview, in
// which the components' checks note what they find, and then renders the charts that would be installed or upgraded.
package foresee

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// maxPreviews bounds the previews that go on past objects which the API server rejects.
const maxPreviews = 4

// Watcher connects a program to the previews that are run through it.
type Watcher struct {
	current atomic.Pointer[notes]
}

// notes is what the program's hooks leave during a preview.
type notes struct {
	checks   hook.Survey
	releases chart.Pending
}

// Wrap returns the program to open a stack with.
func (w *Watcher) Wrap(program pulumi.RunFunc) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		if notes := w.current.Load(); notes != nil {
			ctx = notes.releases.Attach(notes.checks.Attach(ctx))
		}
		return program(ctx)
	}
}

// Options are the choices of one preview.
type Options struct {
	// Stack must have been opened with a program from [Watcher.Wrap].
	Stack *engine.Stack
	// Refresh tells that the update reads the live resources first, and takes fields from their other writers.
	Refresh bool
	// Preview are the engine's other options. Display has those that show its progress.
	Preview, Display []optpreview.Option
	Say              toolchain.Say
}

// Result is what a preview has found.
type Result struct {
	Events []apitype.EngineEvent
	// Failure is why the engine's preview ended early, or nil.
	Failure error
	// Refusals say why an update would fail.
	Refusals []string
	// Unanswered are the errors that only tell that something did not answer. The update may be what mends that.
	Unanswered []string
	// Unchecked says what only the update can tell.
	Unchecked []string
	// Taken has a sentence for each object of which only an update with a refresh takes fields from another writer.
	Taken []string
}

// Preview changes nothing.
func (w *Watcher) Preview(ctx context.Context, options Options) Result {
	noted := &notes{}
	w.current.Store(noted)
	defer w.current.Store(nil)

	result, seen := previewForced(ctx, options)
	if ctx.Err() != nil {
		return result
	}

	checkCharts(ctx, options, noted, seen)
	refused := result.addFindings(noted.checks.Findings(), seen.replaced)
	result.Refusals = append(result.Refusals, seen.announced...)
	result.addErrors(seen.errors, refused)
	result.addConflicts(ctx, options, seen)
	if result.Failure != nil {
		result.Unchecked = append(result.Unchecked, "what comes after a resource whose preview failed")
	}
	slices.Sort(result.Refusals)
	result.Refusals = slices.Compact(result.Refusals)
	return result
}

// previewForced runs the engine's preview so that no field of another writer stops it.
func previewForced(ctx context.Context, options Options) (Result, *outline) {
	stopForcing := options.Stack.ForceFields()
	defer stopForcing()
	if options.Refresh {
		options.Preview = append(slices.Clone(options.Preview), optpreview.Refresh())
	}
	events, err := options.Stack.PreviewEvents(ctx, slices.Concat(options.Preview, options.Display)...)
	seen := &outline{}
	seen.add(events)
	seen.goOnPastErrors(ctx, options)
	return Result{Events: events, Failure: engine.Failed("preview", err)}, seen
}

// addFindings sorts the results of checks, and returns the resources that were refused.
func (r *Result) addFindings(findings []hook.Finding, replaced []resource.URN) (refused []resource.URN) {
	unchecked := map[string][]string{}
	lacksCluster := false
	for _, finding := range findings {
		refusal, isRefusal := errors.AsType[hook.Refusal](finding.Err)
		switch {
		case isRefusal && refusal.UnlessReplaced && slices.Contains(replaced, finding.URN):
		case isRefusal:
			r.Refusals = append(r.Refusals, refusal.Reason)
			refused = append(refused, finding.URN)
		case errors.Is(finding.Err, hook.ErrNoCluster):
			lacksCluster = true
		default:
			cause := finding.Err.Error()
			unchecked[cause] = append(unchecked[cause], describe(finding.URN))
		}
	}
	if lacksCluster {
		r.Unchecked = append(r.Unchecked, "whether the cluster accepts the add-ons' objects, since it is still to be made")
	}
	for cause, resources := range unchecked {
		r.Unchecked = append(r.Unchecked, listSome(resources)+": "+cause)
	}
	slices.Sort(r.Unchecked)
	return refused
}

// addErrors sorts the engine's errors. It leaves out those of resources whose refusal says the same more clearly.
func (r *Result) addErrors(errs []diagnostic, refused []resource.URN) {
	for _, failed := range errs {
		switch {
		case slices.Contains(refused, failed.urn):
		case failed.isUnanswered():
			r.Unanswered = append(r.Unanswered, failed.String())
		default:
			r.Refusals = append(r.Refusals, failed.String())
		}
	}
}

func describe(urn resource.URN) string { return urn.Type().Name().String() + " " + urn.Name() }

// listSome names the first few of a list.
func listSome(names []string) string {
	const most = 4
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}
