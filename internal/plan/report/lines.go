package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// signs are those that a diff is coloured by.
var signs = map[change.Action]string{change.Create: "+", change.Update: "!", change.Restart: "!", change.Replace: "!", change.Delete: "-"}

// components gives each resource's topmost component.
func (r *Report) components() func(plan.Resource) string {
	byURN := map[string]plan.Resource{}
	for _, res := range slices.Concat(r.set.Before, r.set.After) {
		byURN[res.URN] = res
	}
	return func(res plan.Resource) string {
		name := "stack"
		for parent, ok := byURN[res.Options.Parent]; ok; parent, ok = byURN[parent.Options.Parent] {
			name = parent.Name
		}
		return name
	}
}

// changeLines lists changes by component. Resources that change alike share an entry.
func (r *Report) changeLines(changes []change.Change) (lines []string) {
	type entry struct{ component, heading, fields string }
	var order []entry
	names, componentOf := map[entry][]string{}, r.components()
	for _, c := range changes {
		if c.Resource.Options.Component {
			continue
		}
		e := entry{componentOf(c.Resource), fmt.Sprintf("%s %s %s", signs[c.Action], c.Action, c.Resource.Kind()), fieldLines(c)}
		if names[e] == nil {
			order = append(order, e)
		}
		names[e] = append(names[e], c.Resource.Name)
	}
	slices.SortStableFunc(order, func(a, b entry) int { return cmp.Compare(a.component, b.component) })
	for i, e := range order {
		if i == 0 || e.component != order[i-1].component {
			lines = append(lines, "# "+oneLine(e.component))
		}
		for some := range slices.Chunk(names[e], namesPerLine) {
			lines = append(lines, oneLine(e.heading+" "+strings.Join(some, ", ")))
		}
		lines = slices.AppendSeq(lines, strings.FieldsFuncSeq(e.fields, func(r rune) bool { return r == '\n' }))
	}
	return lines
}

const namesPerLine = 4

func fieldLines(c change.Change) string {
	var b strings.Builder
	if c.Action == change.Delete && !c.Destroys() {
		b.WriteString("-     only from the state: the resource itself stays\n")
	}
	if c.Resource.Type == protocol.GuardType { // it only repeats settings, and the risks have its refusals
		return ""
	}
	for _, f := range c.Fields {
		sign, text := "!", fromTo(encode(f.Before), encode(f.After))
		switch {
		case f.Before == nil && f.After == nil, f.Before == plan.Secret && f.After == plan.Secret:
			text = "changes"
		case f.Before == nil:
			sign, text = "+", shorten(encode(f.After), longest)
		case f.After == nil:
			sign, text = "-", shorten(encode(f.Before), longest)
		}
		fmt.Fprintf(&b, "%s     %s: %s\n", sign, oneLine(f.Path.String()), oneLine(text))
	}
	return b.String()
}

// longest is how much of a value is shown. The JSON report has all of it.
const longest = 300

// fromTo skips the start of long values up to near their first difference.
func fromTo(before, after string) string {
	was, is, same := []rune(before), []rune(after), 0
	for same < min(len(was), len(is)) && was[same] == is[same] {
		same++
	}
	if skip := same - longest/2; skip > 0 {
		before, after = "..."+string(was[skip:]), "..."+string(is[skip:])
	}
	return shorten(before, longest) + " -> " + shorten(after, longest)
}

func encode(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is a plain JSON value
	return strings.TrimSpace(b.String())
}

func shorten(text string, most int) string {
	if short := fmt.Sprintf("%.*s", most, text); short != text {
		return short + "..."
	}
	return text
}

// oneLine keeps users' text from starting a line, and from steering a terminal.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, shorten(text, 1000))
}
