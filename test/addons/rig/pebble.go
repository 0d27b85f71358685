//go:build addons && linux

package rig

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"path/filepath"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"github.com/slipway-platform/slipway/test/harness"
)

const (
	acmeHost         = "acme.example.net"
	pebbleListener   = "127.0.0.1:14000"
	pebbleManagement = "127.0.0.1:15000"
)

var acmeAddress = netip.MustParseAddrPort("203.0.113.14:443")

// pebbleConfig takes the listeners, a folder and an account's key. The ports for challenges are the real ones.
const pebbleConfig = `{"pebble": {
	"listenAddress": %[1]q, "managementListenAddress": %[2]q,
	"certificate": "%[3]s/tls.crt", "privateKey": "%[3]s/tls.key",
	"httpPort": 80, "tlsPort": 443,
	"externalAccountBindingRequired": true, "externalAccountMACKeys": {"slipway": %[4]q},
	"retryAfter": {"authz": 1, "order": 1},
	"profiles": {"default": {"description": "One hour", "validityPeriod": 3600}}
}}`

// Pebble is Let's Encrypt's ACME server for tests. It checks every challenge anew, and signs for an hour.
type Pebble struct {
	// Settings are the entries of certManager.acme that lead to it.
	Settings string
	// Root is the authority behind what it signs, as PEM.
	Root string
}

// StartPebble starts a server that only an account with its key may use.
func (r *Rig) StartPebble(dns DNS) Pebble {
	r.t.Helper()
	certificate, key, err := cert.GenerateSelfSignedCertKey(acmeHost, nil, nil)
	require.NoError(r.t, err)
	accountKey := base64.RawURLEncoding.EncodeToString([]byte(rand.Text() + rand.Text()))
	dir := r.t.TempDir()
	harness.WriteFiles(r.t, dir, map[string]string{
		"tls.crt":     string(certificate),
		"tls.key":     string(key),
		"config.json": fmt.Sprintf(pebbleConfig, pebbleListener, pebbleManagement, dir, accountKey),
	})
	harness.Start(r.t, []string{"PEBBLE_VA_NOSLEEP=1", "PEBBLE_WFE_NONCEREJECT=0", "PEBBLE_AUTHZREUSE=0"},
		r.Pebble, "-config="+filepath.Join(dir, "config.json"), "-dnsserver="+resolver.String())
	r.Publish(acmeAddress, pebbleListener)
	dns.Point(acmeHost, acmeAddress.Addr().String())

	pebble := Pebble{
		Settings: fmt.Sprintf(`email: ops@example.com, server: "https://%s/dir", caBundle: %q, keyID: slipway, hmacKey: %s`,
			acmeHost, certificate, harness.Secret(accountKey)),
	}
	Eventually(r.t, "pebble's root", func(ctx context.Context) error {
		var err error
		pebble.Root, err = pebbleRoot(ctx, certificate)
		return err
	})
	return pebble
}

func pebbleRoot(ctx context.Context, trusted []byte) (string, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(trusted)
	client := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: acmeHost}}}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+pebbleManagement+"/roots/0", nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	root, err := io.ReadAll(response.Body)
	return string(root), err
}
