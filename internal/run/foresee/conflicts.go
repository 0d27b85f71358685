package foresee

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

// An update takes a field back from kubectl, and stops at one that another writer owns. The Kubernetes plugin's preview
// stops at both. So the main preview forces its way, and one that does not force finds the fields of other writers.

// mayConflict tells whether a step updates a Kubernetes object that does not ask to be forced.
func mayConflict(step apitype.StepEventMetadata) bool {
	isObject := strings.HasPrefix(step.Type, "kubernetes:") && !strings.HasPrefix(step.Type, "kubernetes:helm.sh/")
	if !isObject || step.Op != apitype.OpUpdate || step.New == nil {
		return false
	}
	metadata, _ := step.New.Inputs["metadata"].(map[string]any)
	annotations, _ := metadata["annotations"].(map[string]any)
	return annotations["pulumi.com/patchForce"] != "true"
}

// addConflicts finds the fields of other writers at which an update without a refresh would stop.
func (r *Result) addConflicts(ctx context.Context, options Options, seen *outline) {
	if !seen.mayConflict || r.Failure != nil || engine.UserSetsForce() {
		return
	}
	conflicts, isComplete := findConflicts(ctx, options)
	for _, conflict := range conflicts {
		if options.Refresh {
			r.Taken = append(r.Taken, conflict+". `up --refresh` takes them over, and plain `up` refuses.")
		} else {
			r.Refusals = append(r.Refusals, conflict+"; take them over with `up --refresh`, or stop setting them")
		}
	}
	if !isComplete {
		r.Unchecked = append(r.Unchecked, "whether plain `up` meets further fields that other writers own")
	}
}

// findConflicts previews again without each object that has a conflict, since the engine stops at the first.
func findConflicts(ctx context.Context, options Options) (conflicts []string, isComplete bool) {
	var excluded []string
	for range maxPreviews {
		without := []optpreview.Option{optpreview.Exclude(excluded)}
		events, err := options.Stack.PreviewEvents(ctx, slices.Concat(options.Preview, without)...)
		if err == nil {
			return conflicts, true
		}
		unforced := &outline{}
		unforced.add(events)
		known := len(excluded)
		for _, failed := range unforced.errors {
			if failed.urn == "" || !conflictStart.MatchString(failed.message) {
				continue
			}
			excluded = append(excluded, string(failed.urn))
			if owned := failed.fieldsOfOthers(); len(owned) > 0 {
				conflicts = append(conflicts, fmt.Sprintf("%s sets fields that another writer owns: %s",
					describe(failed.urn), strings.Join(owned, "; ")))
			}
		}
		if len(excluded) == known {
			break
		}
	}
	return conflicts, false
}

var (
	// conflictStart is what the API server puts before the fields of each field manager.
	conflictStart = regexp.MustCompile(`conflicts? with "([^"]*)"( with subresource "\w+")?( using [\w./-]+)?( at \S+Z)?:`)
	conflictField = regexp.MustCompile(`(?m)^\s*(?:- )?(\.\S.*)$`)
	// earlierWriter matches the names that the plugin's client-side writes have left.
	earlierWriter = regexp.MustCompile(`^(before-first-apply|pulumi-kubernetes|pulumi-resource-kubernetes)`)
)

// fieldsOfOthers reads a conflict, and lists by writer the fields that an update does not take back by itself.
func (d diagnostic) fieldsOfOthers() []string {
	isPatch := strings.HasSuffix(string(d.urn.Type()), "Patch")
	fieldLists := conflictStart.Split(d.message, -1)[1:]
	var owned []string
	for i, match := range conflictStart.FindAllStringSubmatch(d.message, -1) {
		manager, subresource, isClientSide := match[1], match[2], match[3] != ""
		yields := strings.HasPrefix(manager, "kubectl") || (isClientSide && earlierWriter.MatchString(manager))
		if yields && subresource == "" && !isPatch {
			continue
		}
		var fields []string
		for _, field := range conflictField.FindAllStringSubmatch(fieldLists[i], -1) {
			fields = append(fields, strings.TrimPrefix(field[1], "."))
		}
		owned = append(owned, fmt.Sprintf("%s of %q", listSome(fields), manager))
	}
	return owned
}
