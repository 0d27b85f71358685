//go:build addons && charts

package addons

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"testing"
	"time"

	"github.com/slipway-platform/slipway/test/addons/rig"
)

// visitor is an HTTP client that finds every host at one address, and follows no redirect.
type visitor struct {
	address string
	roots   *x509.CertPool
	// proxyFor is the client's address that it announces with the PROXY protocol, if any.
	proxyFor string
}

// answer is a response in its wire format, and the server's certificate.
type answer struct {
	text        string
	certificate *x509.Certificate
}

func (v visitor) dial(ctx context.Context, network, hostAndPort string) (net.Conn, error) {
	_, port, err := net.SplitHostPort(hostAndPort)
	if err != nil {
		return nil, err
	}
	conn, err := new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(v.address, port))
	if err == nil && v.proxyFor != "" {
		_, err = io.WriteString(conn, "PROXY TCP4 "+v.proxyFor+" "+v.address+" 50000 "+port+"\r\n")
	}
	return conn, err
}

func (v visitor) get(ctx context.Context, url string) (answer, error) {
	client := http.Client{
		Timeout:       10 * time.Second,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:       v.dial,
			DisableKeepAlives: true,
			TLSClientConfig:   &tls.Config{RootCAs: v.roots},
		},
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return answer{}, err
	}
	response, err := client.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	dump, err := httputil.DumpResponse(response, true)
	got := answer{text: strings.ReplaceAll(string(dump), "\r", "")}
	if response.TLS != nil {
		got.certificate = response.TLS.PeerCertificates[0]
	}
	return got, err
}

// expect waits for an answer that has all the expected texts.
func (v visitor) expect(t *testing.T, url string, expected ...string) answer {
	t.Helper()
	var got answer
	rig.Eventually(t, url, func(ctx context.Context) error {
		var err error
		got, err = v.get(ctx, url)
		if err != nil {
			return err
		}
		for _, text := range expected {
			if !strings.Contains(got.text, text) {
				return fmt.Errorf("no %q in %.600s", text, got.text)
			}
		}
		return nil
	})
	return got
}
