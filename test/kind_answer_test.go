package test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/harness"
)

// wildcardOf signs the ingress's certificate with the stack's own CA, as cert-manager would.
func wildcardOf(t *testing.T, p *harness.Project) tls.Certificate {
	var export struct {
		Deployment struct {
			Resources []struct {
				Type    string
				Outputs json.RawMessage
			}
		}
	}
	require.NoError(t, json.Unmarshal([]byte(p.Pulumi("stack", "export", "--show-secrets")), &export))
	var authority struct {
		Private struct{ Plaintext string }
		Public  string
	}
	for _, resource := range export.Deployment.Resources {
		if resource.Type == protocol.AuthorityType {
			require.NoError(t, json.Unmarshal(resource.Outputs, &authority))
		}
	}
	key, err := strconv.Unquote(authority.Private.Plaintext)
	require.NoError(t, err)
	signed, err := pki.Pair{Private: key, Public: authority.Public}.Sign(&x509.Certificate{
		DNSNames: []string{"*.slipway.localhost"},
		NotAfter: time.Now().Add(time.Hour),
	})
	require.NoError(t, err)
	certificate, err := signed.Parsed()
	require.NoError(t, err)
	return certificate
}

// No container runs here, so a server of the test's own listens on the port that kind would map to the ingress.
func TestUpEndsOnlyWhenTheAddonAnswers(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, "Hello at ", r.Host)
	}))
	defer server.Close()
	// The port must be free when the cluster is created.
	address := server.Listener.Addr().(*net.TCPAddr)
	require.NoError(t, server.Listener.Close())
	host := fmt.Sprint("hello.slipway.localhost:", address.Port)

	p, engines := kindProject(t, kindStack{kind: fmt.Sprint("httpsPort: ", address.Port)}.String()+`
slipway:addons: {hello: {path: hello, url: "https://hello.${SLIPWAY_DOMAIN}", timeout: 10s}}`)
	copyHello(t, p)
	backend := harness.NewProject(t, "sandbox", kindBackend)
	backend.Run("up")
	engines.Serve(backend.Output("kubeconfig"))
	assert.Regexp(t, "waited 10s for https://"+host+" to answer .*connection refused", p.Fail("up"))

	var err error
	server.Listener, err = net.ListenTCP("tcp", address)
	require.NoError(t, err)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{wildcardOf(t, p)}, MinVersion: tls.VersionTLS12}
	server.StartTLS()
	curl := regexp.MustCompile(`curl .*\n$`).FindString(string(p.Run("up")))
	require.Contains(t, curl, "https://"+host)
	assert.Contains(t, p.Shell(`no_proxy='*' bash -c "$1"`, curl), "Hello at "+host)
	p.Run("up").AssertEmpty(t)

	down.Store(true)
	assert.Equal(t, []string{"update Answer addons-hello"}, p.Run("preview").Steps())
}
