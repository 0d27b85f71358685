// Package backup reads the backups that control planes write, and keeps exports of the stack's state beside them.
package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const (
	// Format is the newest that this release reads.
	Format       = 1
	manifestFile = "manifest.json"
	nameLayout   = "20060102T150405Z"
	// smallTimeout bounds all but the download of a snapshot.
	smallTimeout = 2 * time.Minute
)

// Manifest describes a backup. Its JSON form is what users have stored.
type Manifest struct {
	Format int       `json:"format"`
	Name   string    `json:"name"`
	Time   time.Time `json:"time"`
	// Cluster is the fingerprint of the CA.
	Cluster    string `json:"cluster"`
	Kubernetes string `json:"kubernetes"`
	Size       int64  `json:"size"`
	// SHA256 is by file name.
	SHA256 map[string]string `json:"sha256"`

	signed []byte
}

// Store is one stack's folder in a bucket.
type Store struct {
	protocol.Backup
	client *minio.Client
}

// Open connects to nothing yet.
func Open(settings protocol.Backup) (*Store, error) {
	at, err := url.Parse(settings.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("the store's endpoint: %w", err)
	}
	client, err := minio.New(at.Host, &minio.Options{
		Creds: credentials.NewStaticV4(settings.AccessKey, settings.SecretKey, ""), Secure: at.Scheme == "https",
		Region: settings.Region, BucketLookup: minio.BucketLookupPath, MaxRetries: 3,
	})
	return &Store{settings, client}, err
}

func (s *Store) String() string { return s.Endpoint + "/" + s.Bucket + "/" + s.Prefix }

// list returns the first group of each key that matches, oldest first.
func (s *Store) list(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, smallTimeout)
	defer cancel()
	var names []string
	for object := range s.client.ListObjects(ctx, s.Bucket, minio.ListObjectsOptions{Prefix: s.Prefix + "/", Recursive: true}) {
		if object.Err != nil {
			return nil, fmt.Errorf("listing %s: %w", s, object.Err)
		}
		if match := pattern.FindStringSubmatch(object.Key[len(s.Prefix)+1:]); match != nil {
			names = append(names, match[1])
		}
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("listing %s: %w", s, ctx.Err())
	}
	slices.Sort(names)
	return names, nil
}

// named matches the names of one cluster, or of any if that is empty.
func named(cluster string) string {
	return fmt.Sprintf(`(\d{8}T\d{6}Z-%.8s[0-9a-f]*)`, cluster)
}

// Names lists a cluster's finished backups, oldest first. The empty cluster means any.
func (s *Store) Names(ctx context.Context, cluster string) ([]string, error) {
	return s.list(ctx, regexp.MustCompile("^"+named(cluster)+"/"+manifestFile+"$"))
}

// BeforeUpgrades lists the backups, of any cluster, that were taken before an upgrade.
func (s *Store) BeforeUpgrades(ctx context.Context) ([]string, error) {
	return s.list(ctx, regexp.MustCompile("^"+named("")+"/"+kubeadm.UpgradeMark+"$"))
}

func (s *Store) copy(ctx context.Context, to io.Writer, limit int64, key ...string) error {
	object, err := s.client.GetObject(ctx, s.Bucket, path.Join(s.Prefix, path.Join(key...)), minio.GetObjectOptions{})
	if err == nil {
		defer object.Close()
		_, err = io.Copy(to, io.LimitReader(object, limit))
	}
	if err != nil {
		return fmt.Errorf("reading %s/%s: %w", s, path.Join(key...), err)
	}
	return nil
}

// Manifest reads a backup's, which is not to be trusted until [Store.Fetch] has passed.
func (s *Store) Manifest(ctx context.Context, name string) (Manifest, error) {
	var m Manifest
	data, err := s.small(ctx, name, manifestFile)
	if err != nil {
		return m, err
	}
	if m.signed = data; json.Unmarshal(data, &m) != nil || m.Format < 1 || m.Name != name {
		return m, fmt.Errorf("backup %s: its manifest is damaged, or is another backup's", name)
	}
	if m.Format > Format {
		return m, fmt.Errorf("backup %s has format %d; use the Slipway that made it, or a later one", name, m.Format)
	}
	return m, nil
}
