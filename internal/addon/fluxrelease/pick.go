package fluxrelease

import (
	"fmt"
	"path"
	"strings"
)

// pick returns the file's one HelmRelease for Cilium.
func (f *folder) pick() (*helmRelease, error) {
	var all, byChart, byName []*helmRelease
	for _, o := range f.objects {
		if o.file != f.path || o.Kind != "HelmRelease" {
			continue
		}
		hr := &helmRelease{object: o}
		_ = o.decode(hr) // Only the chosen one has to be valid; it is checked below.
		all = append(all, hr)
		chart, ref := hr.Spec.Chart, hr.Spec.ChartRef
		switch {
		case f.chartName(hr) == cilium:
			byChart = append(byChart, hr)
		case chart == nil && o.Metadata.Name == cilium, ref != nil && ref.Name == cilium:
			// The source is missing, or is a mirror that renames the chart.
			byName = append(byName, hr)
		}
	}
	found := byChart
	if len(found) == 0 {
		found = byName
	}
	switch len(found) {
	case 0:
		for _, hr := range all {
			f.noteUnset(hr.object)
		}
		return nil, fmt.Errorf("%s has no HelmRelease for the cilium chart (HelmReleases found: %s); name the file that holds it%s",
			f.path, names(all), f.unreadNote())
	case 1:
		hr := found[0]
		if err := f.use(hr.object, hr); err != nil {
			return nil, err
		}
		if hr.Metadata.Name == "" {
			return nil, hr.errorf("metadata.name is missing; set it to %q", cilium)
		}
		return hr, nil
	default:
		return nil, fmt.Errorf("%s has several HelmReleases for the cilium chart (%s); keep one", f.path, names(found))
	}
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
	o, err := f.find(*hr.Spec.ChartRef, hr.object)
	if err != nil || o == nil || o.decode(&source) != nil {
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
