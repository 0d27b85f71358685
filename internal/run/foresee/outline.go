package foresee

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// outline is what the engine's events tell of an update.
type outline struct {
	replaced []resource.URN
	errors   []diagnostic
	// announced are the refusals that a component or our plugin has only warned of.
	announced []string
	// newAPIs are those of the CRDs that the update applies outside of any chart.
	newAPIs []string
	// mayConflict tells that the update writes to an object in which another writer may own fields.
	mayConflict bool
}

// diagnostic is an error of the engine. Its URN is empty unless it is about one resource.
type diagnostic struct {
	urn     resource.URN
	message string
}

func (d diagnostic) String() string {
	if d.urn == "" {
		return d.message
	}
	return describe(d.urn) + ": " + d.message
}

// noAnswer matches the errors of a host, an API server or a webhook that is down, or whose login has expired.
var noAnswer = regexp.MustCompile(`unreachable|connection refused|connection reset|no route to host|i/o timeout|` +
	`deadline exceeded|failed calling webhook|conversion webhook|Unauthorized|asked for the client to provide`)

func (d diagnostic) isUnanswered() bool { return d.urn != "" && noAnswer.MatchString(d.message) }

// aftermath matches what the engine and the program say once a resource has failed.
var aftermath = regexp.MustCompile(`^preview failed$|resource monitor shut down|context canceled`)

func (o *outline) add(events []apitype.EngineEvent) {
	for _, event := range events {
		switch {
		case event.DiagnosticEvent != nil:
			o.addDiagnostic(event.DiagnosticEvent)
		case event.ResourcePreEvent != nil:
			o.addStep(event.ResourcePreEvent.Metadata)
		}
	}
}

func (o *outline) addDiagnostic(event *apitype.DiagnosticEvent) {
	message := strings.TrimSpace(colors.Never.Colorize(event.Message))
	if reason, isRefusal := strings.CutSuffix(message, plan.Refusal{}.Warning()); isRefusal {
		o.announced = append(o.announced, reason)
		return
	}
	if event.Severity != "error" || aftermath.MatchString(message) {
		return
	}
	found := diagnostic{message: strings.TrimPrefix(message, "Preview failed: ")}
	if urn := resource.URN(event.URN); urn.IsValid() && urn.QualifiedType() != resource.RootStackType {
		found.urn = urn
	}
	o.errors = append(o.errors, found)
}

func (o *outline) addStep(step apitype.StepEventMetadata) {
	if step.Op == apitype.OpReplace || step.Op == apitype.OpCreateReplacement {
		o.replaced = append(o.replaced, resource.URN(step.URN))
	}
	o.mayConflict = o.mayConflict || mayConflict(step)
	if step.New == nil || step.Op == apitype.OpSame || step.Op == apitype.OpRefresh {
		return
	}
	switch step.Type {
	case protocol.CRDBundleType:
		o.newAPIs = append(o.newAPIs, gatewayAPIs()...)
	case "kubernetes:apiextensions.k8s.io/v1:" + kindCRD:
		o.newAPIs = append(o.newAPIs, apisOf(step.New.Inputs)...)
	}
}

// goOnPastErrors previews again without the Kubernetes objects that were rejected, since the engine stops at the first.
func (o *outline) goOnPastErrors(ctx context.Context, options Options) {
	var excluded []string
	for range maxPreviews - 1 {
		failures := o.errors[len(excluded):]
		if len(failures) == 0 || slices.ContainsFunc(failures, wouldFailAgain) {
			return
		}
		for _, failed := range failures {
			excluded = append(excluded, string(failed.urn))
		}
		without := []optpreview.Option{optpreview.Exclude(excluded), optpreview.ExcludeDependents()}
		// Its errors are among its events.
		events, _ := options.Stack.PreviewEvents(ctx, slices.Concat(options.Preview, without)...)
		o.add(events)
	}
}

// wouldFailAgain is true of any error but that of one object, which a preview can leave out.
func wouldFailAgain(failed diagnostic) bool {
	return failed.urn == "" || failed.isUnanswered() || failed.urn.Type().Package() != "kubernetes"
}
