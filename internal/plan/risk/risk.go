// Package risk says in plain words what an update may break.
package risk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan/change"
)

// Kind sorts risks.
type Kind string

// The kinds. docs/previews.md says what each covers.
const (
	Refusal    Kind = "refusal"
	Data       Kind = "data"
	Quorum     Kind = "quorum"
	Exposure   Kind = "exposure"
	Outage     Kind = "outage"
	Drain      Kind = "drain"
	Protection Kind = "protection"
	Drift      Kind = "drift"
)

// Kinds lists them, the gravest first.
var Kinds = []Kind{Refusal, Data, Quorum, Exposure, Outage, Drain, Protection, Drift}

// Risk is one thing that a reviewer should know. Its JSON form is a contract.
type Risk struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
}

// Find lists the risks of an update, the gravest first. A new stack has nothing to break.
func Find(set *change.Set) []Risk {
	f := &finder{Set: set, risks: []Risk{}}
	for _, reason := range set.Refusals {
		f.add(Refusal, "up will refuse this: %s", reason)
	}
	if len(set.Before) > 0 && !set.Partial {
		f.losses()
		f.nodes()
		f.exposure()
		f.protection()
	}
	f.list(Drift, "Changed or deleted outside of Pulumi, which up --refresh undoes", pick(set.Drift, kindAndName, func(change.Change) bool { return true }))
	slices.SortStableFunc(f.risks, func(a, b Risk) int { return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind) })
	return f.risks
}

type finder struct {
	*change.Set
	risks []Risk
}

func (f *finder) add(kind Kind, format string, args ...any) {
	f.risks = append(f.risks, Risk{kind, fmt.Sprintf(format, args...)})
}

// list adds a risk if it concerns anything.
func (f *finder) list(kind Kind, what string, names []string) {
	if len(names) > 0 {
		f.add(kind, "%s: %s.", what, abridge(slices.Compact(slices.Sorted(slices.Values(names)))))
	}
}

// abridge joins the first few of a list, and counts the rest.
func abridge(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// pick names the changes that match.
func pick(changes []change.Change, name func(change.Change) string, match func(change.Change) bool) (names []string) {
	for _, c := range changes {
		if match(c) {
			names = append(names, name(c))
		}
	}
	return names
}

func kindAndName(c change.Change) string { return c.Resource.Kind() + " " + c.Resource.Name }
