package fluxrelease

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// substitute fills in variables as Flux does. An unset one leaves the object readable, so that the search for
// others goes on.
func (o *object) substitute(variables map[string]string) {
	const key = manifests.SubstituteKey
	if o.err != nil || o.Metadata.Annotations[key] == "disabled" || o.Metadata.Labels[key] == "disabled" {
		return
	}
	filled, unset, err := manifests.Substitute(o.body, variables)
	o.unset = unset
	if err != nil {
		o.err = o.errorf("%v", err)
		return
	}
	o.body = filled
	o.err = o.decode(o)
}

func (f *folder) noteUnset(needed *object) {
	for _, name := range needed.unset {
		f.unset[name] = true
	}
}

func (f *folder) unsetError() error {
	if len(f.unset) == 0 {
		return nil
	}
	return fmt.Errorf("%s needs variables that are not set: %s; set them under gitops.variables",
		f.path, strings.Join(slices.Sorted(maps.Keys(f.unset)), ", "))
}
