package addons

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// addon is an add-on whose folder was read.
type addon struct {
	config.Addon
	name    string
	objects []*object
	// url is the URL of the settings with its variables filled in, or nil if there is none.
	url pulumi.StringInput
}

// reader reads folders and collects their problems, to report them all at once.
type reader struct {
	vars variables
	// files says where each object was found, so that no object is deployed twice.
	files    map[identity]string
	problems config.Problems
}

// readAll reads every folder before anything is registered. Its error is a [config.Problems].
func readAll(settings map[string]config.Addon, vars variables) ([]addon, error) {
	r := &reader{vars: vars, files: map[identity]string{}}
	var all []addon
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		all = append(all, r.read(name, settings[name]))
	}
	if len(r.problems) > 0 {
		return nil, r.problems
	}
	return all, nil
}

func (r *reader) read(name string, settings config.Addon) addon {
	read := addon{Addon: settings, name: name}
	folderKey := "addons." + name + ".path"
	found, err := manifests.ReadFolder(settings.Path)
	if err != nil {
		r.report(folderKey, err)
	}
	size := 0
	for _, manifest := range found {
		object, err := newObject(manifest, r.vars)
		if err != nil {
			r.report(folderKey, err)
			continue
		}
		size += sizeOf(object)
		if size > manifests.MaxFolderBytes {
			r.report(folderKey, manifests.ErrTooLarge(manifest.File))
			break
		}
		if other, twice := r.files[object.identity()]; twice {
			r.report(folderKey, fmt.Errorf("%s: %s is also in %s; keep one", manifest.File, object.ref(), other))
		}
		r.files[object.identity()] = manifest.File + " of add-on " + name
		read.objects = append(read.objects, object)
	}
	if settings.URL != "" {
		urlKey := "addons." + name + ".url"
		read.url, err = r.vars.fillURL(urlKey, settings.URL)
		if err != nil {
			r.report(urlKey, err)
		}
	}
	return read
}

// sizeOf returns the length of an object's JSON, with its variables filled in.
func sizeOf(filled *object) int {
	text, _ := filled.MarshalJSON() // It was decoded from JSON.
	return len(text)
}

func (r *reader) report(key string, err error) {
	r.problems = append(r.problems, config.Problem{Path: key, Message: err.Error()})
}
