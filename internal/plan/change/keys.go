package change

import (
	"reflect"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

// Keys is the part of an update that comes from the stack file. Its zero value explains no change.
type Keys struct {
	Edits []edit.Edit
	// Effect is what the edits alone do: it compares two runs of one program, with the old and the new slipway: keys.
	// It is nil if there are no such edits, or if their effect is not known.
	Effect *Set
	// Doubt is a sentence that says why the edits or their effect are not known. It is empty if both are.
	Doubt string
}

// Unexplained returns the changes that the edits of keys do not account for. Where they account for a part of a
// change, it has only the other fields.
func (s *Set) Unexplained() []Change {
	expected := map[string]Change{}
	if s.Keys.Effect != nil {
		for _, c := range s.Keys.Effect.Changes {
			expected[c.URN] = c
		}
	}
	var unexplained []Change
	for _, c := range s.Changes {
		if c.Resource.Options.Component || c.Object != "" {
			continue
		}
		effect, isExpected := expected[c.URN]
		if !isExpected || !isLike(c.Action, effect.Action) {
			unexplained = append(unexplained, c)
			continue
		}
		// In a cluster that is yet to be built, the plugin cannot fill in its defaults, so they all seem to change.
		if s.Live && expected[effect.Resource.Options.Provider].Action == Replace {
			continue
		}
		c.Fields = s.fieldsBeyond(c, effect)
		if len(c.Fields) > 0 {
			unexplained = append(unexplained, c)
		}
	}
	return unexplained
}

// isLike takes all edits of a resource as alike, because their fields tell them apart.
func isLike(action, other Action) bool {
	isEdit := func(action Action) bool { return action != Create && action != Delete }
	return action == other || (isEdit(action) && isEdit(other))
}

// fieldsBeyond returns the fields of a change that the expected change lacks.
func (s *Set) fieldsBeyond(actual, expected Change) []Field {
	// Most fields are found here, which keeps the time linear for a long list.
	exact := map[string]bool{}
	for _, field := range expected.Fields {
		exact[asJSON(field)] = true
	}
	var beyond []Field
	for _, field := range actual.Fields {
		if exact[asJSON(field)] {
			continue
		}
		if s.Live && (isDerived(actual.Resource, field) || isPlanned(actual.Resource, field, expected)) {
			continue
		}
		beyond = append(beyond, field)
	}
	return beyond
}

// isDerived finds a field of the engine's preview that only follows from other changes.
func isDerived(r plan.Resource, field Field) bool {
	if field.After == plan.Unknown {
		return true
	}
	// The Kubernetes plugin gives an object this namespace while it does not know that its kind has none.
	if field.Path.String() == "metadata.namespace" && field.Before == "default" && field.After == nil {
		return true
	}
	// It computes these from the chart and its values.
	return r.Class() == "kubernetes:Release" && (field.Path[0] == "checksum" || field.Path[0] == "resourceNames")
}

// isPlanned looks for a field of the engine's preview in a change of an offline plan.
func isPlanned(r plan.Resource, field Field, planned Change) bool {
	// The Kubernetes plugin turns a Secret's stringData into data.
	if r.Class() == "kubernetes:Secret" && field.Path[0] == "data" && planned.Touches("stringData") {
		return true
	}
	return slices.ContainsFunc(planned.Fields, field.resembles)
}

// resembles compares a field of the engine's preview with one of an offline plan. Plugins fill in defaults and the
// plan has symbols, so only plain values can contradict each other.
func (f Field) resembles(planned Field) bool {
	if !f.Overlaps(planned) {
		return false
	}
	if len(f.Path) != len(planned.Path) {
		return true
	}
	// Both come from the same program and keys. If the new values differ, the plan has derived its values from made-up
	// ones, as for a name that is a checksum of addresses.
	if contradict(f.After, planned.After) {
		return true
	}
	return !contradict(f.Before, planned.Before)
}

// Overlaps tells whether two fields are the same, or one holds the other.
func (f Field) Overlaps(other Field) bool {
	shared := min(len(f.Path), len(other.Path))
	return slices.Equal(f.Path[:shared], other.Path[:shared])
}

func contradict(value, other any) bool {
	return isPlain(value) && isPlain(other) && !reflect.DeepEqual(value, other)
}

// isPlain is false for a placeholder or a symbol, which have brackets, and for anything that may hold one.
func isPlain(value any) bool {
	switch value := value.(type) {
	case bool, float64:
		return true
	case string:
		return !strings.Contains(value, "[")
	}
	return false
}
