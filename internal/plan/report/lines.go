package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// signs start the lines of each action. GitHub colours the lines of a diff by them.
var signs = map[change.Action]string{
	change.Create:  "+",
	change.Update:  "!",
	change.Restart: "!",
	change.Replace: "!",
	change.Delete:  "-",
}

const (
	namesPerLine = 4
	// maxValueLength is how much of a value is shown. The JSON report has all of it.
	maxValueLength = 300
	maxLineLength  = 1000
)

// changeGroup is what resources that change alike have in common.
type changeGroup struct {
	component string
	heading   string
	// fields holds the lines about the changed fields as one text, so that a group can be a map's key.
	fields string
}

// changeLines lists changes by component. Resources that change alike are listed together.
func (r *Report) changeLines(changes []change.Change) []string {
	tree := r.tree()
	var groups []changeGroup
	names := map[changeGroup][]string{}
	for _, c := range changes {
		if c.Resource.Options.Component {
			continue
		}
		group := changeGroup{
			component: tree.componentOf(c.Resource),
			heading:   fmt.Sprintf("%s %s %s", signs[c.Action], c.Action, c.Resource.Kind()),
			fields:    strings.Join(fieldLines(c), "\n"),
		}
		if names[group] == nil {
			groups = append(groups, group)
		}
		names[group] = append(names[group], c.Resource.Name)
	}
	slices.SortStableFunc(groups, func(a, b changeGroup) int { return cmp.Compare(a.component, b.component) })

	var lines []string
	for i, group := range groups {
		if i == 0 || group.component != groups[i-1].component {
			lines = append(lines, "# "+oneLine(group.component))
		}
		for someNames := range slices.Chunk(names[group], namesPerLine) {
			lines = append(lines, oneLine(group.heading+" "+strings.Join(someNames, ", ")))
		}
		if group.fields != "" {
			lines = append(lines, strings.Split(group.fields, "\n")...)
		}
	}
	return lines
}

func fieldLines(c change.Change) []string {
	// The guard only repeats settings, and its refusals are among the risks.
	if c.Resource.Type == protocol.GuardType {
		return nil
	}
	var lines []string
	if c.Action == change.Delete && !c.Destroys() {
		lines = append(lines, "-     only from the state: the resource itself stays")
	}
	for _, field := range c.Fields {
		sign, text := describeField(field)
		lines = append(lines, fmt.Sprintf("%s     %s: %s", sign, oneLine(field.Path.String()), oneLine(text)))
	}
	return lines
}

// describeField returns the sign and the text of a field's line.
func describeField(field change.Field) (string, string) {
	switch {
	case field.Before == nil && field.After == nil:
		return "!", "changes"
	case field.Before == plan.Secret && field.After == plan.Secret:
		return "!", "changes"
	case field.Before == nil:
		return "+", shorten(encode(field.After), maxValueLength)
	case field.After == nil:
		return "-", shorten(encode(field.Before), maxValueLength)
	}
	return "!", beforeAndAfter(encode(field.Before), encode(field.After))
}

// beforeAndAfter skips the start of long values, so that their first difference is in the part that is shown.
func beforeAndAfter(before, after string) string {
	oldRunes := []rune(config.Redact(before))
	newRunes := []rune(config.Redact(after))
	shared := 0
	for shared < min(len(oldRunes), len(newRunes)) && oldRunes[shared] == newRunes[shared] {
		shared++
	}
	skipped := shared - maxValueLength/2
	if skipped > 0 {
		before = "..." + string(oldRunes[skipped:])
		after = "..." + string(newRunes[skipped:])
	}
	return shorten(before, maxValueLength) + " -> " + shorten(after, maxValueLength)
}

// encode writes a value as JSON, with characters such as < left as they are.
func encode(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // A plain JSON value always encodes.
	return strings.TrimSpace(text.String())
}

// shorten cuts a text to a number of characters, and marks the cut. It first hides any pasted secret, which nothing
// could recognise once it is cut or escaped.
func shorten(text string, maxLength int) string {
	text = config.Redact(text)
	runes := []rune(text)
	if len(runes) <= maxLength {
		return text
	}
	return string(runes[:maxLength]) + "..."
}

// oneLine keeps users' text from starting a line, and from steering a terminal.
func oneLine(text string) string {
	blankControl := func(character rune) rune {
		if !unicode.IsGraphic(character) {
			return ' '
		}
		return character
	}
	return strings.Map(blankControl, shorten(text, maxLineLength))
}
