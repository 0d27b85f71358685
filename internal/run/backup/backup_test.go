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

const backupName = "20260101T000000Z-00000000"

// zeros is an endless snapshot.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// fixture is one backup as a control plane writes it, in a folder that is served as a bucket.
type fixture struct {
	t        testing.TB
	store    *backup.Store
	dir      string
	identity pki.Identity
	keys     backup.Keys
}

func newFixture(t testing.TB, size int64) *fixture {
	root := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(root)))
	t.Cleanup(server.Close)
	key := must(age.GenerateX25519Identity())
	f := &fixture{
		t:        t,
		store:    must(backup.Open(protocol.Backup{Endpoint: server.URL, Bucket: "bucket", Prefix: "prod", Region: "here"})),
		dir:      filepath.Join(root, "bucket", "prod", backupName),
		identity: must(pki.NewIdentity()),
		keys:     backup.Keys{key},
	}
	require.NoError(t, os.MkdirAll(f.dir, 0o700))

	checksums := f.writeSnapshot(key.Recipient(), size)
	manifest := must(json.Marshal(backup.Manifest{
		Format:     1,
		Name:       backupName,
		Cluster:    f.identity.Fingerprint(),
		Kubernetes: "1.34.3",
		Size:       size,
		SHA256:     checksums,
	}))
	signer := must(f.identity.CA.Parsed()).PrivateKey.(crypto.Signer)
	signature := must(crypto.SignMessage(signer, rand.Reader, manifest, crypto.SHA256))
	f.write("manifest.json", manifest)
	f.write("manifest.sig", signature)
	return f
}

// writeSnapshot returns the checksums of the snapshot before and after encryption, by file name.
func (f *fixture) writeSnapshot(recipient age.Recipient, size int64) map[string]string {
	file := must(os.Create(filepath.Join(f.dir, "snapshot.db.age")))
	plainSum, encryptedSum := sha256.New(), sha256.New()
	encrypter := must(age.Encrypt(io.MultiWriter(file, encryptedSum), recipient))
	must(io.CopyN(io.MultiWriter(encrypter, plainSum), zeros{}, size))
	require.NoError(f.t, encrypter.Close())
	require.NoError(f.t, file.Close())
	return map[string]string{
		"snapshot.db":     fmt.Sprintf("%x", plainSum.Sum(nil)),
		"snapshot.db.age": fmt.Sprintf("%x", encryptedSum.Sum(nil)),
	}
}

func (f *fixture) read(file string) []byte { return must(os.ReadFile(filepath.Join(f.dir, file))) }

func (f *fixture) write(file string, content []byte) {
	require.NoError(f.t, os.WriteFile(filepath.Join(f.dir, file), content, 0o600))
}

func (f *fixture) editManifest(from, to string) {
	edited := strings.Replace(string(f.read("manifest.json")), from, to, 1)
	f.write("manifest.json", []byte(edited))
}

// fetch does all that a restore does on the operator's machine, and counts the bytes that a host would get.
func (f *fixture) fetch(minor string) (int64, error) {
	manifest, err := f.store.Manifest(f.t.Context(), backupName)
	if err != nil {
		return 0, err
	}
	snapshot, err := f.store.Fetch(f.t.Context(), manifest, f.identity, minor, f.keys, f.t.TempDir())
	if err != nil {
		return 0, err
	}
	data := must(snapshot.Open())
	defer data.Close()
	return io.Copy(io.Discard, data)
}

func TestOnlyASoundBackupIsAccepted(t *testing.T) {
	const size = 200_000
	sound := newFixture(t, size)
	assert.EqualValues(t, size, must(sound.fetch("1.34")))
	_, err := sound.fetch("1.35")
	assert.ErrorContains(t, err, `set cluster.version to "1.34.3"`)

	cases := map[string]struct {
		spoil func(*fixture)
		want  string
	}{
		"truncated": {
			spoil: func(f *fixture) { f.write("snapshot.db.age", f.read("snapshot.db.age")[:size/2]) },
			want:  "cut short",
		},
		"tampered": {
			spoil: func(f *fixture) {
				snapshot := f.read("snapshot.db.age")
				snapshot[999] ^= 0xff
				f.write("snapshot.db.age", snapshot)
			},
			want: "the checksum differs",
		},
		"another manifest": {
			spoil: func(f *fixture) { f.editManifest("1.34.3", "1.34.4") },
			want:  "its manifest was changed",
		},
		"renamed": {
			spoil: func(f *fixture) { f.editManifest("2026", "2025") },
			want:  "is another backup's",
		},
		"newer": {
			spoil: func(f *fixture) { f.editManifest(`"format":1`, `"format":2`) },
			want:  "has format 2",
		},
		"foreign": {
			spoil: func(f *fixture) { f.identity = must(pki.NewIdentity()) },
			want:  "of another cluster",
		},
		"wrong key": {
			spoil: func(f *fixture) { f.keys = backup.Keys{must(age.GenerateX25519Identity())} },
			want:  "encrypted to another key",
		},
	}
	for name, test := range cases {
		spoilt := newFixture(t, size)
		test.spoil(spoilt)
		_, err := spoilt.fetch("1.34")
		assert.ErrorContains(t, err, test.want, name)
	}
}

func TestKeyFilesAsTheyAreSaved(t *testing.T) {
	key := must(age.GenerateX25519Identity())
	path := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(path, []byte("\ufeff# created\r\n\r\n"+key.String()+"\r\n"), 0o600))
	assert.Len(t, must(backup.ReadKeys(path)), 1)
	require.NoError(t, os.WriteFile(path, []byte(key.Recipient().String()), 0o600))
	_, err := backup.ReadKeys(path)
	assert.ErrorContains(t, err, "holds no age private key")
}

// The metric peak-MB is all the memory that the process has ever taken, the test's own server included.
func BenchmarkOneGigabyteSnapshot(b *testing.B) {
	large := newFixture(b, 1<<30)
	b.SetBytes(1 << 30)
	for b.Loop() {
		must(large.fetch("1.34"))
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.Sys)/1e6, "peak-MB")
}
