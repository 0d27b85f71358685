package backup

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
)

const (
	snapshotFile          = "snapshot.db"
	encryptedSnapshotFile = snapshotFile + ".age"
	signatureFile         = "manifest.sig"
	downloadTimeout       = 2 * time.Hour
)

// Fetch downloads a snapshot into a folder, where it stays encrypted. It fails unless the backup is this cluster's,
// is of this minor version of Kubernetes, is whole, and opens with the keys.
func (s *Store) Fetch(
	ctx context.Context, manifest Manifest, identity pki.Identity, minor string, keys Keys, folder string,
) (kubeadm.Snapshot, error) {
	refuse := func(err error) (kubeadm.Snapshot, error) {
		return kubeadm.Snapshot{}, fmt.Errorf("backup %s: %w", manifest.Name, err)
	}
	if err := s.checkOrigin(ctx, manifest, identity); err != nil {
		return refuse(err)
	}
	if !strings.HasPrefix(manifest.Kubernetes, minor+".") {
		return refuse(fmt.Errorf("it is of Kubernetes %s, and the stack file says %s; "+
			"set cluster.version to %[1]q, and upgrade afterwards", manifest.Kubernetes, minor))
	}
	localFile := filepath.Join(folder, encryptedSnapshotFile)
	if err := s.download(ctx, manifest, localFile); err != nil {
		return refuse(err)
	}
	snapshot := kubeadm.Snapshot{
		SHA256: manifest.SHA256[snapshotFile],
		Taken:  manifest.Time,
		Open:   func() (io.ReadCloser, error) { return keys.openFile(localFile) },
	}
	if err := checkDecrypted(snapshot); err != nil {
		return refuse(err)
	}
	return snapshot, nil
}

// checkOrigin needs the signature, since anyone can encrypt to a public key.
func (s *Store) checkOrigin(ctx context.Context, manifest Manifest, identity pki.Identity) error {
	if manifest.Cluster != identity.Fingerprint() {
		return errors.New("it is of another cluster than this stack's")
	}
	signature, err := s.readFile(ctx, path.Join(manifest.Name, signatureFile))
	if err != nil {
		return err
	}
	authority, err := identity.CA.Parsed()
	if err != nil {
		return err
	}
	if err := authority.Leaf.CheckSignature(x509.ECDSAWithSHA256, manifest.signed, signature); err != nil {
		return errors.New("its manifest was changed, or was not signed by this cluster")
	}
	return nil
}

func (s *Store) download(ctx context.Context, manifest Manifest, localFile string) error {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	file, err := os.Create(localFile)
	if err != nil {
		return err
	}
	// The limit keeps a store from filling the disk. Encryption adds far less than it allows.
	limit := 2*manifest.Size + 1<<20
	checksum := sha256.New()
	copyErr := s.copyFile(ctx, io.MultiWriter(file, checksum), path.Join(manifest.Name, encryptedSnapshotFile), limit)
	closeErr := file.Close()
	if err := errors.Join(copyErr, closeErr); err != nil {
		return err
	}
	if hex.EncodeToString(checksum.Sum(nil)) != manifest.SHA256[encryptedSnapshotFile] {
		return errors.New("its snapshot is cut short or was changed: the checksum differs")
	}
	return nil
}

// checkDecrypted reads the whole snapshot once, so that no host is stopped for one that cannot be used.
func checkDecrypted(snapshot kubeadm.Snapshot) error {
	plain, err := snapshot.Open()
	if err != nil {
		return err
	}
	defer plain.Close()
	checksum := sha256.New()
	_, err = io.Copy(checksum, plain)
	if err != nil || hex.EncodeToString(checksum.Sum(nil)) != snapshot.SHA256 {
		return errors.Join(errors.New("its snapshot is damaged"), err)
	}
	return nil
}
