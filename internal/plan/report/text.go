package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
)

var trailingSpace = regexp.MustCompile(` +\n`)

// text writes the report for a terminal.
func (r *Report) text() string {
	var risks []string
	for _, found := range r.Risks {
		risks = append(risks, fmt.Sprintf("[%s] %s", found.Kind, oneLine(found.Message)))
	}
	var warnings []string
	for _, warning := range r.Warnings {
		shownByEngine := r.set.Live && slices.Contains(r.set.Warnings, warning)
		if !shownByEngine {
			warnings = append(warnings, oneLine(warning))
		}
	}
	sections := []string{
		textSection("Risks:", risks),
		r.costText(),
		textSection("Drift:", r.changeLines(r.Drift)),
		textSection("Changes:", r.changeLines(r.Changes)),
		textSection("Warnings:", warnings),
		r.summary() + "\n",
		r.basis() + "\n",
	}
	return trailingSpace.ReplaceAllString(strings.Join(sections, ""), "\n")
}

// textSection indents lines under a heading. Without lines, it is empty.
func textSection(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return heading + "\n  " + strings.Join(lines, "\n  ") + "\n\n"
}

func (r *Report) costText() string {
	if !r.hasCost() {
		return ""
	}
	var text strings.Builder
	fmt.Fprintln(&text, oneLine(r.costHeadline()))
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "  Item\tQuantity\tA month\tChange\n")
	for _, row := range r.costRows() {
		fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", oneLine(row.item), row.quantity, row.monthly, row.change)
	}
	_ = table.Flush() // Writing to a strings.Builder does not fail.
	fmt.Fprintf(&text, "  %s\n\n", oneLine(r.costBasis()))
	return text.String()
}
