// Package mirror is a local source of the files that nodes download, put together from programs that are at hand.
package mirror

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config/downloads"
)

// Mirror serves each file under its published path.
type Mirror struct {
	t     *testing.T
	files map[string]string
	sums  map[string]string
}

// New makes an empty mirror. Fill it before it is served.
func New(t *testing.T) *Mirror {
	return &Mirror{t: t, files: map[string]string{}, sums: map[string]string{}}
}

// Add offers a local file as one of [downloads.Paths] for a Kubernetes version.
func (m *Mirror) Add(kubernetes, name, local string) {
	m.t.Helper()
	data, err := os.ReadFile(local)
	require.NoError(m.t, err)
	path := downloads.Paths(kubernetes, runtime.GOARCH)[name]
	m.files["/"+path] = local
	m.sums[path] = fmt.Sprintf("%x", sha256.Sum256(data))
}

// AddArchive offers an archive of local programs, by their path in it.
func (m *Mirror) AddArchive(name string, programs map[string]string) {
	m.t.Helper()
	file, err := os.Create(filepath.Join(m.t.TempDir(), name))
	require.NoError(m.t, err)
	zipped, err := gzip.NewWriterLevel(file, gzip.NoCompression)
	require.NoError(m.t, err)
	archive := tar.NewWriter(zipped)
	for _, path := range slices.Sorted(maps.Keys(programs)) {
		data, err := os.ReadFile(programs[path])
		require.NoError(m.t, err)
		require.NoError(m.t, archive.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(data))}))
		_, err = archive.Write(data)
		require.NoError(m.t, err)
	}
	for _, layer := range []io.Closer{archive, zipped, file} {
		require.NoError(m.t, layer.Close())
	}
	m.Add("", name, file.Name())
}

func (m *Mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if local, ok := m.files[r.URL.Path]; ok {
		http.ServeFile(w, r, local)
		return
	}
	http.NotFound(w, r)
}

// Settings is the value of cluster.kubeadm.downloads for nodes that reach the mirror at a URL.
func (m *Mirror) Settings(url string) string {
	sums, err := json.Marshal(m.sums)
	require.NoError(m.t, err)
	return fmt.Sprintf("{mirror: %q, checksums: %s}", url, sums)
}
