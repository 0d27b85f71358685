package status

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/slipway-platform/slipway/internal/kube"
)

// shortestSecret is the length from which a secret is masked. A shorter one, such as the user "git", is likely to be
// an ordinary word that is secret only because it is stored beside a password.
const shortestSecret = 8

// Report is what the checks found.
type Report struct {
	// OK tells that no line is bad.
	OK    bool   `json:"ok"`
	Lines []Line `json:"lines"`
}

// add appends the lines that the report does not have yet.
func (r *Report) add(lines ...Line) {
	for _, line := range lines {
		if !slices.Contains(r.Lines, line) {
			r.Lines = append(r.Lines, line)
			r.OK = r.OK && line.OK
		}
	}
}

// Without returns a copy in which secrets are masked. Lines quote controllers, which may repeat what they were given.
func (r Report) Without(secrets []string) Report {
	// One secret may begin with another, so the longest come first.
	secrets = slices.Clone(secrets)
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var replacements []string
	for _, secret := range secrets {
		secret = strings.TrimSpace(secret)
		if len(secret) >= shortestSecret {
			replacements = append(replacements, secret, "[secret]")
		}
	}
	mask := strings.NewReplacer(replacements...)

	r.Lines = slices.Clone(r.Lines)
	for i, line := range r.Lines {
		r.Lines[i].Detail = mask.Replace(line.Detail)
		r.Lines[i].Next = mask.Replace(line.Next)
	}
	return r
}

// WriteText writes a table, with the next step under each bad line.
func (r Report) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "CHECK\tSTATE\tDETAIL")
	for _, line := range r.Lines {
		if line.OK {
			fmt.Fprintf(table, "%s\tok\t%s\n", line.Check, kube.OneLine(line.Detail))
			continue
		}
		fmt.Fprintf(table, "%s\tBAD\t%s\n", line.Check, kube.OneLine(line.Detail))
		fmt.Fprintf(table, "\t\tNext: %s\n", kube.OneLine(line.Next))
	}
	return table.Flush()
}

// WriteJSON writes one JSON object.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}
