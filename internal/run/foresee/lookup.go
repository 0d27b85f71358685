package foresee

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// templateInError matches a file in Helm's errors. It captures the path after the chart's name.
var templateInError = regexp.MustCompile(`[\w.-]+/((?:charts/[\w.-]+/)*templates/[\w./-]+):\d+`)

// failedTemplateLooksUp tells whether a template that a failure names reads the cluster. Only an install gives it an
// answer.
func failedTemplateLooksUp(chart, failure string) bool {
	for _, match := range templateInError.FindAllStringSubmatch(failure, -1) {
		if bytes.Contains(readChartFile(chart, match[1]), []byte("lookup ")) {
			return true
		}
	}
	return false
}

// readChartFile reads from a chart's folder or archive. It returns nil for a file that cannot be read.
func readChartFile(chart, name string) []byte {
	if data, err := os.ReadFile(filepath.Join(chart, name)); err == nil {
		return data
	}
	file, err := os.Open(chart)
	if err != nil {
		return nil
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil
	}
	archive := tar.NewReader(unzipped)
	for {
		header, err := archive.Next()
		if err != nil {
			return nil
		}
		if _, path, _ := strings.Cut(header.Name, "/"); path == name {
			data, _ := io.ReadAll(archive)
			return data
		}
	}
}
