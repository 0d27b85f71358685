package status

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// serve returns the state of a cluster on servers whose API answers only /readyz and /version. One certificate,
// which lasts from and until some days from now, serves both sides.
func serve(t *testing.T, from, until, code int, body string) []apitype.ResourceV3 {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotBefore: time.Now().AddDate(0, 0, from), NotAfter: time.Now().AddDate(0, 0, until), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/readyz":
			w.WriteHeader(code)
			fmt.Fprint(w, body)
		case "/version":
			fmt.Fprint(w, "{}")
		default: // not HTTP, since the client would try again after a bare close
			if conn, _, err := http.NewResponseController(w).Hijack(); assert.NoError(t, err) {
				fmt.Fprint(conn, "nonsense\r\n\r\n")
				conn.Close()
			}
		}
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}}}
	server.StartTLS()
	t.Cleanup(server.Close)

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "a",
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"a": {Server: server.URL, CertificateAuthorityData: certificate}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{"a": {
			ClientCertificateData: certificate, ClientKeyData: pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		}},
	})
	require.NoError(t, err)
	return []apitype.ResourceV3{
		{Type: "pulumi:providers:kubernetes", Parent: "urn:pulumi:a::a::slipway:index:Cluster::a", Inputs: map[string]any{"kubeconfig": string(kubeconfig)}},
		{Type: protocol.BootstrapType},
	}
}

func TestWhatASandboxCannotShowOfTheAPI(t *testing.T) {
	for name, c := range map[string]struct {
		from, until, code int
		body              string
		want              []string
	}{
		"etcd down":  {-1, 300, 500, "[+]ping ok\n[-]etcd failed: reason withheld\n", []string{`BAD .* not ready, failing etcd;.*\n.*slipway refresh`}},
		"refused":    {-1, 300, 401, "", []string{`BAD .* refuses the kubeconfig.*\n.*renews the kubeconfig`}},
		"short life": {-7, 7, 401, "", []string{`ok +the API server's expires`, `ok +the kubeconfig's expires`}},
		"not renewed": {-345, 20, 401, "", []string{
			`BAD +the API server's expires .* not been renewed\n.*slipway-renew`, `BAD +the kubeconfig's expires .*\n.*slipway up`,
		}},
		"expired":      {-365, -1, 200, "ok", []string{`BAD .* serves a certificate that expired.*\n.*slipway-renew`, `BAD +the kubeconfig's expired`}},
		"falls silent": {-1, 300, 200, "ok", []string{`API +BAD .* stopped answering`}},
	} {
		t.Run(name, func(t *testing.T) {
			var text strings.Builder
			require.NoError(t, Run(t.Context(), Cluster(serve(t, c.from, c.until, c.code, c.body))...).WriteText(&text))
			for _, want := range c.want {
				assert.Regexp(t, want, text.String())
			}
		})
	}
}
