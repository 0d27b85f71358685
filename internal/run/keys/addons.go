package keys

import "path"

// The objects of an add-on are resources, so the rules about resources judge what its folder holds.
var addonKeys = table{
	"addons":              outage(removed, "The add-on's objects are deleted.").when(not(renamesAddon)),
	"addons.NAME.path":    notJudged(changed, "The objects that only the old folder has are deleted.").when(movesFolder),
	"addons.NAME.url":     harmless,
	"addons.NAME.timeout": harmless,
}

func renamesAddon(c change) bool {
	folder := path.Clean(c.before.Addons[c.entry].Path)
	for _, addon := range c.after.Addons {
		if path.Clean(addon.Path) == folder {
			return true
		}
	}
	return false
}

func movesFolder(c change) bool { return path.Clean(c.oldText()) != path.Clean(c.newText()) }
