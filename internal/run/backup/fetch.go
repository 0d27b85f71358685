package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"filippo.io/age"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
)

const (
	snapshotFile    = "snapshot.db"
	maxSmall        = 256 << 20
	downloadTimeout = 2 * time.Hour
)

// Keys open backups.
type Keys []age.Identity

// ReadKeys reads a file that age-keygen wrote.
func ReadKeys(path string) (Keys, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	keys, err := age.ParseIdentities(strings.NewReader(strings.TrimPrefix(string(data), "\ufeff")))
	if err != nil {
		return nil, fmt.Errorf("%s holds no age private key; give the file that age-keygen wrote, as UTF-8 text", path)
	}
	return keys, nil
}

func (k Keys) decrypt(from io.Reader) (io.Reader, error) {
	plain, err := age.Decrypt(from, k...)
	if _, wrong := errors.AsType[*age.NoIdentityMatchError](err); wrong {
		return nil, errors.New("it was encrypted to another key; use the private key of one of backup.recipients at that time")
	}
	return plain, err
}

func (s *Store) small(ctx context.Context, key ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, smallTimeout)
	defer cancel()
	var data bytes.Buffer
	err := s.copy(ctx, &data, maxSmall, key...)
	return data.Bytes(), err
}

// Fetch downloads a snapshot into a folder, where it stays encrypted. It fails unless the backup is this cluster's,
// of this Kubernetes minor, whole, and opens with the keys.
func (s *Store) Fetch(ctx context.Context, m Manifest, id pki.Identity, minor string, keys Keys, folder string) (kubeadm.Snapshot, error) {
	path := filepath.Join(folder, snapshotFile+".age")
	snapshot := kubeadm.Snapshot{SHA256: m.SHA256[snapshotFile], Taken: m.Time, Open: func() (io.ReadCloser, error) { return keys.open(path) }}
	for _, check := range []func() error{
		func() error { return s.checkOrigin(ctx, m, id) },
		func() error {
			if !strings.HasPrefix(m.Kubernetes, minor+".") {
				return fmt.Errorf("it is of Kubernetes %s, and the stack file says %s; set cluster.version to %[1]q, and upgrade afterwards", m.Kubernetes, minor)
			}
			return nil
		},
		func() error { return s.download(ctx, m, path) },
		func() error { return checkPlain(snapshot) },
	} {
		if err := check(); err != nil {
			return kubeadm.Snapshot{}, fmt.Errorf("backup %s: %w", m.Name, err)
		}
	}
	return snapshot, nil
}

// checkOrigin needs the signature, since anyone can encrypt to a public key.
func (s *Store) checkOrigin(ctx context.Context, m Manifest, id pki.Identity) error {
	if m.Cluster != id.Fingerprint() {
		return errors.New("it is of another cluster than this stack's")
	}
	signature, err := s.small(ctx, m.Name, "manifest.sig")
	if err != nil {
		return err
	}
	ca, err := id.CA.Parsed()
	if err != nil {
		return err
	}
	if ca.Leaf.CheckSignature(x509.ECDSAWithSHA256, m.signed, signature) != nil {
		return errors.New("its manifest was changed, or was not signed by this cluster")
	}
	return nil
}

func (s *Store) download(ctx context.Context, m Manifest, path string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	sum := sha256.New()
	// Encryption adds far less than that.
	if err := errors.Join(s.copy(ctx, io.MultiWriter(file, sum), 2*m.Size+1<<20, m.Name, filepath.Base(path)), file.Close()); err != nil {
		return err
	}
	if fmt.Sprintf("%x", sum.Sum(nil)) != m.SHA256[filepath.Base(path)] {
		return errors.New("its snapshot is cut short or was changed: the checksum differs")
	}
	return nil
}

func (k Keys) open(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	plain, err := k.decrypt(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, file}, nil
}

func checkPlain(snapshot kubeadm.Snapshot) error {
	plain, err := snapshot.Open()
	if err != nil {
		return err
	}
	defer plain.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, plain); err != nil || fmt.Sprintf("%x", sum.Sum(nil)) != snapshot.SHA256 {
		return errors.Join(errors.New("its snapshot is damaged"), err)
	}
	return nil
}
