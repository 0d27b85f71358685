package change

import (
	"cmp"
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

// FromEvents reads the events of a preview. failure is why that ended early, or nil.
func FromEvents(events []apitype.EngineEvent, failure error) *Set {
	set := &Set{Live: true, Partial: failure != nil}
	refreshing := map[string]bool{}
	for _, event := range events {
		switch pre, post := event.ResourcePreEvent, event.ResOutputsEvent; {
		case event.DiagnosticEvent != nil:
			set.note(event.DiagnosticEvent)
		case pre != nil && pre.Metadata.Op == apitype.OpRefresh:
			refreshing[pre.Metadata.URN] = true
		case pre != nil && isUsers(pre.Metadata):
			set.step(pre.Metadata)
		case post != nil && refreshing[post.Metadata.URN]:
			delete(refreshing, post.Metadata.URN)
			set.refreshed(post.Metadata)
		}
	}
	if failure != nil && len(set.Refusals) == 0 {
		set.Refusals = []string{failure.Error()}
	}
	sortByURN(set.Changes)
	sortByURN(set.Drift)
	for _, list := range []*[]plan.Resource{&set.Before, &set.After} {
		slices.SortFunc(*list, func(a, b plan.Resource) int { return cmp.Compare(a.URN, b.URN) })
	}
	for _, list := range []*[]string{&set.Warnings, &set.Refusals} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return set
}

// isUsers leaves out what the engine adds to a program.
func isUsers(m apitype.StepEventMetadata) bool {
	isDefaultProvider := strings.HasPrefix(m.Type, "pulumi:providers:") && strings.HasPrefix(resource.URN(m.URN).Name(), "default")
	return m.Type != string(resource.RootStackType) && !isDefaultProvider
}

func (s *Set) note(d *apitype.DiagnosticEvent) {
	message := strings.TrimSpace(colors.Never.Colorize(d.Message))
	switch {
	case strings.HasPrefix(message, "`allowNullValues` is deprecated"):
		// Slipway sets it for older builds of the Kubernetes plugin, and a user can do nothing about it.
	case d.Severity == "warning":
		s.Warnings = append(s.Warnings, message)
	case d.Severity == "error" && message != "preview failed":
		s.Refusals = append(s.Refusals, strings.Split(message, "\n")...)
	}
}

func (s *Set) step(m apitype.StepEventMetadata) {
	c := Change{URN: m.URN, Resource: resourceOf(cmp.Or(m.New, m.Old))}
	switch m.Op {
	case apitype.OpSame:
	case apitype.OpCreate:
		c.Action = Create
	case apitype.OpDelete:
		c.Action = Delete
	case apitype.OpReplace:
		c.Action, c.Fields = Replace, fieldsOf(m)
	case apitype.OpUpdate:
		c.Fields = fieldsOf(m)
		c.Action = inPlace(c)
	default: // a read, or one half of a replacement
		return
	}
	if m.Old != nil {
		s.Before = append(s.Before, resourceOf(m.Old))
	}
	if m.New != nil {
		s.After = append(s.After, c.Resource)
	}
	if c.Action != "" {
		s.Changes = append(s.Changes, c)
	}
}

func (s *Set) refreshed(m apitype.StepEventMetadata) {
	switch {
	case m.New == nil:
		s.Drift = append(s.Drift, Change{URN: m.URN, Action: Delete, Resource: resourceOf(m.Old)})
	case len(m.Diffs)+len(m.DetailedDiff) > 0:
		s.Drift = append(s.Drift, Change{URN: m.URN, Action: Update, Fields: fieldsOf(m), Resource: resourceOf(m.New)})
	}
}

// fieldsOf adds what the plugin names and the inputs do not show: a secret, or something about the live resource.
func fieldsOf(m apitype.StepEventMetadata) []Field {
	c := Change{Fields: diff(nil, resourceOf(m.Old).Inputs, resourceOf(m.New).Inputs)}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(m.DetailedDiff)), m.Diffs) {
		if path, err := resource.ParsePropertyPath(name); err == nil && !c.Touches(name) {
			c.Fields = append(c.Fields, Field{Path: path})
		}
	}
	return c.Fields
}

func resourceOf(state *apitype.StepEventStateMetadata) plan.Resource {
	inputs := map[string]any{}
	for key, value := range state.Inputs {
		if !strings.HasPrefix(key, "__") { // a plugin's own notes
			inputs[key] = plan.Replace(value, placeholder)
		}
	}
	return plan.Resource{
		URN: state.URN, Type: state.Type, Name: resource.URN(state.URN).Name(), Inputs: inputs, DependsOn: []string{},
		Options: plan.Options{Component: !state.Custom, Parent: state.Parent, Protect: state.Protect, RetainOnDelete: state.RetainOnDelete},
	}
}

func placeholder(value any) (any, bool) {
	switch value := value.(type) {
	case string:
		return plan.Unknown, value == plugin.UnknownStringValue
	case map[string]any:
		return plan.Secret, value[sig.Key] == sig.Secret
	}
	return nil, false
}
