package fluxrelease

import (
	"fmt"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"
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

// setChart fills in the release's repository, chart and version.
func (f *folder) setChart(release *Release, hr *helmRelease) error {
	chart, ref := hr.Spec.Chart, hr.Spec.ChartRef
	if (chart == nil) == (ref == nil) {
		return hr.errorf("set exactly one of spec.chart and spec.chartRef")
	}
	if chart != nil {
		return f.fromChartSpec(release, hr.object, "spec.chart.spec", chart.Spec)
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
		return f.fromOCIRepository(release, source)
	}
	var helmChart struct {
		Spec chartSpec `json:"spec"`
	}
	if err := f.use(source, &helmChart); err != nil {
		return err
	}
	return f.fromChartSpec(release, source, "spec", helmChart.Spec)
}

// fromChartSpec reads a spec that stands at field in the object owner.
func (f *folder) fromChartSpec(release *Release, owner *object, field string, spec chartSpec) error {
	if spec.SourceRef.Kind != "HelmRepository" {
		return owner.errorf("%s.sourceRef.kind %q gives no exact chart version; use a HelmRepository",
			field, spec.SourceRef.Kind)
	}
	if spec.ValuesFile != "" || len(spec.ValuesFiles) > 0 {
		f.warn(owner.messagef("%s.valuesFiles is left out of the first install, as those files are inside the chart; "+
			"move their values to spec.values", field))
	}
	source, err := f.find(spec.SourceRef, owner)
	if err != nil {
		return err
	}
	release.Chart = path.Base(spec.Chart)
	if source == nil {
		f.warn(owner.messagef("%s.sourceRef: %s; put it there if the chart comes from a mirror",
			field, f.notFound(spec.SourceRef, owner)))
	} else {
		repo, err := f.readRepository(source)
		if err != nil {
			return err
		}
		// In a registry, the chart's name may carry part of the path.
		release.Repository = strings.TrimSuffix(repo.Spec.URL+"/"+spec.Chart, "/"+release.Chart)
	}
	release.Version, err = exactVersion(owner, field+".version", spec.Version)
	return err
}

func (f *folder) fromOCIRepository(release *Release, source *object) error {
	repo, err := f.readRepository(source)
	if err != nil {
		return err
	}
	release.Chart = path.Base(repo.Spec.URL)
	release.Repository = strings.TrimSuffix(repo.Spec.URL, "/"+release.Chart)
	if !strings.HasPrefix(release.Repository, "oci://") {
		return source.errorf("spec.url %q names no chart in a registry; "+
			"write it like oci://quay.io/cilium/charts/cilium", repo.Spec.URL)
	}
	// Flux prefers digest to semver, and semver to tag.
	ref := repo.Spec.Ref
	switch {
	case ref.Digest != "" && ref.Tag == nil:
		return source.errorf("spec.ref.digest %q does not tell the version; "+
			"add the exact version as spec.ref.tag", ref.Digest)
	case ref.Digest != "":
		f.warn(source.messagef("the first install uses spec.ref.tag and Flux uses spec.ref.digest; " +
			"keep them on the same chart"))
	case ref.Semver != nil && ref.Semver != "":
		return source.errorf("spec.ref.semver %q leaves the choice to Flux; "+
			"replace it with an exact version in spec.ref.tag", fmt.Sprint(ref.Semver))
	}
	release.Version, err = exactVersion(source, "spec.ref.tag", ref.Tag)
	return err
}

func (f *folder) readRepository(source *object) (*repository, error) {
	repo := &repository{}
	if err := f.use(source, repo); err != nil {
		return nil, err
	}
	repo.Spec.URL = strings.TrimRight(repo.Spec.URL, "/")
	scheme, _, _ := strings.Cut(repo.Spec.URL, "://")
	if scheme != "https" && scheme != "http" && scheme != "oci" {
		return nil, source.errorf("spec.url %q is not a chart repository; start it with https:// or oci://", repo.Spec.URL)
	}
	if repo.Spec.SecretRef != nil {
		f.warn(source.messagef("spec.secretRef is not used for the first install; " +
			"this machine must be able to pull the chart"))
	}
	return repo, nil
}

// exactVersion returns the version at field in the object owner, without a leading v. It refuses a range.
func exactVersion(owner *object, field string, value any) (string, error) {
	if value == nil || value == "" {
		return "", owner.errorf("%s is missing, which means the latest; set an exact version, as MAJOR.MINOR.PATCH", field)
	}
	text := fmt.Sprint(value)
	version := strings.TrimPrefix(strings.TrimLeft(text, "= "), "v")
	if _, err := semver.StrictNewVersion(version); err != nil {
		return "", owner.errorf("%s %q is not one version; set an exact version, as MAJOR.MINOR.PATCH", field, text)
	}
	return version, nil
}
