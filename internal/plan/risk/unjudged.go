package risk

import (
	"cmp"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/edit"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Unjudged is a part of an update whose risks nobody knows. Users' tools read its JSON form, so that must stay as it
// is.
type Unjudged struct {
	Message string `json:"message"`
	// Keys are edited keys, and URNs are changed resources. At most one of them is set.
	Keys []string `json:"keys,omitempty"`
	URNs []string `json:"urns,omitempty"`

	// Changes are those of the URNs, with only the fields that were not judged.
	Changes []change.Change `json:"-"`
}

// NotJudged lists all of an update that [Find] cannot speak for.
func NotJudged(set *change.Set) []Unjudged {
	unjudged := []Unjudged{}
	addChanges := func(reason string, changes []change.Change) {
		if len(changes) > 0 {
			unjudged = append(unjudged, unjudgedChanges(reason, changes))
		}
	}
	f := newFinder(set)
	var foreign []change.Change
	for _, c := range f.Changes {
		if set.Tables.IsForeign(c.Resource) {
			foreign = append(foreign, c)
		}
	}
	if f.canJudge() {
		// If the engine finds nothing to change, no edit can have an effect.
		if set.Keys.Doubt != "" && (len(set.Changes) > 0 || !set.Live) {
			unjudged = append(unjudged, Unjudged{Message: set.Keys.Doubt})
		}
		unjudged = append(unjudged, unjudgedKeys(set.Keys.Edits)...)
		own, unexplained := f.unknownChanges()
		addChanges("No edit of a slipway: key explains these changes", unexplained)
		addChanges("These come from your own code or manifests", own)
	}
	addChanges("Slipway does not know the types of these", foreign)
	return unjudged
}

// unjudgedKeys groups the keys by the reason why they were not judged.
func unjudgedKeys(edits []edit.Edit) []Unjudged {
	var unjudged []Unjudged
	for _, e := range edits {
		if e.Verdict != edit.NotJudged {
			continue
		}
		reason := cmp.Or(e.Unknown, "Slipway cannot tell what this does.")
		group := slices.IndexFunc(unjudged, func(u Unjudged) bool { return u.Message == reason })
		if group < 0 {
			group = len(unjudged)
			unjudged = append(unjudged, Unjudged{Message: reason})
		}
		unjudged[group].Keys = append(unjudged[group].Keys, e.Key)
	}
	return unjudged
}

func unjudgedChanges(reason string, changes []change.Change) Unjudged {
	unjudged := Unjudged{Changes: changes}
	var names []string
	for _, c := range changes {
		names = append(names, kindAndName(c))
		unjudged.URNs = append(unjudged.URNs, c.URN)
	}
	unjudged.Message = reason + ": " + listNames(names) + "."
	return unjudged
}

// unknownChanges returns the changes that neither a key nor a rule speaks for, apart from those of foreign types. A
// key speaks only for what Slipway declares, so a resource of the user's own is unknown even if a key changes it.
func (f *finder) unknownChanges() (own, unexplained []change.Change) {
	drift := map[string][]change.Change{}
	for _, c := range f.Drift {
		drift[c.URN] = append(drift[c.URN], c)
	}
	losesCluster := f.losesCluster()
	isUnknown := func(c change.Change) bool {
		if c.Resource.Options.Component || f.Tables.IsForeign(c.Resource) {
			return false
		}
		// The risk of a cluster that is built anew speaks for the objects that are only made again.
		if losesCluster && c.Action == change.Replace && len(c.Fields) == 0 {
			return false
		}
		return !f.isKnown(c) && !undoesDrift(c, drift[c.URN])
	}
	for _, c := range f.Changes {
		if isUsersOwn(c) && isUnknown(c) {
			own = append(own, c)
		}
	}
	for _, c := range f.Unexplained() {
		if !isUsersOwn(c) && isUnknown(c) {
			unexplained = append(unexplained, c)
		}
	}
	return own, unexplained
}

// isUsersOwn finds a resource outside of Slipway's components, or in one that installs what the user has written.
func isUsersOwn(c change.Change) bool {
	isUnder := func(component string) bool { return strings.Contains(c.URN, "slipway:index:"+component) }
	return !isUnder("") || isUnder("Addons$") || isUnder("HelmChart$")
}

// bookkeepingTypes only check, wait or renew a credential. They change whenever what they look at does.
var bookkeepingTypes = []string{
	protocol.GuardType, protocol.ClusterCheckType, protocol.AccessType,
	protocol.RolloutType, protocol.WorkloadsType, protocol.AnswerType, protocol.FluxSyncType,
}

// IsBookkeeping tells that a resource of Slipway's stands for no object that a user has.
func IsBookkeeping(r plan.Resource) bool { return slices.Contains(bookkeepingTypes, r.Type) }

// isKnown tells whether the rules about resources see all that a change does.
func (f *finder) isKnown(c change.Change) bool {
	switch {
	case IsBookkeeping(c.Resource):
		return true
	case c.Action == change.Delete:
		return slices.ContainsFunc(losses, func(l loss) bool { return f.causes(c, l) })
	case c.Action == change.Create, c.Action == change.Replace, len(c.Fields) == 0:
		return false
	}
	for _, field := range c.Fields {
		alone := change.Change{Fields: []change.Field{field}}
		if !isPlainLabel(c.Resource, field) && !alone.Touches(f.row(c).RestartedBy...) {
			return false
		}
	}
	return true
}

// isPlainLabel finds a label of a Kubernetes object. One with a prefix, such as pod-security.kubernetes.io/enforce,
// speaks to a controller. So may any label of a namespace, as policies and webhooks select namespaces by them.
func isPlainLabel(r plan.Resource, field change.Field) bool {
	if r.Package() != plan.KubernetesPackage || r.Class() == namespaceClass || len(field.Path) != 3 {
		return false
	}
	name, _ := field.Path[2].(string)
	return field.Path[0] == "metadata" && field.Path[1] == "labels" && !strings.Contains(name, "/")
}

// undoesDrift tells whether a change only puts back what was found changed by hand, which is a risk of its own.
func undoesDrift(c change.Change, drift []change.Change) bool {
	if len(drift) == 0 {
		return false
	}
	var drifted []change.Field
	for _, found := range drift {
		drifted = append(drifted, found.Fields...)
	}
	for _, field := range c.Fields {
		hasValues := field.Before != nil || field.After != nil
		if hasValues && !slices.ContainsFunc(drifted, field.Overlaps) {
			return false
		}
	}
	return c.Action != change.Delete
}
