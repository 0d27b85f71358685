package report

import (
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/risk"
)

const (
	// anyChange is the condition that every action meets.
	anyChange = "change"
	notJudged = string(edit.NotJudged)
)

// Conditions lists what --fail-on takes: the actions, the kinds of risk, what was not judged, and any change at all.
func Conditions() []string {
	var conditions []string
	for _, action := range change.Actions {
		conditions = append(conditions, string(action))
	}
	for _, kind := range risk.Kinds {
		conditions = append(conditions, string(kind))
	}
	return append(conditions, notJudged, anyChange)
}

// Meets returns those of the given [Conditions] that the update meets.
func (r *Report) Meets(conditions []string) []string {
	holds := map[string]bool{notJudged: len(r.NotJudged) > 0}
	for _, found := range r.Risks {
		holds[string(found.Kind)] = true
	}
	for action := range r.countActions() {
		holds[string(action)] = true
		holds[anyChange] = true
	}
	var met []string
	for _, condition := range conditions {
		if holds[condition] {
			met = append(met, condition)
		}
	}
	return met
}
