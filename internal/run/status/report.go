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

// shortestSecret keeps words such as "git", which are secret only by their company, readable.
const shortestSecret = 8

// Report is what the checks found.
type Report struct {
	// OK tells that every line is.
	OK    bool   `json:"ok"`
	Lines []Line `json:"lines"`
}

// Without masks secrets. Lines quote controllers, which may repeat what they were given.
func (r Report) Without(secrets []string) Report {
	var pairs []string
	// The longest first, since one may begin with another.
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return cmp.Compare(len(b), len(a)) }) {
		if secret = strings.TrimSpace(secret); len(secret) >= shortestSecret {
			pairs = append(pairs, secret, "[secret]")
		}
	}
	mask := strings.NewReplacer(pairs...)
	r.Lines = slices.Clone(r.Lines)
	for i, line := range r.Lines {
		r.Lines[i].Detail, r.Lines[i].Next = mask.Replace(line.Detail), mask.Replace(line.Next)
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
		} else {
			fmt.Fprintf(table, "%s\tBAD\t%s\n\t\tNext: %s\n", line.Check, kube.OneLine(line.Detail), kube.OneLine(line.Next))
		}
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
