package change

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/diag/colors"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/sig"

	"github.com/slipway-platform/slipway/internal/plan"
)

// FromEvents reads the events of a preview. failure is the reason why the preview ended early, or nil.
func FromEvents(events []apitype.EngineEvent, failure error, tables plan.Tables) *Set {
	set := &Set{Live: true, Partial: failure != nil, Tables: tables}
	// A refresh tells what it found only in the event that ends it.
	refreshing := map[string]bool{}
	for _, event := range events {
		started := event.ResourcePreEvent
		ended := event.ResOutputsEvent
		switch {
		case event.DiagnosticEvent != nil:
			set.addDiagnostic(event.DiagnosticEvent)
		case started != nil && started.Metadata.Op == apitype.OpRefresh:
			refreshing[started.Metadata.URN] = true
		case started != nil && !isAddedByEngine(started.Metadata):
			set.addStep(started.Metadata)
		case ended != nil && refreshing[ended.Metadata.URN]:
			delete(refreshing, ended.Metadata.URN)
			set.addDrift(ended.Metadata)
		}
	}
	if failure != nil && len(set.Refusals) == 0 {
		set.Refusals = []string{failure.Error()}
	}
	sortByURN(set.Changes)
	sortByURN(set.Drift)
	plan.SortByURN(set.Before)
	plan.SortByURN(set.After)
	set.Warnings = sortedUnique(set.Warnings)
	set.Refusals = sortedUnique(set.Refusals)
	return set
}

// isAddedByEngine finds the stack itself and the default providers, which no program registers.
func isAddedByEngine(step apitype.StepEventMetadata) bool {
	if strings.HasPrefix(step.Type, "pulumi:providers:") {
		return strings.HasPrefix(resource.URN(step.URN).Name(), "default")
	}
	return step.Type == string(resource.RootStackType)
}

func (s *Set) addDiagnostic(event *apitype.DiagnosticEvent) {
	message := strings.TrimSpace(colors.Never.Colorize(event.Message))
	switch {
	case strings.HasPrefix(message, "`allowNullValues` is deprecated"):
		// Slipway sets it for older builds of the Kubernetes plugin, and a user can do nothing about it.
	case event.Severity == "warning":
		s.Warnings = append(s.Warnings, message)
	case event.Severity == "error" && message != "preview failed":
		s.Refusals = append(s.Refusals, strings.Split(message, "\n")...)
	}
}

func (s *Set) addStep(step apitype.StepEventMetadata) {
	latest := step.New
	if latest == nil {
		latest = step.Old
	}
	change := Change{URN: step.URN, Resource: resourceOf(latest)}
	switch step.Op {
	case apitype.OpSame:
	case apitype.OpCreate:
		change.Action = Create
	case apitype.OpDelete:
		change.Action = Delete
	case apitype.OpReplace:
		change.Fields = fieldsOf(step)
		change.Action = Replace
	case apitype.OpUpdate:
		change.Fields = fieldsOf(step)
		change.Action = s.updateOrRestart(change)
	default:
		// The step is a read, or one half of a replacement.
		return
	}
	if step.Old != nil {
		s.Before = append(s.Before, resourceOf(step.Old))
	}
	if step.New != nil {
		s.After = append(s.After, change.Resource)
	}
	if step.Op != apitype.OpSame {
		s.Changes = append(s.Changes, change)
	}
}

// addDrift records what the refresh of one resource found, if anything.
func (s *Set) addDrift(step apitype.StepEventMetadata) {
	switch {
	case step.New == nil:
		s.Drift = append(s.Drift, Change{URN: step.URN, Action: Delete, Resource: resourceOf(step.Old)})
	case len(step.Diffs) > 0 || len(step.DetailedDiff) > 0:
		edited := Change{URN: step.URN, Action: Update, Fields: fieldsOf(step), Resource: resourceOf(step.New)}
		s.Drift = append(s.Drift, edited)
	}
}

// fieldsOf compares a step's inputs. It adds the fields that the plugin names although the inputs show no difference,
// such as a secret, or something about the live resource.
func fieldsOf(step apitype.StepEventMetadata) []Field {
	change := Change{Fields: diff(nil, resourceOf(step.Old).Inputs, resourceOf(step.New).Inputs)}
	namedByPlugin := slices.Concat(slices.Sorted(maps.Keys(step.DetailedDiff)), step.Diffs)
	for _, name := range namedByPlugin {
		path, err := resource.ParsePropertyPath(name)
		if err == nil && !change.Touches(name) {
			change.Fields = append(change.Fields, Field{Path: path})
		}
	}
	return change.Fields
}

func resourceOf(state *apitype.StepEventStateMetadata) plan.Resource {
	inputs := map[string]any{}
	for key, value := range state.Inputs {
		// Plugins keep notes of their own under names that start with two underscores.
		if !strings.HasPrefix(key, "__") {
			inputs[key] = plan.Replace(value, placeholder)
		}
	}
	return plan.Resource{
		URN:       state.URN,
		Type:      state.Type,
		Name:      resource.URN(state.URN).Name(),
		Inputs:    inputs,
		DependsOn: []string{},
		Options: plan.Options{
			Component:      !state.Custom,
			Parent:         state.Parent,
			Protect:        state.Protect,
			RetainOnDelete: state.RetainOnDelete,
		},
	}
}

// placeholder turns the engine's marks for unknown and secret values into those of a plan.
func placeholder(value any) (any, bool) {
	switch value := value.(type) {
	case string:
		return plan.Unknown, value == plugin.UnknownStringValue
	case map[string]any:
		return plan.Secret, value[sig.Key] == sig.Secret
	}
	return nil, false
}
