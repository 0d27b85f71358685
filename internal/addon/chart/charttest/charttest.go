// Package charttest serves charts on loopback, both as a chart repository and as an OCI registry.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"github.com/stretchr/testify/require"
)

// Server has an index at /NAME/index.yaml for each chart, and the same chart in the registry as mirror/charts/NAME.
type Server struct {
	*httptest.Server
	// Host is the address with its port.
	Host     string
	handlers sync.Map
}

// NewServer serves over TLS until the test ends or it is closed.
func NewServer(t testing.TB) *Server {
	server := &Server{}
	server.Server = httptest.NewTLSServer(server)
	t.Cleanup(server.Close)
	server.Host = server.Listener.Addr().String()
	return server
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler, found := s.handlers.Load(r.URL.Path)
	if !found {
		handler = http.NotFoundHandler()
	}
	handler.(http.Handler).ServeHTTP(w, r)
}

// Handle sets or replaces what answers at a path, and returns what did before.
func (s *Server) Handle(path string, handler http.HandlerFunc) http.HandlerFunc {
	swapped, _ := s.handlers.Swap(path, handler)
	previous, _ := swapped.(http.HandlerFunc)
	return previous
}

// Serve answers at a path with a file.
func (s *Server) Serve(path, mediaType string, data []byte) {
	s.Handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Length", fmt.Sprint(len(data)))
		_, _ = w.Write(data)
	})
}

// Publish serves an archive. The chart's index then lists this version alone.
func (s *Server) Publish(name, version string, archive []byte) {
	const layerType = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	sum := digest.FromBytes(archive)
	file := name + "-" + version + ".tgz"
	s.Serve("/"+name+"/"+file, "application/gzip", archive)
	s.Serve("/"+name+"/index.yaml", "text/yaml", fmt.Appendf(nil,
		"apiVersion: v1\nentries: {%[1]s: [{name: %[1]s, version: %s, urls: [%q], digest: %q}]}",
		name, version, file, sum.Encoded()))

	repository := "/v2/mirror/charts/" + name
	s.Serve(repository+"/blobs/"+sum.String(), layerType, archive)
	s.Serve(repository+"/manifests/"+strings.ReplaceAll(version, "+", "_"), ocispec.MediaTypeImageManifest,
		fmt.Appendf(nil, `{"schemaVersion": 2, "layers": [{"mediaType": %q, "digest": %q, "size": %d}]}`,
			layerType, sum, len(archive)))
}

// Pack makes an archive of a folder that holds one chart's folder.
func Pack(t testing.TB, dir string) []byte {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	require.NoError(t, files.AddFS(os.DirFS(dir)))
	require.NoError(t, files.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}
