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

// fakeAPI is an API server that answers only /readyz and /version. One certificate serves both it and its client.
type fakeAPI struct {
	// validFrom and validUntil are the ends of the certificate's life, in days from now.
	validFrom, validUntil int
	readyzCode            int
	readyzBody            string
}

func (api fakeAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/readyz":
		w.WriteHeader(api.readyzCode)
		fmt.Fprint(w, api.readyzBody)
	case "/version":
		fmt.Fprint(w, "{}")
	default:
		// The answer is not HTTP, since the client would try again after a connection that only closes.
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(err)
		}
		fmt.Fprint(conn, "nonsense\r\n\r\n")
		conn.Close()
	}
}

// start serves the API, and returns the state of a cluster on servers that has it.
func (api fakeAPI) start(t *testing.T) []apitype.ResourceV3 {
	t.Helper()
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{
		NotBefore:   time.Now().AddDate(0, 0, api.validFrom),
		NotAfter:    time.Now().AddDate(0, 0, api.validUntil),
		IPAddresses: []net.IP{{127, 0, 0, 1}},
	}
	certificateDER, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	keyDER, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)

	server := httptest.NewUnstartedServer(api)
	server.TLS = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificateDER}, PrivateKey: private}},
	}
	server.StartTLS()
	t.Cleanup(server.Close)

	certificate := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificateDER})
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER})
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "a",
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"a": {Server: server.URL, CertificateAuthorityData: certificate}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"a": {ClientCertificateData: certificate, ClientKeyData: key}},
	})
	require.NoError(t, err)
	provider := apitype.ResourceV3{
		Type:   "pulumi:providers:kubernetes",
		Parent: "urn:pulumi:a::a::slipway:index:Cluster::a",
		Inputs: map[string]any{"kubeconfig": string(kubeconfig)},
	}
	return []apitype.ResourceV3{provider, {Type: protocol.BootstrapType}}
}

func TestWhatASandboxCannotShowOfTheAPI(t *testing.T) {
	const etcdFails = "[+]ping ok\n[-]etcd failed: reason withheld\n"
	cases := map[string]struct {
		api  fakeAPI
		want []string
	}{
		"etcd down": {
			api:  fakeAPI{validFrom: -1, validUntil: 300, readyzCode: 500, readyzBody: etcdFails},
			want: []string{`BAD .* not ready, failing etcd;.*\n.*slipway refresh`},
		},
		"refused": {
			api:  fakeAPI{validFrom: -1, validUntil: 300, readyzCode: 401},
			want: []string{`BAD .* refuses the kubeconfig.*\n.*renews the kubeconfig`},
		},
		"short life": {
			api:  fakeAPI{validFrom: -7, validUntil: 7, readyzCode: 401},
			want: []string{`ok +the API server's expires`, `ok +the kubeconfig's expires`},
		},
		"not renewed": {
			api: fakeAPI{validFrom: -345, validUntil: 20, readyzCode: 401},
			want: []string{
				`BAD +the API server's expires .* not been renewed\n.*slipway-renew`,
				`BAD +the kubeconfig's expires .*\n.*slipway up`,
			},
		},
		"expired": {
			api:  fakeAPI{validFrom: -365, validUntil: -1, readyzCode: 200, readyzBody: "ok"},
			want: []string{`BAD .* serves a certificate that expired.*\n.*slipway-renew`, `BAD +the kubeconfig's expired`},
		},
		"falls silent": {
			api:  fakeAPI{validFrom: -1, validUntil: 300, readyzCode: 200, readyzBody: "ok"},
			want: []string{`API +BAD .* stopped answering`},
		},
	}
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			state := test.api.start(t)
			report := Run(t.Context(), Cluster(state)...)
			var text strings.Builder
			require.NoError(t, report.WriteText(&text))
			for _, want := range test.want {
				assert.Regexp(t, want, text.String())
			}
		})
	}
}
