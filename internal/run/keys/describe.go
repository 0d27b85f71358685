package keys

import (
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan/risk"
)

// Describe says in a few words of Markdown what a change to a key can do. The key is a path of the config reference.
// The text is empty for a section that only groups keys.
func Describe(key string) string {
	declared, isDeclared := declarations[key]
	switch {
	case !isDeclared:
		return ""
	case len(declared) == 0:
		return "harmless"
	case declared.owner() != "":
		return "see `" + declared.owner() + "`"
	}

	possible := directionsOf(keyTypes()[key])
	directions := map[risk.Kind]direction{}
	for _, e := range declared {
		directions[e.kind] |= e.direction & possible
	}
	// Kinds that have the same directions are named together.
	var order []direction
	kinds := map[direction][]string{}
	for _, kind := range append(slices.Clone(risk.Kinds), "") {
		d := directions[kind]
		if d == 0 {
			continue
		}
		if kinds[d] == nil {
			order = append(order, d)
		}
		kinds[d] = append(kinds[d], describeKind(kind))
	}
	var parts []string
	for _, d := range order {
		parts = append(parts, strings.Join(kinds[d], ", ")+describeDirection(d, possible))
	}
	if wellKnown[key] != nil {
		return strings.Join(parts, "; ") + ", except well-known entries"
	}
	return strings.Join(parts, "; ")
}

func describeKind(kind risk.Kind) string {
	if kind == "" {
		return "not judged"
	}
	return "`" + string(kind) + "`"
}

var directionNames = []struct {
	direction direction
	name      string
}{
	{set, "set"},
	{added, "added"},
	{turnedOn, "on"},
	{raised, "raised"},
	{lowered, "lowered"},
	{replaced, "replaced"},
	{turnedOff, "off"},
	{removed, "removed"},
	{unset, "unset"},
}

func describeDirection(d, possible direction) string {
	if d == possible {
		return ""
	}
	var names []string
	for _, named := range directionNames {
		if d&named.direction != 0 {
			names = append(names, named.name)
		}
	}
	return " if " + strings.Join(names, " or ")
}
