package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// mostBoxes keeps the picture of a program with many components small.
const mostBoxes = 12

var notPlain = regexp.MustCompile(`[^\pL\pN ,./-]`)

// label writes all that Mermaid could take for syntax as its entity code.
func label(text string) string {
	return notPlain.ReplaceAllStringFunc(shorten(text, 40), func(s string) string { return fmt.Sprintf("#%d;", []rune(s)[0]) })
}

// picture draws the platform after the update, with a thick border on each component that changes.
func (r *Report) picture() string {
	if r.set.Partial {
		return ""
	}
	componentOf, used, changed := r.components(), map[string]bool{}, map[string]bool{}
	for _, res := range r.set.After {
		used[componentOf(res)] = used[componentOf(res)] || !res.Options.Component
	}
	for _, c := range r.Changes {
		changed[componentOf(c.Resource)] = changed[componentOf(c.Resource)] || !c.Resource.Options.Component && !r.isNew()
	}
	var outside, inside strings.Builder
	ids, drawn := map[string]string{}, map[string]bool{}
	for _, res := range r.set.After {
		if !res.Options.Component || componentOf(res) != "stack" || res.Kind() == "Gate" || !used[res.Name] || drawn[res.Name] || len(drawn) == mostBoxes {
			continue
		}
		drawn[res.Name] = true
		id, text, where := fmt.Sprint("c", len(drawn)), label(res.Name), &inside
		ids[res.Kind()] = id
		switch res.Kind() {
		case "Machines", "Firewall":
			where = &outside
		case "Cluster":
			text += nodeCounts(r.set.After, r.set.Tables)
		}
		fmt.Fprintf(where, "  %s[\"%s\"]\n", id, text)
		if changed[res.Name] {
			fmt.Fprintf(where, "  style %s stroke:#d73a49,stroke-width:4px\n", id)
		}
	}
	return fmt.Sprintf("flowchart LR\n%s  subgraph Kubernetes\n%s  end\n%s", &outside, &inside, arrows(ids))
}

func nodeCounts(resources []plan.Resource, tables plan.Tables) (text string) {
	counts := map[config.Role]int{}
	for _, role := range plan.Roles(resources) {
		counts[role]++
	}
	for _, r := range resources {
		if tables.Row(r.Type).NodeCountInput != "" {
			counts[config.Worker] += plan.Inputs[struct{ NodeCount int }](r).NodeCount
		}
	}
	for _, role := range []config.Role{config.ControlPlane, config.Worker} {
		if counts[role] > 0 {
			text += fmt.Sprintf("<br>%d x %s", counts[role], role)
		}
	}
	return text
}

// arrows joins the components that are there, by their kind.
func arrows(ids map[string]string) (text string) {
	for _, a := range [][3]string{
		{"Firewall", "guards", "Machines"}, {"Machines", "run", "Cluster"}, {"Tunnel", "leads to", "Ingress"},
		{"CertManager", "certifies", "Ingress"}, {"Ingress", "serves", "Cluster"}, {"GitOps", "deploys to", "Cluster"},
	} {
		if from, to := ids[a[0]], ids[a[2]]; from != "" && to != "" {
			text += fmt.Sprintf("  %s -->|%s| %s\n", from, a[1], to)
		}
	}
	return text
}
