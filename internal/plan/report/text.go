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
	var warnings []string
	for _, warning := range r.Warnings {
		shownByEngine := r.set.Live && slices.Contains(r.set.Warnings, warning)
		if !shownByEngine {
			warnings = append(warnings, warning)
		}
	}
	sections := []string{
		textSection("Risks:", findingsText(r.riskFindings())),
		textSection("Not judged:", findingsText(r.unjudgedFindings())),
		textSection(r.otherEditsHeading()+":", r.otherEditLines()),
		r.costText(),
		textSection("Drift:", r.changeLines(r.Drift)),
		textSection("Changes:", r.changeText()),
		textSection("Warnings:", warnings),
		r.headline() + "\n",
		r.basis() + "\n",
	}
	return trailingSpace.ReplaceAllString(strings.Join(sections, ""), "\n")
}

func findingsText(findings []finding) []string {
	var lines []string
	for _, found := range findings {
		lines = append(lines, found.edits...)
		indent := ""
		if len(found.edits) > 0 {
			indent = "  "
		}
		for _, note := range found.notes {
			label := ""
			if note.kind != "" {
				label = fmt.Sprintf("[%s] ", note.kind)
			}
			lines = append(lines, indent+label+note.message)
		}
	}
	return lines
}

func (r *Report) changeText() []string {
	all := r.changeLines(r.Changes)
	if r.Details || r.isNewStack() {
		return all
	}
	folded := r.changeLines(r.foldedChanges())
	if slices.Equal(folded, all) {
		return all
	}
	return append(folded, "With --details, plan and preview list every resource and field.")
}

// textSection indents lines under a heading. Without lines, it is empty.
func textSection(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintln(&text, heading)
	for _, line := range lines {
		fmt.Fprintln(&text, "  "+oneLine(line))
	}
	return text.String() + "\n"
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
