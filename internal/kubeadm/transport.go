package kubeadm

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/slipway-platform/slipway/internal/wait"
)

const (
	attemptTimeout = 15 * time.Second
	// noRetries makes a retryTransport try each request once.
	noRetries time.Duration = 0
)

// retryTransport repeats a request while API servers come and go behind the load balancer. Every request of this
// package is safe to repeat.
type retryTransport struct {
	*http.Transport
	retryFor time.Duration
}

func (t retryTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.retryFor == noRetries {
		return t.attempt(request)
	}
	var response *http.Response
	err := wait.Patiently(request.Context(), "the API to answer", t.retryFor, func() error {
		var err error
		response, err = t.attempt(request) //nolint:bodyclose // The body is in memory, and needs no closing.
		if isForeignCertificate(err) {
			return wait.Stop(err)
		}
		if err == nil && response.StatusCode >= http.StatusInternalServerError {
			body, _ := io.ReadAll(response.Body)
			err = fmt.Errorf("%s: %.300s", response.Status, body)
		}
		if err != nil {
			// A new connection lets the load balancer choose another API server.
			t.CloseIdleConnections()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return response, nil
}

// attempt sends a request once. It reads the whole body, so that a response which breaks off counts as a failure.
func (t retryTransport) attempt(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(request.Context(), attemptTimeout)
	defer cancel()
	request = request.Clone(ctx)
	if request.GetBody != nil {
		body, err := request.GetBody()
		if err != nil {
			return nil, err
		}
		request.Body = body
	}

	response, err := t.Transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	buffered := *response
	buffered.Body = io.NopCloser(bytes.NewReader(body))
	return &buffered, nil
}

// isForeignCertificate reports whether a server answered with a certificate that this cluster's CA does not vouch for.
func isForeignCertificate(err error) bool {
	_, foreign := errors.AsType[*tls.CertificateVerificationError](err)
	return foreign
}
