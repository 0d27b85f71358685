//go:build linux

package lab

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// Bucket is a bucket in SeaweedFS, an S3 server that checks signatures.
type Bucket struct {
	*minio.Client
	URL, Name, AccessKey, SecretKey string
	refused                         atomic.Value
}

// Refuse fails every request with an HTTP method. An empty method turns that off.
func (b *Bucket) Refuse(method string) { b.refused.Store(method) }

// Bucket starts the server on loopback, and passes the hosts' requests on to it.
func (l *Lab) Bucket() *Bucket {
	t := l.t
	dir := t.TempDir()
	b := &Bucket{Name: "backups", AccessKey: "lab", SecretKey: "planted/s3+secret"}
	identities := fmt.Sprintf(`{"identities": [{
		"name": "lab",
		"credentials": [{"accessKey": %q, "secretKey": %q}],
		"actions": ["Admin", "Read", "Write", "List"]}]}`, b.AccessKey, b.SecretKey)
	harness.WriteFiles(t, dir, map[string]string{"s3.json": identities})
	// The tests have a network of their own, so its default ports are free.
	harness.Start(t, nil, programs.SeaweedFS, "server",
		"-dir", dir,
		"-ip", "127.0.0.1",
		"-ip.bind", "127.0.0.1",
		"-master.volumeSizeLimitMB", "100",
		"-volume.max", "50",
		"-s3", "-s3.config", filepath.Join(dir, "s3.json"))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:8333"})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	address := l.Serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.refused.Load() == r.Method {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		proxy.ServeHTTP(w, r)
	}))

	b.URL = "http://" + address
	var err error
	b.Client, err = minio.New(address, &minio.Options{
		Creds:  credentials.NewStaticV4(b.AccessKey, b.SecretKey, ""),
		Region: "us-east-1",
	})
	require.NoError(t, err)
	harness.Eventually(t, "the S3 server", func(ctx context.Context) error {
		_ = b.MakeBucket(ctx, b.Name, minio.MakeBucketOptions{})
		_, err := b.PutObject(ctx, b.Name, "ready", strings.NewReader("yes"), 3, minio.PutObjectOptions{})
		return err
	})
	return b
}
