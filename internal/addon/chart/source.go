package chart

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// source is where Helm gets a chart.
type source struct {
	// chart is a path, an oci:// URL, or a name in repository.
	chart, repository, version string
	local                      bool
}

// locate prefers the user's repository for this chart, then the folder, then the mirror, then upstream.
func locate(pin Pin, override config.Chart, charts config.Charts) (source, error) {
	name, version := cmp.Or(override.Name, pin.Name), cmp.Or(override.Version, pin.Version)
	repository := pin.Repository
	switch {
	case override.Repository != "":
		repository = override.Repository
	case charts.Dir != "":
		return inFolder(charts.Dir, name, version)
	case charts.Mirror != "":
		repository = "oci://" + charts.Mirror + "/charts"
	}
	if strings.HasPrefix(repository, "oci://") {
		return source{chart: repository + "/" + name, version: version}, nil
	}
	return source{chart: name, repository: repository, version: version}, nil
}

// inFolder keeps a relative path relative, so that the state is the same from any checkout.
func inFolder(dir, name, version string) (source, error) {
	dir = config.ExpandHome(dir)
	local := func(path string) source {
		if !filepath.IsAbs(path) && !strings.HasPrefix(path, "../") {
			path = "./" + path
		}
		return source{chart: path, version: version, local: true}
	}
	archive := filepath.Join(dir, name+"-"+version+".tgz")
	if _, err := os.Stat(archive); err == nil {
		return local(archive), nil
	}
	data, err := config.ReadInput(filepath.Join(dir, name, "Chart.yaml"))
	if err != nil {
		return source{}, fmt.Errorf("charts.dir: %q holds neither %s nor a chart folder %s; add one with `helm pull`", dir, filepath.Base(archive), name)
	}
	var found struct{ Version string }
	if err := yaml.Unmarshal(data, &found); err != nil || !sameVersion(found.Version, version) {
		return source{}, fmt.Errorf("charts.dir: %q has %s at version %q, not %s; put that version there, or set the chart's version to match",
			dir, name, found.Version, version)
	}
	return local(filepath.Join(dir, name)), nil
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }
