// Package report tells a reviewer what an update will break, cost and change, as text, Markdown or JSON.
package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Report is about one stack. Users' tools read its JSON form, so that must stay as it is.
type Report struct {
	Resources []plan.Resource `json:"resources"`
	Changes   []change.Change `json:"changes"`
	Drift     []change.Change `json:"drift,omitempty"`
	Edits     []edit.Edit     `json:"edits"`
	Risks     []risk.Risk     `json:"risks"`
	NotJudged []risk.Unjudged `json:"notJudged"`
	Warnings  []string        `json:"warnings"`
	// Cost is nil if the preview stopped halfway, since half of a stack has no meaningful cost.
	Cost *cost.Estimate `json:"cost"`

	// Details makes the text list every resource and field, as Markdown and JSON always do.
	Details bool `json:"-"`

	stack string
	set   *change.Set
}

// New judges and prices an update.
func New(stack string, set *change.Set, prices *cost.Table) *Report {
	risks := risk.Find(set)
	// The lists start as empty ones, so that the JSON has no null for them.
	r := &Report{
		Resources: append([]plan.Resource{}, set.After...),
		Changes:   withoutFingerprints(set.Changes),
		Drift:     set.Drift,
		Edits:     withVerdicts(set.Keys.Edits, risks),
		Risks:     risks,
		NotJudged: risk.NotJudged(set),
		Warnings:  append([]string{}, set.Warnings...),
		stack:     stack,
		set:       set,
	}
	if !set.Partial {
		r.Cost = prices.Estimate(set)
	}
	if r.hasCost() && len(r.Cost.UnusedNames) > 0 {
		unused := strings.Join(r.Cost.UnusedNames, ", ")
		r.Warnings = append(r.Warnings, "--prices names what this stack does not have: "+unused+".")
	}
	return r
}

// withoutFingerprints leaves out the input in which a ClusterCheck notes which servers restart. The report lists those
// servers themselves.
func withoutFingerprints(changes []change.Change) []change.Change {
	const input = "restarts"
	isFingerprint := func(field change.Field) bool { return field.Path[0] == input }
	shown := []change.Change{}
	for _, c := range changes {
		if c.Resource.Type == protocol.ClusterCheckType && c.Touches(input) {
			c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), isFingerprint)
			if len(c.Fields) == 0 {
				continue
			}
		}
		shown = append(shown, c)
	}
	return shown
}

// Formats lists the values that Render takes.
var Formats = []string{"text", "json", "markdown"}

// Render writes the report in one of [Formats]. Markdown is cut to maxBytes.
func (r *Report) Render(format string, maxBytes int) (string, error) {
	switch format {
	case "markdown":
		return r.markdown(maxBytes), nil
	case "json":
		data, err := json.MarshalIndent(r, "", "  ")
		return string(data) + "\n", err
	}
	return r.text(), nil
}

func (r *Report) isNewStack() bool { return len(r.set.Before) == 0 }

// countActions does not count components, as they only group other resources.
func (r *Report) countActions() map[change.Action]int {
	counts := map[change.Action]int{}
	for _, c := range r.Changes {
		if !c.Resource.Options.Component {
			counts[c.Action]++
		}
	}
	return counts
}

// summary returns the sentence that counts the changes.
func (r *Report) summary() string {
	counts := r.countActions()
	switch {
	case r.set.Partial:
		return "The preview failed, so this report is not whole."
	case r.isNewStack():
		return fmt.Sprintf("A new stack would create %d resources.", counts[change.Create])
	case len(counts) == 0:
		return "No resource changes."
	}
	var parts []string
	for _, action := range change.Actions {
		if counts[action] > 0 {
			parts = append(parts, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	return "Resources: " + strings.Join(parts, ", ") + "."
}

// basis returns the sentence that says where the report's facts come from.
func (r *Report) basis() string {
	if len(r.Drift) > 0 {
		return "This is the engine's preview of up --refresh against the deployed stack. " +
			"Plain up may leave the drift as it is; preview --refresh=false shows what it does."
	}
	if r.set.Live {
		return "This is the engine's preview against the deployed stack."
	}
	return "This plan compares definitions. It cannot see drift, nor what is deployed; slipway preview can."
}
