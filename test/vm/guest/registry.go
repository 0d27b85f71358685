//go:build linux

package guest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	manifestType = "application/vnd.oci.image.manifest.v1+json"
	configType   = "application/vnd.oci.image.config.v1+json"
	// Layers are not compressed, because unpacking is slow under emulation.
	layerType = "application/vnd.oci.image.layer.v1.tar"
)

type descriptor struct {
	MediaType string `json:"mediaType"`
	Digest    string `json:"digest"`
	Size      int    `json:"size"`
}

// registry is the pulling half of an OCI registry. It has one image for each name, and gives that for any tag.
type registry struct {
	t         *testing.T
	blobs     map[string][]byte
	manifests map[string]descriptor
}

func newRegistry(t *testing.T) *registry {
	return &registry{t: t, blobs: map[string][]byte{}, manifests: map[string]descriptor{}}
}

func (r *registry) addBlob(mediaType string, data []byte) descriptor {
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
	r.blobs[digest] = data
	return descriptor{mediaType, digest, len(data)}
}

func (r *registry) addJSON(mediaType string, document map[string]any) descriptor {
	data, err := json.Marshal(document)
	require.NoError(r.t, err)
	return r.addBlob(mediaType, data)
}

func (r *registry) addImage(image Image, layers ...descriptor) {
	var digests []string
	for _, layer := range layers {
		digests = append(digests, layer.Digest)
	}
	config := r.addJSON(configType, map[string]any{
		"os":           "linux",
		"architecture": "amd64",
		"config": map[string]any{
			"Entrypoint": image.Entrypoint,
			"User":       image.User,
			"Env":        []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/bin"},
		},
		"rootfs": map[string]any{"type": "layers", "diff_ids": digests},
	})
	r.manifests[image.Name] = r.addJSON(manifestType, map[string]any{
		"schemaVersion": 2,
		"mediaType":     manifestType,
		"config":        config,
		"layers":        layers,
	})
}

func (r *registry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	digest := path.Base(request.URL.Path)
	if name, _, ok := strings.Cut(strings.TrimPrefix(request.URL.Path, "/v2/"), "/manifests/"); ok {
		digest = r.manifests[name].Digest
		w.Header().Set("Content-Type", manifestType)
	}
	data, ok := r.blobs[digest]
	if !ok {
		http.NotFound(w, request)
		return
	}
	w.Header().Set("Docker-Content-Digest", digest)
	http.ServeContent(w, request, "", time.Time{}, bytes.NewReader(data))
}
