// Package report tells a reviewer what an update will break, cost and change.
package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Report is about one stack. Its JSON form is a contract.
type Report struct {
	Resources []plan.Resource `json:"resources"`
	Changes   []change.Change `json:"changes"`
	Drift     []change.Change `json:"drift,omitempty"`
	Risks     []risk.Risk     `json:"risks"`
	Warnings  []string        `json:"warnings"`
	Cost      *cost.Estimate  `json:"cost"`

	stack string
	set   *change.Set
}

// New judges and prices an update.
func New(stack string, set *change.Set, prices *cost.Table) *Report {
	r := &Report{
		Resources: append([]plan.Resource{}, set.After...), Changes: withoutFingerprints(set.Changes), Drift: set.Drift,
		Risks: risk.Find(set), Warnings: append([]string{}, set.Warnings...), stack: stack, set: set,
	}
	if !set.Partial { // half of a stack has no meaningful cost
		r.Cost = prices.Estimate(set)
		if unused := r.Cost.UnusedNames; len(unused) > 0 && r.billed() {
			r.Warnings = append(r.Warnings, "--prices names what this stack does not have: "+strings.Join(unused, ", ")+".")
		}
	}
	return r
}

// withoutFingerprints leaves out what a ClusterCheck only notes about restarts, since those are listed themselves.
func withoutFingerprints(changes []change.Change) []change.Change {
	shown := []change.Change{}
	for _, c := range changes {
		if c.Resource.Type == protocol.ClusterCheckType && c.Touches("restarts") {
			c.Fields = slices.DeleteFunc(slices.Clone(c.Fields), func(f change.Field) bool { return f.Path[0] == "restarts" })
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

// anyChange is the gate that every action trips.
const anyChange = "change"

// Gates lists what Trips takes: the actions, the kinds of risk, and any change at all.
func Gates() (all []string) {
	for _, action := range change.Actions {
		all = append(all, string(action))
	}
	for _, kind := range risk.Kinds {
		all = append(all, string(kind))
	}
	return append(all, anyChange)
}

// Trips returns those of the gates that the update runs into.
func (r *Report) Trips(gates []string) []string {
	return slices.DeleteFunc(slices.Clone(gates), func(gate string) bool {
		return !slices.ContainsFunc(r.Risks, func(found risk.Risk) bool { return string(found.Kind) == gate }) &&
			!slices.ContainsFunc(r.Changes, func(c change.Change) bool {
				return !c.Resource.Options.Component && (string(c.Action) == gate || gate == anyChange)
			})
	})
}

func (r *Report) isNew() bool { return len(r.set.Before) == 0 }

// summary counts the changes. Components are only folders, so they do not count.
func (r *Report) summary() string {
	counts := map[change.Action]int{}
	for _, c := range r.Changes {
		if !c.Resource.Options.Component {
			counts[c.Action]++
		}
	}
	switch {
	case r.set.Partial:
		return "The preview failed, so this report is not whole."
	case r.isNew():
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

// basis says what the report rests on.
func (r *Report) basis() string {
	if r.set.Live {
		return "This is the engine's preview against the deployed stack."
	}
	return "This plan compares definitions. It cannot see drift, nor what is deployed; slipway preview can."
}
