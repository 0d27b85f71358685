package backup_test

import (
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/backup"
)

const name = "20260101T000000Z-00000000"

type zeros struct{}

func (zeros) Read(p []byte) (int, error) { clear(p); return len(p), nil }

// stored is one backup as a control plane writes it, in a folder that is served as a bucket.
type stored struct {
	*backup.Store
	dir  string
	id   pki.Identity
	keys backup.Keys
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func store(t testing.TB, size int64) stored {
	root, key := t.TempDir(), must(age.GenerateX25519Identity())
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	t.Cleanup(server.Close)
	s := stored{
		must(backup.Open(protocol.Backup{Endpoint: server.URL, Bucket: "bucket", Prefix: "prod", Region: "here"})),
		filepath.Join(root, "bucket", "prod", name), must(pki.NewIdentity()), backup.Keys{key},
	}
	require.NoError(t, os.MkdirAll(s.dir, 0o700))
	file, plain, sealed := must(os.Create(filepath.Join(s.dir, "snapshot.db.age"))), sha256.New(), sha256.New()
	writer := must(age.Encrypt(io.MultiWriter(file, sealed), key.Recipient()))
	must(io.CopyN(io.MultiWriter(writer, plain), zeros{}, size))
	require.NoError(t, writer.Close())
	require.NoError(t, file.Close())
	manifest := must(json.Marshal(backup.Manifest{Format: 1, Name: name, Cluster: s.id.Fingerprint(), Kubernetes: "1.34.3", Size: size, SHA256: map[string]string{
		"snapshot.db": fmt.Sprintf("%x", plain.Sum(nil)), "snapshot.db.age": fmt.Sprintf("%x", sealed.Sum(nil)),
	}}))
	signature := must(crypto.SignMessage(must(s.id.CA.Parsed()).PrivateKey.(crypto.Signer), rand.Reader, manifest, crypto.SHA256))
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "manifest.json"), manifest, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(s.dir, "manifest.sig"), signature, 0o600))
	return s
}

func (s stored) edit(file string, change func(string) string) {
	path := filepath.Join(s.dir, file)
	must(0, os.WriteFile(path, []byte(change(string(must(os.ReadFile(path))))), 0o600))
}

// read does all that a restore does on the operator's machine, and counts the bytes that a host would get.
func (s stored) read(t testing.TB, minor string) (int64, error) {
	manifest, err := s.Manifest(t.Context(), name)
	if err != nil {
		return 0, err
	}
	snapshot, err := s.Fetch(t.Context(), manifest, s.id, minor, s.keys, t.TempDir())
	if err != nil {
		return 0, err
	}
	data := must(snapshot.Open())
	defer data.Close()
	return io.Copy(io.Discard, data)
}

func TestOnlyASoundBackupIsAccepted(t *testing.T) {
	const size = 200_000
	assert.EqualValues(t, size, must(store(t, size).read(t, "1.34")))
	_, err := store(t, size).read(t, "1.35")
	assert.ErrorContains(t, err, `set cluster.version to "1.34.3"`)

	replace := func(from, to string) func(string) string {
		return func(text string) string { return strings.Replace(text, from, to, 1) }
	}
	for what, c := range map[string]struct {
		spoil func(*stored)
		want  string
	}{
		"truncated": {func(s *stored) { s.edit("snapshot.db.age", func(text string) string { return text[:size/2] }) }, "cut short"},
		"tampered": {func(s *stored) {
			s.edit("snapshot.db.age", func(text string) string { return text[:999] + string([]byte{^text[999]}) + text[1000:] })
		}, "the checksum differs"},
		"another manifest": {func(s *stored) { s.edit("manifest.json", replace("1.34.3", "1.34.4")) }, "its manifest was changed"},
		"renamed":          {func(s *stored) { s.edit("manifest.json", replace("2026", "2025")) }, "is another backup's"},
		"newer":            {func(s *stored) { s.edit("manifest.json", replace(`"format":1`, `"format":2`)) }, "has format 2"},
		"foreign":          {func(s *stored) { s.id = must(pki.NewIdentity()) }, "of another cluster"},
		"wrong key":        {func(s *stored) { s.keys = backup.Keys{must(age.GenerateX25519Identity())} }, "encrypted to another key"},
	} {
		s := store(t, size)
		c.spoil(&s)
		_, err := s.read(t, "1.34")
		assert.ErrorContains(t, err, c.want, what)
	}
}

func TestKeyFilesAsTheyAreSaved(t *testing.T) {
	key, path := must(age.GenerateX25519Identity()), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte("\ufeff# created\r\n\r\n"+key.String()+"\r\n"), 0o600))
	assert.Len(t, must(backup.ReadKeys(path)), 1)
	require.NoError(t, os.WriteFile(path, []byte(key.Recipient().String()), 0o600))
	_, err := backup.ReadKeys(path)
	assert.ErrorContains(t, err, "holds no age private key")
}

// Sys is all the memory that the process has ever taken, the test's own server included.
func BenchmarkOneGigabyteSnapshot(b *testing.B) {
	s := store(b, 1<<30)
	b.SetBytes(1 << 30)
	for b.Loop() {
		must(s.read(b, "1.34"))
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
