package kubeadm

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"k8s.io/client-go/rest"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/wait"
)

const attemptTimeout = 15 * time.Second

func (c *Cluster) client(address string, dial sshclient.Dialer, proxy func(*http.Request) (*url.URL, error), patience time.Duration) (*kube.Client, error) {
	transport := &http.Transport{DialContext: dial, Proxy: proxy, TLSClientConfig: c.apiTLS}
	c.transports = append(c.transports, transport)
	return kube.New(&rest.Config{
		Host: "https://" + address, Transport: insistent{transport, patience}, ContentConfig: rest.ContentConfig{ContentType: "application/json"},
	})
}

// insistent repeats a request while API servers come and go behind the load balancer. All of ours may be repeated.
type insistent struct {
	*http.Transport
	patience time.Duration
}

func (t insistent) RoundTrip(request *http.Request) (response *http.Response, err error) {
	if t.patience == 0 {
		return t.attempt(request)
	}
	err = wait.Patiently(request.Context(), "the API to answer", t.patience, func() error {
		response, err = t.attempt(request) //nolint:bodyclose // attempt has closed it
		if _, foreign := errors.AsType[*tls.CertificateVerificationError](err); foreign {
			return wait.Stop(err)
		}
		if err == nil && response.StatusCode >= http.StatusInternalServerError {
			text, _ := io.ReadAll(response.Body)
			err = fmt.Errorf("%s: %.300s", response.Status, text)
		}
		if err != nil {
			t.CloseIdleConnections() // so that the load balancer chooses again
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

func (t insistent) attempt(request *http.Request) (response *http.Response, err error) {
	ctx, cancel := context.WithTimeout(request.Context(), attemptTimeout)
	defer cancel()
	request = request.Clone(ctx)
	if request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if response, err = t.Transport.RoundTrip(request); err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	whole := *response
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, err
}
