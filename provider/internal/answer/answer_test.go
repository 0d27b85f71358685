package answer_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/answer"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

var resource answer.Answer

// ingress serves TLS on loopback, with a certificate for *.example.com.
func ingress(t *testing.T, handler http.HandlerFunc) (server *httptest.Server, in protocol.Answer) {
	server = httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{MinVersion: tls.VersionTLS12}
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return server, protocol.Answer{
		URL: "https://hello.example.com/health", IngressURL: server.URL,
		CACertificate: string(authority), TimeoutSeconds: 60,
	}
}

func TestItWaitsUntilTheIngressAnswersForTheHost(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	var seen atomic.Value
	server, in := ingress(t, func(w http.ResponseWriter, r *http.Request) {
		seen.Store(fmt.Sprint(r.TLS.ServerName, " ", r.Host, r.URL.Path))
		if requests.Add(1) < 3 {
			w.WriteHeader(http.StatusNotFound)
		}
	})
	_, out, err := resource.Create(t.Context(), "", in)
	require.NoError(t, err)
	port := strings.TrimPrefix(server.URL, "https://127.0.0.1")
	assert.EqualValues(t, 3, requests.Load())
	assert.Equal(t, "hello.example.com hello.example.com"+port+"/health", seen.Load())
	assert.Equal(t, "https://hello.example.com"+port+"/health", out.Answered)

	current := lifecycle.Instance[protocol.Answer, answer.Outputs]{Inputs: in, Outputs: out}
	change, err := resource.Inspect(t.Context(), current, in)
	require.NoError(t, err)
	assert.Zero(t, change)

	requests.Store(0)
	change, err = resource.Inspect(t.Context(), current, in)
	require.NoError(t, err)
	assert.Equal(t, lifecycle.Change{Property: "answered"}, change)
	_, err = resource.Update(t.Context(), current, in)
	require.NoError(t, err)
	assert.EqualValues(t, 3, requests.Load())
}

func TestARedirectIsAnAnswerAndIsNotFollowed(t *testing.T) {
	t.Parallel()
	_, in := ingress(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "/health", r.URL.Path)
		http.Redirect(w, r, "/login", http.StatusFound)
	})
	_, _, err := resource.Create(t.Context(), "", in)
	require.NoError(t, err)
}

func TestTheDeadlineSaysWhatItLastSaw(t *testing.T) {
	t.Parallel()
	for want, edit := range map[string]func(*httptest.Server, *protocol.Answer){
		"the status 503 Service Unavailable": func(*httptest.Server, *protocol.Answer) {},
		"x509: ":                             func(_ *httptest.Server, in *protocol.Answer) { in.CACertificate = "" },
		"not hello.example.org": func(_ *httptest.Server, in *protocol.Answer) {
			in.URL = "https://hello.example.org"
		},
		"connection refused": func(server *httptest.Server, _ *protocol.Answer) { server.Close() },
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			server, in := ingress(t, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(http.StatusServiceUnavailable)
			})
			in.TimeoutSeconds = 2
			edit(server, &in)
			_, _, err := resource.Create(t.Context(), "", in)
			require.ErrorContains(t, err, "waited 2s for https://hello.example.")
			require.ErrorContains(t, err, "to answer at "+server.Listener.Addr().String()+"; last seen: ")
			require.ErrorContains(t, err, want)
		})
	}
}

func TestWhatCannotBeRequestedIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	for want, in := range map[string]protocol.Answer{
		"the ingress has no address": {URL: "https://a.example.com"},
		"whose port is 8443":         {URL: "https://a.example.com:9443", IngressURL: "https://127.0.0.1:8443"},
	} {
		require.ErrorContains(t, resource.Preflight(t.Context(), in), want)
	}
	same := protocol.Answer{URL: "https://a.example.com:8443", IngressURL: "https://127.0.0.1:8443"}
	require.NoError(t, resource.Preflight(t.Context(), same))
}
