package report

import (
	"fmt"
	"slices"
	"strings"
)

// The bounds of a Markdown report's size. The upper one is GitHub's limit for a comment.
const (
	MinBytes = 4000
	MaxBytes = 65536
)

// markdown shortens the report until it fits. The changes go first, then the picture, and the risks last.
func (r *Report) markdown(maxBytes int) string {
	page := markdownPage{
		report:     r,
		drift:      r.changeLines(r.Drift),
		changes:    r.changeLines(r.Changes),
		picture:    r.picture(),
		maxEntries: maxBytes,
	}
	page.maxDiffLines = max(len(page.changes), len(page.drift))
	for {
		text := page.render()
		switch {
		case len(text) <= maxBytes:
			return text
		case page.maxDiffLines > 0:
			page.maxDiffLines = min(page.maxDiffLines, maxBytes) * 3 / 4
		case page.picture != "":
			page.picture = ""
		case page.maxEntries > 0:
			page.maxEntries = page.maxEntries * 3 / 4
		default:
			return text
		}
	}
}

// markdownPage is a report with the limits that it is cut to.
type markdownPage struct {
	report  *Report
	drift   []string
	changes []string
	picture string
	// maxDiffLines limits the drift and the changes.
	maxDiffLines int
	// maxEntries limits each of the other lists.
	maxEntries int
}

func (p markdownPage) render() string {
	sections := []string{
		p.heading(),
		p.findings("Risks", p.report.riskFindings()),
		p.findings("Not judged", p.report.unjudgedFindings()),
		p.list(p.report.otherEditsHeading(), p.report.otherEditLines()),
		p.cost(),
		p.diff("### Drift\n\n", p.drift, ""),
		p.diff("<details><summary>Changes, field by field</summary>\n\n", p.changes, "\n</details>\n"),
		p.diagram(),
		p.list("Warnings", p.report.Warnings),
		"_" + p.report.basis() + "_\n",
	}
	return strings.Join(sections, "")
}

func (p markdownPage) heading() string {
	title := "Plan"
	if p.report.set.Live {
		title = "Preview"
	}
	stack := literal(shorten(p.report.stack, 100))
	return fmt.Sprintf("## %s of stack %s\n\n%s\n\n", title, stack, p.report.headline())
}

func (p markdownPage) findings(heading string, findings []finding) string {
	var entries []string
	for _, found := range findings {
		indent := ""
		if len(found.edits) > 0 {
			indent = "  "
			entries = append(entries, "- "+editsAsOneEntry(found.edits))
		}
		for _, note := range found.notes {
			label := ""
			if note.kind != "" {
				label = fmt.Sprintf("**%s:** ", note.kind)
			}
			entries = append(entries, indent+"- "+label+literal(note.message))
		}
	}
	return block("### "+heading+"\n\n", cut(entries, p.maxEntries, "- "), "")
}

// editsAsOneEntry shows only the first few of many keys, so that they cannot crowd out their risks.
func editsAsOneEntry(edits []string) string {
	const shown = 5
	var lines []string
	for _, line := range cut(edits, shown, "") {
		lines = append(lines, literal(line))
	}
	return strings.Join(lines, "<br>")
}

func (p markdownPage) cost() string {
	if !p.report.hasCost() {
		return ""
	}
	var rows []string
	for _, row := range p.report.costRows() {
		rows = append(rows, fmt.Sprintf("| %s | %s | %s | %s |", literal(row.item), row.quantity, row.monthly, row.change))
	}
	headline := literal(shorten(p.report.costHeadline(), 200))
	opening := "### Cost\n\n" + headline + "\n\n| Item | Quantity | A month | Change |\n|---|--:|--:|--:|\n"
	closing := "\n" + literal(shorten(p.report.costBasis(), 150)) + "\n"
	return block(opening, cut(rows, p.maxEntries, "| "), closing)
}

// diff needs no escaping: every line starts with a sign of ours, so none can end the code block.
func (p markdownPage) diff(opening string, lines []string, closing string) string {
	return block(opening+"```diff\n", cut(lines, p.maxDiffLines, "# "), "```\n"+closing)
}

func (p markdownPage) diagram() string {
	if p.picture == "" {
		return ""
	}
	return "```mermaid\n" + p.picture + "```\n\n"
}

func (p markdownPage) list(heading string, lines []string) string {
	var entries []string
	for _, line := range lines {
		entries = append(entries, "- "+literal(line))
	}
	return block("### "+heading+"\n\n", cut(entries, p.maxEntries, "- "), "")
}

// block puts lines between an opening and a closing. Without lines, it is empty.
func block(opening string, lines []string, closing string) string {
	if len(lines) == 0 {
		return ""
	}
	return opening + strings.Join(lines, "\n") + "\n" + closing + "\n"
}

// cut keeps the first lines. It adds one, which starts with the prefix, that says how many are left out.
func cut(lines []string, maxLines int, prefix string) []string {
	if len(lines) <= maxLines {
		return lines
	}
	note := fmt.Sprintf("%s%d more lines do not fit; --format text --details has all", prefix, len(lines)-maxLines)
	return slices.Concat(lines[:maxLines], []string{note})
}

var escaper = strings.NewReplacer(
	// These would start HTML.
	"&", "&amp;", "<", "&lt;", ">", "&gt;",
	// These would start Markdown.
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "$", `\$`,
	// The zero-width spaces keep GitHub from making mentions, references and links.
	"@", "@&#8203;", "#", "\\#&#8203;", "://", ":&#8203;//", "www.", "www&#8203;.",
)

// literal keeps text from becoming markup.
func literal(text string) string { return escaper.Replace(oneLine(text)) }
