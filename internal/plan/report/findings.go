package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/plan/risk"
)

// finding is what a report says about some keys, or about resources if it has no keys.
type finding struct {
	// edits has a line for each key, with its old and new value.
	edits []string
	notes []note
}

// note is one sentence of a finding. Only that of a risk has a kind.
type note struct {
	kind    risk.Kind
	message string
}

// riskFindings puts the risks under the keys that cause them. The keys with the gravest risk come first.
func (r *Report) riskFindings() []finding {
	lines := r.editLines()
	var findings []finding
	positions := map[string]int{}
	for _, found := range r.Risks {
		keys := strings.Join(found.Keys, "\n")
		position, isListed := positions[keys]
		if !isListed || keys == "" {
			position = len(findings)
			positions[keys] = position
			findings = append(findings, finding{edits: linesOf(found.Keys, lines)})
		}
		findings[position].notes = append(findings[position].notes, note{kind: found.Kind, message: found.Message})
	}
	return findings
}

func (r *Report) unjudgedFindings() []finding {
	lines := r.editLines()
	var findings []finding
	for _, unjudged := range r.NotJudged {
		notes := []note{{message: unjudged.Message}}
		findings = append(findings, finding{edits: linesOf(unjudged.Keys, lines), notes: notes})
	}
	return findings
}

// withVerdicts calls an edit risky if the rules about resources have found a risk of it, whatever its key declares.
func withVerdicts(edits []edit.Edit, risks []risk.Risk) []edit.Edit {
	isRisky := riskyKeys(risks)
	edits = append([]edit.Edit{}, edits...)
	for i, e := range edits {
		if isRisky[e.Key] && e.Verdict == edit.Harmless {
			edits[i].Verdict = edit.Risky
		}
	}
	return edits
}

func riskyKeys(risks []risk.Risk) map[string]bool {
	isRisky := map[string]bool{}
	for _, found := range risks {
		for _, key := range found.Keys {
			isRisky[key] = true
		}
	}
	return isRisky
}

// otherEditLines lists the edits that are neither among the risks nor among what was not judged.
func (r *Report) otherEditLines() []string {
	isRisky := riskyKeys(r.Risks)
	var lines []string
	for _, e := range r.Edits {
		if !isRisky[e.Key] && e.Verdict != edit.NotJudged {
			lines = append(lines, describeEdit(e))
		}
	}
	return lines
}

func (r *Report) otherEditsHeading() string {
	if len(r.otherEditLines()) == len(r.Edits) {
		return "Edits"
	}
	return "Other edits"
}

// editLines returns the line of each edit, by its key.
func (r *Report) editLines() map[string]string {
	lines := map[string]string{}
	for _, e := range r.Edits {
		lines[e.Key] = describeEdit(e)
	}
	return lines
}

func linesOf(keys []string, editLines map[string]string) []string {
	var lines []string
	for _, key := range keys {
		lines = append(lines, cmp.Or(editLines[key], key))
	}
	return slices.Compact(lines)
}

func describeEdit(e edit.Edit) string {
	switch {
	case e.Before == e.After:
		return e.Key + ": changes"
	case e.Before == "":
		return e.Key + ": adds " + e.After
	case e.After == "":
		return e.Key + ": removes " + e.Before
	}
	return fmt.Sprintf("%s: %s -> %s", e.Key, e.Before, e.After)
}

// headline counts the changes, and gives the verdict.
func (r *Report) headline() string { return strings.TrimSpace(r.summary() + " " + r.verdict()) }

// verdict returns the sentence that says how far the update was judged. It is empty where the risks say it all, and
// for a new stack, which has nothing to break.
func (r *Report) verdict() string {
	switch {
	case len(r.NotJudged) > 0:
		return "Some changes were not judged, so review them yourself."
	case len(r.Risks) > 0, r.isNewStack(), r.set.Partial:
		return ""
	}
	return "No risk found."
}
