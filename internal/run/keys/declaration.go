package keys

import (
	"maps"
	"slices"

	"github.com/slipway-platform/slipway/internal/plan/risk"
)

// direction is a set of ways in which a value changes.
type direction uint

const (
	set direction = 1 << iota
	unset
	// replaced is for a value that is set before and after. A number is also raised or lowered.
	replaced
	raised
	lowered
	turnedOn
	turnedOff
	// added and removed are for the entries of a list or a map.
	added
	removed
	// reordered is for a list that keeps its entries, if their order counts.
	reordered

	changed = set | unset | replaced | raised | lowered | turnedOn | turnedOff | added | removed | reordered
)

// condition tells whether an effect applies to a change, given the rest of both configs.
type condition func(change) bool

// effect is one thing that a change to a key can do.
type effect struct {
	direction  direction
	conditions []condition
	// kind is empty for what is not judged.
	kind          risk.Kind
	message       string
	isInResources bool
	// isWhileOff tells that the effect is that of a key whose section is off. Any other needs the section on.
	isWhileOff bool
	// owner is set for a key that has no edits of its own. It is the key whose edit covers it.
	owner string
}

func (e effect) isUnknown() bool { return e.kind == "" }

// declaration is all that a change to a key can do.
type declaration []effect

// table holds declarations by key.
type table map[string]declaration

// harmless declares that no change to a key breaks anything.
var harmless = declaration{}

func risks(kind risk.Kind, d direction, message string) declaration {
	return declaration{{direction: d, kind: kind, message: message}}
}

func refusal(d direction, message string) declaration    { return risks(risk.Refusal, d, message) }
func data(d direction, message string) declaration       { return risks(risk.Data, d, message) }
func quorum(d direction, message string) declaration     { return risks(risk.Quorum, d, message) }
func exposure(d direction, message string) declaration   { return risks(risk.Exposure, d, message) }
func outage(d direction, message string) declaration     { return risks(risk.Outage, d, message) }
func drain(d direction, message string) declaration      { return risks(risk.Drain, d, message) }
func protection(d direction, message string) declaration { return risks(risk.Protection, d, message) }

// notJudged declares that Slipway cannot tell what a change does. The message says what it would have to know.
func notJudged(d direction, message string) declaration {
	return declaration{{direction: d, message: message}}
}

// partOf declares that a key changes only as a part of another: an entry of a list, or a section that a key selects.
func partOf(owner string) declaration { return declaration{{owner: owner}} }

// all joins declarations.
func all(parts ...declaration) declaration { return slices.Concat(parts...) }

// when limits the effects to the changes that meet every condition.
func (d declaration) when(conditions ...condition) declaration {
	limited := slices.Clone(d)
	for i := range limited {
		limited[i].conditions = slices.Concat(conditions, limited[i].conditions)
	}
	return limited
}

// inResources marks effects that the rules about resources find too.
func (d declaration) inResources() declaration {
	marked := slices.Clone(d)
	for i := range marked {
		marked[i].isInResources = true
	}
	return marked
}

// whileOff limits the effects to a section that is off, for a key that something else reads too.
func (d declaration) whileOff() declaration {
	marked := slices.Clone(d)
	for i := range marked {
		marked[i].isWhileOff = true
	}
	return marked
}

func (d declaration) owner() string {
	if len(d) == 0 {
		return ""
	}
	return d[0].owner
}

func (d declaration) matching(c change) []effect {
	var effects []effect
	for _, e := range d {
		fails := func(holds condition) bool { return !holds(c) }
		applies := e.direction&c.direction != 0 && e.isWhileOff == c.isOff
		if applies && !slices.ContainsFunc(e.conditions, fails) {
			effects = append(effects, e)
		}
	}
	return effects
}

// under returns the table with a section's path before each key.
func (t table) under(section string) table {
	moved := table{}
	for key, declared := range t {
		moved[section+"."+key] = declared
	}
	return moved
}

func merge(tables ...table) table {
	merged := table{}
	for _, t := range tables {
		maps.Copy(merged, t)
	}
	return merged
}

// entryKeys declares the keys of a list's entries, which are judged whole.
func entryKeys(list string, keys ...string) table {
	t := table{}
	for _, key := range keys {
		t[list+"[]."+key] = partOf(list)
	}
	return t
}
