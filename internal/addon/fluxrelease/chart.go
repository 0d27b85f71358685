package fluxrelease

import (
	"fmt"
	"path"
	"strings"

	"github.com/blang/semver"
)

// chartSpec is spec.chart.spec of a HelmRelease, or spec of a HelmChart.
type chartSpec struct {
	Chart       string    `json:"chart"`
	Version     any       `json:"version"` // An unquoted 1.18 is a number.
	SourceRef   reference `json:"sourceRef"`
	ValuesFile  string    `json:"valuesFile"`
	ValuesFiles []string  `json:"valuesFiles"`
}

// repository is a HelmRepository or an OCIRepository.
type repository struct {
	Spec struct {
		URL       string     `json:"url"`
		SecretRef *reference `json:"secretRef"`
		Ref       struct {
			Digest string `json:"digest"`
			Semver any    `json:"semver"`
			Tag    any    `json:"tag"`
		} `json:"ref"`
	} `json:"spec"`
}

func (f *folder) setChart(r *Release, hr *helmRelease) error {
	chart, ref := hr.Spec.Chart, hr.Spec.ChartRef
	if (chart == nil) == (ref == nil) {
		return hr.errorf("set exactly one of spec.chart and spec.chartRef")
	}
	if chart != nil {
		return f.fromChartSpec(r, hr.object, "spec.chart.spec", chart.Spec)
	}
	if ref.Kind != "OCIRepository" && ref.Kind != "HelmChart" {
		return hr.errorf("spec.chartRef.kind %q is not supported; use OCIRepository or HelmChart", ref.Kind)
	}
	source, err := f.find(*ref, hr.object)
	if err != nil {
		return err
	}
	if source == nil {
		return hr.errorf("spec.chartRef: %s; put it there, as it holds the chart's version", f.notFound(*ref, hr.object))
	}
	if ref.Kind == "OCIRepository" {
		return f.fromOCIRepository(r, source)
	}
	var helmChart struct {
		Spec chartSpec `json:"spec"`
	}
	if err := f.use(source, &helmChart); err != nil {
		return err
	}
	return f.fromChartSpec(r, source, "spec", helmChart.Spec)
}

func (f *folder) fromChartSpec(r *Release, o *object, field string, spec chartSpec) error {
	if spec.SourceRef.Kind != "HelmRepository" {
		return o.errorf("%s.sourceRef.kind %q gives no exact chart version; use a HelmRepository", field, spec.SourceRef.Kind)
	}
	if spec.ValuesFile != "" || len(spec.ValuesFiles) > 0 {
		f.warn(o.at("%s.valuesFiles is left out of the first install, as those files are inside the chart; move their values to spec.values", field))
	}
	source, err := f.find(spec.SourceRef, o)
	if err != nil {
		return err
	}
	r.Chart = path.Base(spec.Chart)
	if source == nil {
		f.warn(o.at("%s.sourceRef: %s; put it there if the chart comes from a mirror", field, f.notFound(spec.SourceRef, o)))
	} else {
		repo, err := f.readRepository(source)
		if err != nil {
			return err
		}
		// In a registry, the chart's name may carry part of the path.
		r.Repository = strings.TrimSuffix(repo.Spec.URL+"/"+spec.Chart, "/"+r.Chart)
	}
	r.Version, err = exactVersion(o, field+".version", spec.Version)
	return err
}

func (f *folder) fromOCIRepository(r *Release, o *object) error {
	repo, err := f.readRepository(o)
	if err != nil {
		return err
	}
	r.Chart = path.Base(repo.Spec.URL)
	r.Repository = strings.TrimSuffix(repo.Spec.URL, "/"+r.Chart)
	if !strings.HasPrefix(r.Repository, "oci://") {
		return o.errorf("spec.url %q names no chart in a registry; write it like oci://quay.io/cilium/charts/cilium", repo.Spec.URL)
	}
	// Flux prefers digest to semver, and semver to tag.
	switch ref := repo.Spec.Ref; {
	case ref.Digest != "" && ref.Tag == nil:
		return o.errorf("spec.ref.digest %q does not tell the version; add the exact version as spec.ref.tag", ref.Digest)
	case ref.Digest != "":
		f.warn(o.at("the first install uses spec.ref.tag and Flux uses spec.ref.digest; keep them on the same chart"))
	case ref.Semver != nil && ref.Semver != "":
		return o.errorf("spec.ref.semver %q leaves the choice to Flux; replace it with an exact version in spec.ref.tag", fmt.Sprint(ref.Semver))
	}
	r.Version, err = exactVersion(o, "spec.ref.tag", repo.Spec.Ref.Tag)
	return err
}

func (f *folder) readRepository(o *object) (*repository, error) {
	repo := &repository{}
	if err := f.use(o, repo); err != nil {
		return nil, err
	}
	repo.Spec.URL = strings.TrimRight(repo.Spec.URL, "/")
	if scheme, _, _ := strings.Cut(repo.Spec.URL, "://"); scheme != "https" && scheme != "http" && scheme != "oci" {
		return nil, o.errorf("spec.url %q is not a chart repository; start it with https:// or oci://", repo.Spec.URL)
	}
	if repo.Spec.SecretRef != nil {
		f.warn(o.at("spec.secretRef is not used for the first install; this machine must be able to pull the chart"))
	}
	return repo, nil
}

func exactVersion(o *object, field string, value any) (string, error) {
	if value == nil || value == "" {
		return "", o.errorf("%s is missing, which means the latest; set an exact version, as MAJOR.MINOR.PATCH", field)
	}
	text := fmt.Sprint(value)
	version := strings.TrimPrefix(strings.TrimLeft(text, "= "), "v")
	if _, err := semver.Parse(version); err != nil {
		return "", o.errorf("%s %q is not one version; set an exact version, as MAJOR.MINOR.PATCH", field, text)
	}
	return version, nil
}
