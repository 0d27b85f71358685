package report

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// maxBoxes keeps the picture of a program with many components small.
const maxBoxes = 12

// The kinds of component that the picture treats apart.
const (
	clusterKind  = "Cluster"
	machinesKind = "Machines"
	// A Gate is a safeguard and no part of the platform, so it is not drawn.
	gateKind = "Gate"
)

// arrows join the components that a stack has, by their kinds.
var arrows = []struct{ from, label, to string }{
	{from: "Firewall", label: "guards", to: machinesKind},
	{from: machinesKind, label: "run", to: clusterKind},
	{from: "Tunnel", label: "leads to", to: "Ingress"},
	{from: "CertManager", label: "certifies", to: "Ingress"},
	{from: "Ingress", label: "serves", to: clusterKind},
	{from: "GitOps", label: "deploys to", to: clusterKind},
}

// contents is what a topmost component holds, apart from other components.
type contents struct {
	hasResources      bool
	hasCloudResources bool
	hasServers        bool
	hasObjects        bool
	changes           bool
}

// picture draws the platform after the update as a Mermaid flowchart. A component that changes gets a thick border.
func (r *Report) picture() string {
	if r.set.Partial {
		return ""
	}
	tree := r.tree()
	held := r.contentsByComponent(tree)

	var outside, inside strings.Builder
	idByKind := map[string]string{}
	drawn := map[string]bool{}
	for _, component := range r.set.After {
		holds := held[component.Name]
		isTopmost := component.Options.Component && tree.componentOf(component) == noComponent
		if !isTopmost || !holds.hasResources || component.Kind() == gateKind || drawn[component.Name] {
			continue
		}
		if len(drawn) == maxBoxes {
			break
		}
		drawn[component.Name] = true
		id := fmt.Sprintf("c%d", len(drawn))
		idByKind[component.Kind()] = id

		text := label(component.Name)
		area := &inside
		switch {
		case component.Kind() == clusterKind:
			text += r.nodeCounts()
		case holds.hasServers:
			// Any cloud's component that makes the servers has the place of Machines.
			idByKind[machinesKind] = id
			area = &outside
		case holds.hasCloudResources && !holds.hasObjects:
			area = &outside
		}
		fmt.Fprintf(area, "  %s[\"%s\"]\n", id, text)
		if holds.changes && !r.isNewStack() {
			fmt.Fprintf(area, "  style %s stroke:#d73a49,stroke-width:4px\n", id)
		}
	}
	return "flowchart LR\n" + outside.String() +
		"  subgraph Kubernetes\n" + inside.String() + "  end\n" +
		drawArrows(idByKind)
}

func (r *Report) contentsByComponent(tree resourceTree) map[string]contents {
	tables := r.set.Tables
	held := map[string]contents{}
	for _, resource := range r.set.After {
		if resource.Options.Component {
			continue
		}
		component := tree.componentOf(resource)
		holds := held[component]
		holds.hasResources = true
		switch {
		case resource.Package() == plan.KubernetesPackage:
			holds.hasObjects = true
		case tables.Row(resource.Type).Server != nil:
			holds.hasServers = true
		case tables.Of(resource.Type) != nil, tables.IsForeign(resource):
			holds.hasCloudResources = true
		}
		held[component] = holds
	}
	for _, c := range r.Changes {
		if c.Resource.Options.Component {
			continue
		}
		component := tree.componentOf(c.Resource)
		holds := held[component]
		holds.changes = true
		held[component] = holds
	}
	return held
}

// nodeCounts returns the lines of the cluster's box that count its nodes.
func (r *Report) nodeCounts() string {
	counts := map[config.Role]int{}
	for _, role := range plan.Roles(r.set.After) {
		counts[role]++
	}
	for _, resource := range r.set.After {
		if input := r.set.Tables.Row(resource.Type).NodeCountInput; input != "" {
			managedNodes, _ := resource.Inputs[input].(float64)
			counts[config.Worker] += int(managedNodes)
		}
	}
	var lines string
	for _, role := range []config.Role{config.ControlPlane, config.Worker} {
		if counts[role] > 0 {
			lines += fmt.Sprintf("<br>%d x %s", counts[role], role)
		}
	}
	return lines
}

func drawArrows(idByKind map[string]string) string {
	var lines strings.Builder
	for _, arrow := range arrows {
		from := idByKind[arrow.from]
		to := idByKind[arrow.to]
		if from != "" && to != "" {
			fmt.Fprintf(&lines, "  %s -->|%s| %s\n", from, arrow.label, to)
		}
	}
	return lines.String()
}

var maybeSyntax = regexp.MustCompile(`[^\pL\pN ,./-]`)

// label writes each character that Mermaid could take for syntax as its entity code.
func label(text string) string {
	return maybeSyntax.ReplaceAllStringFunc(shorten(text, 40), func(character string) string {
		return fmt.Sprintf("#%d;", []rune(character)[0])
	})
}
