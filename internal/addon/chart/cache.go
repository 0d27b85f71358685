package chart

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

// projectCharts is the folder of a project that holds copies of its charts. The state has their paths, so changing
// how they are named upgrades every deployed release.
const projectCharts = ".slipway/charts"

type projectKey struct{}

// InProject tells the installer which folder the engine runs in. A program under the Automation API cannot find
// that out by itself.
func InProject(ctx *pulumi.Context, dir string) *pulumi.Context {
	return ctx.WithValue(projectKey{}, dir)
}

// pluginDir returns the folder from which the Kubernetes plugin reads relative paths, if that is known.
func pluginDir(ctx *pulumi.Context) (dir string, known bool) {
	if named, ok := ctx.Value(projectKey{}).(string); ok {
		return named, true
	}
	// The engine starts a program and its plugins in one folder.
	return ".", ctx.RootDirectory() != ""
}

// cached turns a remote chart into a file, since the Kubernetes plugin would download it again on every run. The
// file is a copy from the machine's cache into the project, where its path is the same on any machine.
func cached(ctx *pulumi.Context, from source) (source, error) {
	project, known := pluginDir(ctx)
	if from.local || ctx.RunningWithMocks() || !known {
		return from, nil
	}
	name, err := from.fileName()
	if err != nil {
		return source{}, err
	}
	archive, err := load(ctx.Context(), from, name)
	if err != nil {
		return source{}, err
	}
	dir := filepath.Join(project, projectCharts)
	files := map[string][]byte{name: archive, ".gitignore": []byte("*\n")}
	for file, data := range files {
		if err := writeWhole(filepath.Join(dir, file), data); err != nil {
			return source{}, fmt.Errorf("copying chart %s into the project: %w", from.chart, err)
		}
	}
	return source{chart: "./" + projectCharts + "/" + name, version: from.version, local: true}, nil
}

// fileName differs for each repository, name and version. A login is no part of it.
func (s source) fileName() (string, error) {
	repository, name := s.repository, s.chart
	if repository == "" {
		last := strings.LastIndex(s.chart, "/")
		repository, name = s.chart[:last], s.chart[last+1:]
	}
	address, err := url.Parse(repository)
	if err != nil {
		return "", fmt.Errorf("the repository of chart %s is not a URL: %w", name, errors.Unwrap(err))
	}
	address.User = nil
	sum := sha256.Sum256([]byte(strings.TrimSuffix(address.String(), "/")))
	file := url.PathEscape(name + "-" + strings.TrimPrefix(s.version, "v"))
	return fmt.Sprintf("%s-%x/%s.tgz", address.Hostname(), sum[:6], file), nil
}

// load returns a chart's archive from the machine's cache, and downloads it if no whole one is there.
func load(ctx context.Context, from source, name string) ([]byte, error) {
	home, err := toolchain.Home()
	if err != nil {
		return nil, fmt.Errorf("there is no home folder for charts; set SLIPWAY_HOME: %w", err)
	}
	path := filepath.Join(home, "charts", name)
	archive, err := os.ReadFile(path)
	if err == nil && checkArchive(archive) == nil {
		return archive, nil
	}
	archive, err = download(ctx, from)
	if err != nil {
		return nil, err
	}
	if err := writeWhole(path, archive); err != nil {
		return nil, fmt.Errorf("keeping chart %s; SLIPWAY_HOME must be a folder that can be written: %w", from.chart, err)
	}
	return archive, nil
}

// checkArchive reads to the end, where gzip has its checksum.
func checkArchive(archive []byte) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return fmt.Errorf("it is not a whole chart archive: %w", err)
	}
	if _, err := io.Copy(io.Discard, unzipped); err != nil {
		return fmt.Errorf("it is not a whole chart archive: %w", err)
	}
	return nil
}

// writeWhole renames the file into place, so that another run never reads a part of it.
func writeWhole(path string, data []byte) error {
	present, err := os.ReadFile(path)
	if err == nil && bytes.Equal(present, data) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	partial, err := os.CreateTemp(filepath.Dir(path), ".partial-")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	_, writeErr := partial.Write(data)
	closeErr := partial.Close()
	if err := errors.Join(writeErr, closeErr); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
