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
