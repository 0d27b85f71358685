package report

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"
)

var trailingSpace = regexp.MustCompile(` +\n`)

func (r *Report) text() string {
	var b strings.Builder
	section := func(heading string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&b, "%s\n  %s\n\n", heading, strings.Join(lines, "\n  "))
		}
	}
	var risks, warnings []string
	for _, found := range r.Risks {
		risks = append(risks, fmt.Sprintf("[%s] %s", found.Kind, oneLine(found.Message)))
	}
	section("Risks:", risks)
	if r.billed() {
		fmt.Fprintln(&b, oneLine(r.costHeadline()))
		table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
		for _, row := range r.costRows() {
			fmt.Fprintf(table, "  %s\t%s\t%s\t%s\n", oneLine(row[0]), row[1], row[2], row[3])
		}
		_ = table.Flush() // a Builder does not fail
		fmt.Fprintf(&b, "  %s\n\n", oneLine(r.costBasis()))
	}
	section("Drift:", r.changeLines(r.Drift))
	section("Changes:", r.changeLines(r.Changes))
	for _, warning := range r.Warnings {
		if !r.set.Live || !slices.Contains(r.set.Warnings, warning) { // the engine has shown its own
			warnings = append(warnings, oneLine(warning))
		}
	}
	section("Warnings:", warnings)
	fmt.Fprintf(&b, "%s\n%s\n", r.summary(), r.basis())
	return trailingSpace.ReplaceAllString(b.String(), "\n")
}
