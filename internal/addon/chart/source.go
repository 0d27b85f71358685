package chart

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/sumdb/dirhash"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// source is where Helm gets a chart.
type source struct {
	// chart is a path, an oci:// URL, or a name in repository.
	chart      string
	repository string
	version    string
	// local tells that chart is a path.
	local bool
	// checksum is that of the files of a release's own folder, and empty for any other source.
	checksum string
}

// locate prefers the release's own folder, then the user's repository for this chart, then the folder of charts,
// then the mirror, and last the upstream repository.
func locate(release Release, charts config.Charts) (source, error) {
	name := cmp.Or(release.Override.Name, release.Pin.Name)
	version := cmp.Or(release.Override.Version, release.Pin.Version)
	repository := release.Pin.Repository
	switch {
	case release.Folder != "":
		return fromOwnFolder(release.Folder)
	case release.Override.Repository != "":
		repository = release.Override.Repository
	case charts.Dir != "":
		return fromChartsDir(charts.Dir, name, version)
	case charts.Mirror != "":
		repository = "oci://" + charts.Mirror + "/charts"
	}
	if strings.HasPrefix(repository, "oci://") {
		return source{chart: repository + "/" + name, version: version}, nil
	}
	return source{chart: name, repository: repository, version: version}, nil
}

func fromOwnFolder(folder string) (source, error) {
	folder = filepath.Clean(config.ExpandHome(folder))
	data, err := config.ReadInput(filepath.Join(folder, "Chart.yaml"))
	if err != nil {
		return source{}, fmt.Errorf("%q is not a chart; name the folder that holds Chart.yaml: %w", folder, err)
	}
	version := versionIn(data)
	if version == "" {
		return source{}, fmt.Errorf("the Chart.yaml in %q has no version that can be read; add one, such as 0.1.0", folder)
	}
	from := localSource(folder, version)
	from.checksum, err = dirhash.HashDir(folder, "", dirhash.Hash1)
	if err != nil {
		return source{}, fmt.Errorf("reading the chart in %q: %w", folder, err)
	}
	return from, nil
}

// fromChartsDir finds a chart in the folder that charts.dir names, as an archive or as a folder.
func fromChartsDir(dir, name, version string) (source, error) {
	dir = config.ExpandHome(dir)
	archive := filepath.Join(dir, name+"-"+version+".tgz")
	if _, err := os.Stat(archive); err == nil {
		return localSource(archive, version), nil
	}
	data, err := config.ReadInput(filepath.Join(dir, name, "Chart.yaml"))
	if err != nil {
		return source{}, fmt.Errorf("charts.dir: %q holds neither %s nor a chart folder %s; add one with `helm pull`",
			dir, filepath.Base(archive), name)
	}
	if found := versionIn(data); !sameVersion(found, version) {
		return source{}, fmt.Errorf("charts.dir: %q has %s at version %q, not %s; "+
			"put that version there, or set the chart's version to match", dir, name, found, version)
	}
	return localSource(filepath.Join(dir, name), version), nil
}

// localSource keeps a relative path relative, so that the state is the same from any checkout.
func localSource(path, version string) source {
	// Helm takes a bare relative path for the name of a chart in a repository.
	if !filepath.IsAbs(path) && !strings.HasPrefix(path, "../") {
		path = "./" + path
	}
	return source{chart: path, version: version, local: true}
}

// versionIn returns the version in a Chart.yaml, or "" if it cannot be read.
func versionIn(chartYAML []byte) string {
	var metadata struct{ Version string }
	if err := yaml.Unmarshal(chartYAML, &metadata); err != nil {
		return ""
	}
	return metadata.Version
}

func sameVersion(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }
