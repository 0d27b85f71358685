package keys

import (
	"maps"
	"reflect"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

// walker goes through two configs side by side, and collects their differences.
type walker struct {
	before, after *settings
	changes       []change
}

func (w *walker) add(at place, d direction, removed, added []string) {
	if declarations[at.pattern].owner() != "" {
		return
	}
	found := change{place: at, before: w.before, after: w.after, direction: d, removed: removed, added: added}
	w.changes = append(w.changes, found)
}

// visit compares two values of one type.
func (w *walker) visit(at place, before, after reflect.Value) {
	if oldValues, areValues := reflect.TypeAssert[config.Values](before); areValues {
		newValues, _ := reflect.TypeAssert[config.Values](after)
		w.visitValues(at, oldValues, newValues)
		return
	}
	switch {
	case isSection(before.Type()) && before.Kind() == reflect.Pointer:
		w.visitOptionalSection(at, before, after)
	case isSection(before.Type()):
		w.visitSection(at, before, after)
	case before.Kind() == reflect.Map:
		w.visitMap(at, before, after)
	case before.Kind() == reflect.Slice:
		w.visitList(at, before, after)
	default:
		w.visitScalar(at, before, after)
	}
}

func (w *walker) visitOptionalSection(at place, before, after reflect.Value) {
	switch {
	case before.IsNil() && after.IsNil():
	case before.IsNil():
		w.add(at, set, nil, []string{text(after)})
		w.visitOverrides(at, after)
	case after.IsNil():
		w.add(at, unset, []string{text(before)}, nil)
	default:
		w.visitSection(at, before.Elem(), after.Elem())
	}
}

func (w *walker) visitSection(at place, before, after reflect.Value) {
	if oldSwitch := before.FieldByName("Enabled"); oldSwitch.IsValid() && !at.isOff {
		newSwitch := after.FieldByName("Enabled")
		if isOn(oldSwitch) != isOn(newSwitch) {
			w.visitScalar(at.field("enabled"), oldSwitch, newSwitch)
			if isOn(newSwitch) {
				w.visitOverrides(at, after)
			}
			return
		}
		at.isOff = !isOn(newSwitch)
	}
	for _, field := range keyFields(before.Type()) {
		w.visit(at.field(keyOf(field)), before.FieldByIndex(field.Index), after.FieldByIndex(field.Index))
	}
}

func isOn(v reflect.Value) bool {
	v = reflect.Indirect(v)
	return v.IsValid() && v.Bool()
}

// visitOverrides lists the charts and free-form settings of a section that is turned on. The section's own edit stands
// for its other keys, but cannot vouch for these.
func (w *walker) visitOverrides(at place, section reflect.Value) {
	at.isNew = true
	section = reflect.Indirect(section)
	if !section.IsValid() {
		return
	}
	for _, field := range keyFields(section.Type()) {
		inner, value := at.field(keyOf(field)), section.FieldByIndex(field.Index)
		if field.Type == reflect.TypeFor[config.Chart]() || wellKnown[inner.pattern] != nil {
			w.visit(inner, reflect.Zero(field.Type), value)
		} else if isSection(field.Type) {
			w.visitOverrides(inner, value)
		}
	}
}

func (w *walker) visitMap(at place, before, after reflect.Value) {
	names := map[string]reflect.Value{}
	for _, key := range slices.Concat(before.MapKeys(), after.MapKeys()) {
		names[key.String()] = key
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		entry := at.named(name)
		oldValue, newValue := before.MapIndex(names[name]), after.MapIndex(names[name])
		switch {
		case !oldValue.IsValid():
			w.add(entry, added, nil, []string{entryText(newValue)})
		case !newValue.IsValid():
			w.add(entry, removed, []string{entryText(oldValue)}, nil)
		case isSection(oldValue.Type()):
			entry.pattern += ".NAME"
			w.visit(entry, oldValue, newValue)
		case !isSame(oldValue, newValue):
			d := replaced | trend(oldValue, newValue)
			w.add(entry, d, []string{entryText(oldValue)}, []string{entryText(newValue)})
		}
	}
}

// visitList ignores the order of the entries, unless that counts.
func (w *walker) visitList(at place, before, after reflect.Value) {
	oldEntries, newEntries := entryTexts(before), entryTexts(after)
	lost, gained := without(oldEntries, newEntries), without(newEntries, oldEntries)
	var d direction
	if len(lost) > 0 {
		d |= removed
	}
	if len(gained) > 0 {
		d |= added
	}
	if len(gained) > 0 && len(oldEntries) == 0 {
		d |= set
	}
	if d == 0 && at.pattern == orderedList && !slices.Equal(oldEntries, newEntries) {
		w.add(at, reordered, oldEntries, newEntries)
	}
	if d != 0 {
		w.add(at, d, lost, gained)
	}
}

// without returns the entries of a list that another lacks.
func without[T comparable](list, others []T) []T {
	isOther := map[T]bool{}
	for _, other := range others {
		isOther[other] = true
	}
	return slices.DeleteFunc(slices.Clone(list), func(entry T) bool { return isOther[entry] })
}

func (w *walker) visitScalar(at place, before, after reflect.Value) {
	if isSame(before, after) {
		return
	}
	oldText, newText := text(before), text(after)
	switch {
	case newText == "true" && isSwitch(after.Type()):
		w.add(at, turnedOn, []string{"false"}, []string{"true"})
	case oldText == "true" && isSwitch(before.Type()):
		w.add(at, turnedOff, []string{"true"}, []string{"false"})
	case oldText == "":
		w.add(at, set, nil, []string{newText})
	case newText == "":
		w.add(at, unset, []string{oldText}, nil)
	default:
		w.add(at, replaced|trend(before, after), []string{oldText}, []string{newText})
	}
}

// isSame takes a secret whose value is not at hand for the same as any other.
func isSame(before, after reflect.Value) bool {
	oldSecret, wasSecret := reflect.TypeAssert[config.Secret](before)
	newSecret, isSecret := reflect.TypeAssert[config.Secret](after)
	if wasSecret && isSecret && oldSecret != "" && newSecret != "" {
		return oldSecret == newSecret || oldSecret == config.Deferred || newSecret == config.Deferred
	}
	return reflect.DeepEqual(before.Interface(), after.Interface())
}

// trend tells whether a number or a duration is raised or lowered.
func trend(before, after reflect.Value) direction {
	before, after = reflect.Indirect(before), reflect.Indirect(after)
	switch {
	case !before.CanInt():
		return 0
	case after.Int() > before.Int():
		return raised
	}
	return lowered
}

// visitValues finds a change for each leaf of two trees of Helm values. A list is a leaf, since Helm replaces it whole.
func (w *walker) visitValues(at place, before, after map[string]any) {
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		inner := at.value(name)
		oldValue, wasSet := before[name]
		newValue, isSet := after[name]
		oldTree, _ := oldValue.(map[string]any)
		newTree, _ := newValue.(map[string]any)
		wasLeaf, isLeaf := wasSet && len(oldTree) == 0, isSet && len(newTree) == 0
		switch {
		case wasLeaf && isLeaf && !isSameValue(oldValue, newValue):
			w.add(inner, replaced, valueTexts(oldValue), valueTexts(newValue))
		case wasLeaf && !isLeaf:
			w.add(inner, removed, valueTexts(oldValue), nil)
		case !wasLeaf && isLeaf:
			w.add(inner, added, nil, valueTexts(newValue))
		}
		w.visitValues(inner, oldTree, newTree)
	}
}

func isSameValue(before, after any) bool {
	if before == nil || after == nil {
		return before == after
	}
	return isSame(reflect.ValueOf(before), reflect.ValueOf(after))
}
