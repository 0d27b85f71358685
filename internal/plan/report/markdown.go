package report

import (
	"fmt"
	"strings"
)

// The bounds of a Markdown report's size. The upper one is GitHub's limit for a comment.
const (
	MinBytes = 4000
	MaxBytes = 65536
)

// markdown shortens its lists until it fits. The changes go first, and the risks last.
func (r *Report) markdown(maxBytes int) string {
	m := markdown{Report: r, drift: r.changeLines(r.Drift), changes: r.changeLines(r.Changes), picture: r.picture()}
	m.mostLines, m.mostEntries = maxBytes, maxBytes
	for {
		text := m.String()
		switch {
		case len(text) <= maxBytes:
			return text
		case m.mostLines > 0:
			m.mostLines = min(m.mostLines, max(len(m.changes), len(m.drift))) * 3 / 4
		case m.picture != "":
			m.picture = ""
		case m.mostEntries > 0:
			m.mostEntries = m.mostEntries * 3 / 4
		default:
			return text
		}
	}
}

type markdown struct {
	*Report
	drift, changes         []string
	picture                string
	mostLines, mostEntries int
}

func (m markdown) String() string {
	var b strings.Builder
	what := "Plan"
	if m.set.Live {
		what = "Preview"
	}
	fmt.Fprintf(&b, "## %s of stack %s\n\n%s\n\n", what, literal(shorten(m.stack, 100)), m.summary())

	var risks, warnings []string
	for _, found := range m.Risks {
		risks = append(risks, fmt.Sprintf("- **%s:** %s", found.Kind, literal(found.Message)))
	}
	if len(risks) == 0 && !m.isNew() {
		b.WriteString("No risk found.\n\n")
	}
	block(&b, "### Risks\n\n", cut(risks, m.mostEntries, "- "), "")
	if m.billed() {
		var rows []string
		for _, row := range m.costRows()[1:] {
			rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s |", literal(row[0]), row[1], row[2], row[3]))
		}
		heading := fmt.Sprintf("### Cost\n\n%s\n\n| Item | Quantity | A month | Change |\n|---|--:|--:|--:|\n", literal(shorten(m.costHeadline(), 200)))
		block(&b, heading, cut(rows, m.mostEntries, "| "), "\n"+literal(shorten(m.costBasis(), 150))+"\n")
	}
	// Every line starts with a sign of ours, so none can end the code block.
	block(&b, "### Drift\n\n```diff\n", cut(m.drift, m.mostLines, "# "), "```\n")
	block(&b, "<details><summary>Changes, field by field</summary>\n\n```diff\n", cut(m.changes, m.mostLines, "# "), "```\n\n</details>\n")
	if m.picture != "" {
		fmt.Fprintf(&b, "```mermaid\n%s```\n\n", m.picture)
	}
	for _, warning := range m.Warnings {
		warnings = append(warnings, "- "+literal(warning))
	}
	block(&b, "### Warnings\n\n", cut(warnings, m.mostEntries, "- "), "")
	fmt.Fprintf(&b, "_%s_\n", m.basis())
	return b.String()
}

func block(b *strings.Builder, opening string, lines []string, closing string) {
	if len(lines) > 0 {
		fmt.Fprintf(b, "%s%s\n%s\n", opening, strings.Join(lines, "\n"), closing)
	}
}

// cut keeps the first lines, and says how many are left out.
func cut(lines []string, most int, prefix string) []string {
	if len(lines) <= most {
		return lines
	}
	return append(lines[:most:most], fmt.Sprintf("%s%d more lines do not fit; --format text has all", prefix, len(lines)-most))
}

// The zero-width spaces keep GitHub from making mentions, references and links.
var escaper = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	"@", "@&#8203;", "#", "\\#&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// literal keeps text from becoming markup.
func literal(text string) string { return escaper.Replace(oneLine(text)) }
