package risk

import "github.com/slipway-platform/slipway/internal/plan/change"

// findForeignLosses assumes the worst of the types that Slipway does not know, so that `--fail-on data` stops an
// update that may destroy one.
func (f *finder) findForeignLosses() {
	destroyed := f.names(kindAndName, func(c change.Change) bool {
		return f.Tables.IsForeign(c.Resource) && c.Destroys()
	})
	f.addList(Data, "These are deleted or replaced, and the loss was not judged, as their types are unknown", destroyed)

	// The engine's preview has asked the plugin, so there an update is known to be one.
	if f.Live {
		return
	}
	edited := f.names(kindAndName, func(c change.Change) bool {
		return f.Tables.IsForeign(c.Resource) && c.Action == change.Update
	})
	f.addList(Data, "These change, and whether that replaces them was not judged, as their types are unknown", edited)
}

// NotJudged returns a warning that names the changed resources of types that Slipway does not know, or "" if there are
// none. Any change of one may open a port or stop a server, and [Find] cannot tell.
func NotJudged(set *change.Set) string {
	var names []string
	for _, c := range set.Changes {
		if set.Tables.IsForeign(c.Resource) {
			names = append(names, kindAndName(c))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "The risks of these were not judged, as Slipway does not know their types: " + listNames(names) + "."
}
