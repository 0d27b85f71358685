//go:build release

package release

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/backup"
	"github.com/slipway-platform/slipway/test/harness"
)

// The backup script of v0.1.0 wrote the fixture, from an etcd with one key. Its private keys belong to no cluster.
func TestABackupOfFormat1Restores(t *testing.T) {
	t.Parallel()
	const fixture = "../testdata/releases/v0.1.0/backup"
	server := httptest.NewServer(http.FileServer(http.Dir(fixture)))
	defer server.Close()
	store, err := backup.Open(protocol.Backup{Endpoint: server.URL, Bucket: "bucket", Prefix: "prod", Region: "here"})
	require.NoError(t, err)
	keys, err := backup.ReadKeys(fixture + "/age.key")
	require.NoError(t, err)
	identity, err := os.ReadFile(fixture + "/identity.json")
	require.NoError(t, err)
	id, err := pki.Parse(string(identity))
	require.NoError(t, err)
	folders, err := os.ReadDir(fixture + "/bucket/prod")
	require.NoError(t, err)
	manifest, err := store.Manifest(t.Context(), folders[0].Name())
	require.NoError(t, err)
	snapshot, err := store.Fetch(t.Context(), manifest, id, "1.34", keys, t.TempDir())
	require.NoError(t, err)
	plain, err := snapshot.Open()
	require.NoError(t, err)
	defer plain.Close()
	data, err := io.ReadAll(plain)
	require.NoError(t, err)

	dir := t.TempDir()
	dataDir := filepath.Join(dir, "data")
	harness.WriteFiles(t, dir, map[string]string{"snapshot.db": string(data)})
	restore := exec.CommandContext(t.Context(),
		"go", "tool", "etcdutl", "snapshot", "restore", filepath.Join(dir, "snapshot.db"),
		"--data-dir", dataDir)
	restore.Dir = filepath.Join(harness.Root, "tools", "sandbox")
	out, err := restore.CombinedOutput()
	require.NoError(t, err, string(out))
	url := "http://" + harness.Loopback(harness.FreePort(t))
	harness.Start(t, nil, harness.Sandbox.Etcd,
		"--data-dir", dataDir,
		"--listen-client-urls", url,
		"--advertise-client-urls", url,
		"--listen-peer-urls", "http://"+harness.Loopback(harness.FreePort(t)))
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	harness.Eventually(t, "etcd to answer", func(ctx context.Context) error {
		query := strings.NewReader(`{"key": "` + encoded("canary") + `"}`)
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v3/kv/range", query)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		out, err = io.ReadAll(response.Body)
		return err
	})
	assert.Contains(t, string(out), encoded("written before the backup"))
}
