package risk

import (
	"slices"

	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

// withKeyRisks joins the risks of the edited keys with those found in the resources, so that each is said once.
func withKeyRisks(set *change.Set, inResources []Risk) []Risk {
	edits := set.Keys.Edits
	isFromKeys := causedByKeys(set)
	risks := slices.Clone(inResources)
	// named has the kinds of which the resources have a risk that the keys cause.
	named := map[Kind]bool{}
	for i, found := range risks {
		if isFromKeys(found) {
			risks[i].Keys = keysBehind(edits, found.Kind)
			named[found.Kind] = true
		}
	}

	// positions finds a risk that another key has too.
	positions := map[edit.Risk]int{}
	for _, e := range edits {
		for _, declared := range e.Risks {
			if declared.InResources && named[declared.Kind] {
				continue
			}
			position, isListed := positions[declared]
			if !isListed {
				position = len(risks)
				positions[declared] = position
				risks = append(risks, Risk{Kind: declared.Kind, Message: declared.Message})
			}
			risks[position].Keys = append(risks[position].Keys, e.Key)
		}
	}
	return risks
}

// causedByKeys returns a test of whether a risk in the resources would be there with the edits of keys alone.
func causedByKeys(set *change.Set) func(Risk) bool {
	if set.Keys.Effect == nil {
		return func(Risk) bool { return false }
	}
	messages := map[string]bool{}
	for _, found := range findInResources(set.Keys.Effect) {
		messages[found.Message] = true
	}
	isAllExplained := len(set.Unexplained()) == 0
	return func(found Risk) bool {
		// The engine words a risk with the real addresses, so its message may differ. It also has refusals of its own.
		canBeReworded := found.Kind != Refusal && found.Kind != Drift
		return messages[found.Message] || (isAllExplained && canBeReworded)
	}
}

// keysBehind lists the keys that may cause a risk of a kind in the resources. It takes those that declare the most like
// it, and all keys if none declares anything.
func keysBehind(edits []edit.Edit, kind Kind) []string {
	clues := []func(edit.Risk) bool{
		func(declared edit.Risk) bool { return declared.InResources && declared.Kind == kind },
		func(declared edit.Risk) bool { return declared.InResources },
		func(declared edit.Risk) bool { return declared.Kind == kind },
	}
	for _, clue := range clues {
		keys := keysOf(edits, func(e edit.Edit) bool { return slices.ContainsFunc(e.Risks, clue) })
		if len(keys) > 0 {
			return keys
		}
	}
	return keysOf(edits, func(edit.Edit) bool { return true })
}

func keysOf(edits []edit.Edit, matches func(edit.Edit) bool) []string {
	var keys []string
	for _, e := range edits {
		if matches(e) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}
