// Package risk says in plain words what an update may break.
package risk

import (
	"fmt"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Kind is the category of a risk, which --fail-on can name.
type Kind = edit.Kind

// The kinds of risk. docs/previews.md says what each covers.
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

// Kinds lists all kinds, the gravest first.
var Kinds = []Kind{Refusal, Data, Quorum, Exposure, Outage, Drain, Protection, Drift}

// Risk is one thing that a reviewer should know. Users' tools read its JSON form, so that must stay as it is.
type Risk struct {
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
	// Keys are the edited keys that cause the risk, as far as that is known.
	Keys []string `json:"keys,omitempty"`
}

// Find lists the risks of an update, the gravest first.
func Find(set *change.Set) []Risk {
	risks := withKeyRisks(set, findInResources(set))
	slices.SortStableFunc(risks, func(a, b Risk) int {
		return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind)
	})
	return risks
}

// findInResources applies the rules that read the resources, and so also see an edit of the program.
func findInResources(set *change.Set) []Risk {
	f := newFinder(set)
	for _, reason := range foldRefusals(set.Refusals) {
		f.add(Refusal, "up will refuse this: %s", reason)
	}
	if f.canJudge() {
		// Raising generations would not help an edit that is refused anyway, such as one of the zone.
		if err := set.CheckGenerations(); err != nil && len(set.Refusals) == 0 {
			f.add(Refusal, "up will refuse this: %s", err)
		}
		f.findLosses()
		f.findForeignLosses()
		f.findGitMoves()
		f.findNodeRisks()
		f.findExposure()
		f.findLostProtection()
	}
	var drifted []string
	for _, c := range set.Drift {
		drifted = append(drifted, kindAndName(c))
	}
	f.addList(Drift, "Changed or deleted outside of Pulumi, which up --refresh undoes", drifted)
	for _, reason := range set.NotChecked {
		f.add(Drift, "Not checked for drift: %s", reason)
	}
	return f.risks
}

// finder collects the risks of one update.
type finder struct {
	*change.Set
	risks []Risk
}

// newFinder leaves out the objects of releases that are only put back.
func newFinder(set *change.Set) *finder {
	judged := *set
	judged.Changes = slices.DeleteFunc(slices.Clone(set.Changes), func(c change.Change) bool { return c.Object != "" })
	return &finder{Set: &judged, risks: []Risk{}}
}

// canJudge is false for a new stack, which has nothing to break, and for half of a preview.
func (f *finder) canJudge() bool { return len(f.Before) > 0 && !f.Partial }

func (f *finder) add(kind Kind, format string, args ...any) {
	f.risks = append(f.risks, Risk{Kind: kind, Message: fmt.Sprintf(format, args...)})
}

// addList adds a risk that concerns the named things, unless there are none.
func (f *finder) addList(kind Kind, message string, names []string) {
	if len(names) > 0 {
		f.add(kind, "%s: %s.", message, listNames(names))
	}
}

// names returns the name of each change that matches.
func (f *finder) names(nameOf func(change.Change) string, matches func(change.Change) bool) []string {
	var names []string
	for _, c := range f.Changes {
		if matches(c) {
			names = append(names, nameOf(c))
		}
	}
	return names
}

func (f *finder) row(c change.Change) plan.Row { return f.Tables.Row(c.Resource.Type) }

// title returns the name by which people know a resource. That is often not Pulumi's.
func (f *finder) title(c change.Change) string {
	if c.Resource.Class() == namespaceClass {
		return oldNamespaceName(c)
	}
	var nameInput string
	if server := f.row(c).Server; server != nil {
		nameInput = server.NameInput
	}
	isNode := c.Resource.Type == protocol.NodeType || c.Resource.Type == protocol.HostType
	if isNode || c.Resource.Class() == releaseClass {
		nameInput = "name"
	}
	if name, isSet := c.Resource.Inputs[nameInput].(string); isSet {
		return name
	}
	return c.Resource.Name
}

func kindAndName(c change.Change) string { return c.Resource.Kind() + " " + c.Resource.Name }

// listNames joins names in order, each once.
func listNames(names []string) string {
	sorted := slices.Sorted(slices.Values(names))
	return abridge(slices.Compact(sorted))
}

// abridge joins the first few of a list, and counts the rest.
func abridge(names []string) string {
	const shown = 10
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}
