package risk

import (
	"regexp"
	"strings"
)

// nodeRefusal matches a refusal that is about one node, and has the node's name and the reason.
var nodeRefusal = regexp.MustCompile(`^node (\S+) \(generation \d+\) (.*)$`)

// foldRefusals says once what is refused for several nodes alike, as happens for an edit of their pool.
func foldRefusals(refusals []string) []string {
	var folded []string
	positions := map[string]int{}
	nodes := map[string][]string{}
	for _, refusal := range refusals {
		parts := nodeRefusal.FindStringSubmatch(refusal)
		if parts == nil {
			folded = append(folded, refusal)
			continue
		}
		node := parts[1]
		reason := strings.ReplaceAll(parts[2], ".generations."+node+" ", ".generations.NODE ")
		if nodes[reason] == nil {
			positions[reason] = len(folded)
			folded = append(folded, refusal)
		}
		nodes[reason] = append(nodes[reason], node)
	}
	for reason, names := range nodes {
		if len(names) > 1 {
			folded[positions[reason]] = "nodes " + listNames(names) + ": " + reason
		}
	}
	return folded
}
