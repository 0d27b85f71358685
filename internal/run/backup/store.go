// Package backup reads the backups that control planes write to a bucket, and keeps exports of the stack's state
// beside them.
package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Format is the newest format of a backup that this release reads.
const Format = 1

const (
	manifestFile = "manifest.json"
	// nameLayout is the time with which the name of a backup or an export starts.
	nameLayout = "20060102T150405Z"
	// anyCluster takes the place of a cluster's fingerprint in a search.
	anyCluster = ""

	// requestTimeout and maxFileBytes bound everything but the download of a snapshot.
	requestTimeout = 2 * time.Minute
	maxFileBytes   = 256 << 20
)

// Manifest describes a backup. Users have stored its JSON form, so the names never change.
type Manifest struct {
	Format int       `json:"format"`
	Name   string    `json:"name"`
	Time   time.Time `json:"time"`
	// Cluster is the fingerprint of the cluster's CA.
	Cluster    string `json:"cluster"`
	Kubernetes string `json:"kubernetes"`
	Size       int64  `json:"size"`
	// SHA256 has the checksums by file name.
	SHA256 map[string]string `json:"sha256"`

	// signed is the manifest as it was stored, which is what its signature covers.
	signed []byte
}

// Store is one stack's folder in a bucket.
type Store struct {
	protocol.Backup
	client *minio.Client
}

// Open makes a client of the store. It sends no request.
func Open(settings protocol.Backup) (*Store, error) {
	endpoint, err := url.Parse(settings.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("the store's endpoint: %w", err)
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:        credentials.NewStaticV4(settings.AccessKey, settings.SecretKey, ""),
		Secure:       endpoint.Scheme == "https",
		Region:       settings.Region,
		BucketLookup: minio.BucketLookupPath,
		MaxRetries:   3,
	})
	if err != nil {
		return nil, err
	}
	return &Store{Backup: settings, client: client}, nil
}

// String names the folder, without the store's key.
func (s *Store) String() string { return s.Endpoint + "/" + s.Bucket + "/" + s.Prefix }

// Names lists the finished backups of the cluster with a fingerprint, oldest first. An empty fingerprint stands for
// any cluster.
func (s *Store) Names(ctx context.Context, cluster string) ([]string, error) {
	return s.findNames(ctx, namePattern(cluster)+"/"+manifestFile)
}

// BeforeUpgrades lists the backups, of any cluster, that were taken before an upgrade.
func (s *Store) BeforeUpgrades(ctx context.Context) ([]string, error) {
	return s.findNames(ctx, namePattern(anyCluster)+"/"+kubeadm.UpgradeMark)
}

// Manifest reads the manifest of a backup. It must not be trusted until [Store.Fetch] has passed.
func (s *Store) Manifest(ctx context.Context, name string) (Manifest, error) {
	data, err := s.readFile(ctx, path.Join(name, manifestFile))
	if err != nil {
		return Manifest{}, err
	}
	manifest := Manifest{signed: data}
	err = json.Unmarshal(data, &manifest)
	if err != nil || manifest.Format < 1 || manifest.Name != name {
		return manifest, fmt.Errorf("backup %s: its manifest is damaged, or is another backup's", name)
	}
	if manifest.Format > Format {
		return manifest, fmt.Errorf("backup %s has format %d; use the Slipway that made it, or a later one",
			name, manifest.Format)
	}
	return manifest, nil
}

// namePattern is a regular expression whose one group matches the names of a cluster's backups and exports.
func namePattern(cluster string) string {
	return fmt.Sprintf(`(\d{8}T\d{6}Z-%.8s[0-9a-f]*)`, cluster)
}

// findNames matches the path of each file in the folder with a pattern that holds a namePattern. It returns the
// names, oldest first.
func (s *Store) findNames(ctx context.Context, pattern string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	wholePath := regexp.MustCompile("^" + pattern + "$")
	folder := s.Prefix + "/"
	var names []string
	for object := range s.client.ListObjects(ctx, s.Bucket, minio.ListObjectsOptions{Prefix: folder, Recursive: true}) {
		if object.Err != nil {
			return nil, fmt.Errorf("listing %s: %w", s, object.Err)
		}
		match := wholePath.FindStringSubmatch(strings.TrimPrefix(object.Key, folder))
		if match != nil {
			names = append(names, match[1])
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("listing %s: %w", s, ctx.Err())
	}
	slices.Sort(names)
	return names, nil
}

// readFile reads a file of the folder into memory.
func (s *Store) readFile(ctx context.Context, file string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var data bytes.Buffer
	if err := s.copyFile(ctx, &data, file, maxFileBytes); err != nil {
		return nil, err
	}
	return data.Bytes(), nil
}

// copyFile copies a file of the folder, up to a number of bytes.
func (s *Store) copyFile(ctx context.Context, to io.Writer, file string, limit int64) error {
	object, err := s.client.GetObject(ctx, s.Bucket, path.Join(s.Prefix, file), minio.GetObjectOptions{})
	if err != nil {
		return fmt.Errorf("reading %s/%s: %w", s, file, err)
	}
	defer object.Close()
	if _, err := io.Copy(to, io.LimitReader(object, limit)); err != nil {
		return fmt.Errorf("reading %s/%s: %w", s, file, err)
	}
	return nil
}
