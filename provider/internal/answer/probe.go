package answer

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
)

const requestTimeout = 10 * time.Second

// probe requests a URL at the ingress's address, so it needs no DNS record for the URL's host and uses no proxy.
type probe struct {
	url, address string
	transport    *http.Transport
}

func newProbe(in protocol.Answer) (*probe, error) {
	target, err := url.Parse(in.URL)
	if err != nil {
		return nil, err
	}
	ingress, err := url.Parse(in.IngressURL)
	if err != nil || ingress.Hostname() == "" {
		return nil, fmt.Errorf("%s cannot be requested, as the ingress has no address; "+
			"remove the add-on's url, or change ingress.service.type", in.URL)
	}
	port := cmp.Or(ingress.Port(), "443")
	if cmp.Or(target.Port(), port) != port {
		return nil, fmt.Errorf("%s has another port than the ingress, whose port is %s; leave it out", in.URL, port)
	}
	target.Host = strings.TrimSuffix(net.JoinHostPort(target.Hostname(), port), ":443")

	authorities, err := x509.SystemCertPool()
	if err != nil {
		authorities = x509.NewCertPool()
	}
	authorities.AppendCertsFromPEM([]byte(in.CACertificate))
	address := net.JoinHostPort(ingress.Hostname(), port)
	return &probe{url: target.String(), address: address, transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: authorities, MinVersion: tls.VersionTLS12},
		// Each request must see the certificate that is served now.
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}, nil
}

// request returns nil for a page or a redirect, which it does not follow.
func (p *probe) request(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return err
	}
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("the status %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
