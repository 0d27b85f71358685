package fluxrelease

import (
	"fmt"
	"path"
	"strings"
)

// pick returns the file's one HelmRelease for Cilium.
func (f *folder) pick() (*helmRelease, error) {
	all := f.helmReleases()
	found := f.forCilium(all)
	if len(found) == 0 {
		// An unset variable may be why none matches.
		for _, hr := range all {
			f.noteUnset(hr.object)
		}
		return nil, fmt.Errorf("%s has no HelmRelease for the cilium chart (HelmReleases found: %s); "+
			"name the file that holds it%s", f.path, names(all), f.unreadNote())
	}
	if len(found) > 1 {
		return nil, fmt.Errorf("%s has several HelmReleases for the cilium chart (%s); keep one", f.path, names(found))
	}
	hr := found[0]
	if err := f.use(hr.object, hr); err != nil {
		return nil, err
	}
	if hr.Metadata.Name == "" {
		return nil, hr.errorf("metadata.name is missing; set it to %q", cilium)
	}
	return hr, nil
}

// helmReleases returns those of the user's file.
func (f *folder) helmReleases() []*helmRelease {
	var all []*helmRelease
	for _, object := range f.objects {
		if object.file != f.path || object.Kind != "HelmRelease" {
			continue
		}
		hr := &helmRelease{object: object}
		// Only the chosen one has to be valid, and pick checks that.
		_ = object.decode(hr)
		all = append(all, hr)
	}
	return all
}

// forCilium returns the HelmReleases of the cilium chart. If there are none, it goes by names instead, since a
// source may be missing, or be a mirror that renames the chart.
func (f *folder) forCilium(all []*helmRelease) []*helmRelease {
	var byChart, byName []*helmRelease
	for _, hr := range all {
		ref := hr.Spec.ChartRef
		switch {
		case f.chartName(hr) == cilium:
			byChart = append(byChart, hr)
		case hr.Spec.Chart == nil && hr.Metadata.Name == cilium, ref != nil && ref.Name == cilium:
			byName = append(byName, hr)
		}
	}
	if len(byChart) > 0 {
		return byChart
	}
	return byName
}

// chartName is empty or "." if the name cannot be told.
func (f *folder) chartName(hr *helmRelease) string {
	if hr.Spec.Chart != nil {
		return path.Base(hr.Spec.Chart.Spec.Chart)
	}
	if hr.Spec.ChartRef == nil {
		return ""
	}
	var source struct {
		Spec struct {
			URL   string `json:"url"`
			Chart string `json:"chart"`
		} `json:"spec"`
	}
	found, err := f.find(*hr.Spec.ChartRef, hr.object)
	if err != nil || found == nil {
		return ""
	}
	if err := found.decode(&source); err != nil {
		return ""
	}
	return path.Base(source.Spec.URL + source.Spec.Chart)
}

func names(releases []*helmRelease) string {
	if len(releases) == 0 {
		return "none"
	}
	var list []string
	for _, hr := range releases {
		list = append(list, hr.Metadata.Name)
	}
	return strings.Join(list, ", ")
}
