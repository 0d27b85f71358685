//go:build addons && charts

package addons

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/slipway-platform/slipway/test/harness"
)

const traefikVersion = "3.7.1"

// signWildcard does cert-manager's work: it signs the stack's wildcard with the local CA's Secret.
func signWildcard(t *testing.T, cluster harness.Objects) {
	t.Helper()
	secret, err := cluster.Secrets("cert-manager").Get(t.Context(), "local-ca", metav1.GetOptions{})
	require.NoError(t, err)
	authority, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	require.NoError(t, err)
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"*.slipway.localhost"}, NotAfter: time.Now().Add(time.Hour)}
	signed, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	cluster.ApplyYAML(fmt.Sprintf("\n---\n{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: default-certificate, namespace: ingress}, stringData: {tls.crt: %q, tls.key: %q}}",
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}

// startTraefik runs Traefik with the Deployment's arguments and its ServiceAccount's rights. Only the listeners
// move, to loopback, and the file provider to a local folder. It returns each entry point's address.
func startTraefik(t *testing.T, p *harness.Project) map[string]string {
	t.Helper()
	client, ctx := p.Client(), t.Context()
	deployment, err := client.AppsV1().Deployments("ingress").Get(ctx, "traefik", metav1.GetOptions{})
	require.NoError(t, err)
	pod := deployment.Spec.Template.Spec
	token, err := client.CoreV1().ServiceAccounts("ingress").CreateToken(ctx, pod.ServiceAccountName, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	require.NoError(t, err)
	kubeconfig, err := clientcmd.Load([]byte(p.Output("kubeconfig")))
	require.NoError(t, err)
	for name := range kubeconfig.AuthInfos {
		kubeconfig.AuthInfos[name] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	dir := t.TempDir()
	require.NoError(t, clientcmd.WriteToFile(*kubeconfig, filepath.Join(dir, "kubeconfig")))
	routes, err := client.CoreV1().ConfigMaps("ingress").Get(ctx, "traefik-file-provider", metav1.GetOptions{})
	require.NoError(t, err)
	harness.WriteFiles(t, dir, map[string]string{"dynamic/config.yml": strings.ReplaceAll(routes.Data["config.yml"], "raw.hello", "127.0.0.1")})

	// Gateway listeners find their entry point by port, so the ports stay and the address is this test's own.
	host := fmt.Sprintf("127.%d.%d.1", 1+harness.FreePort(t)%250, harness.FreePort(t)%250)
	addresses, listener := map[string]string{}, regexp.MustCompile(`^--entryPoints\.([\w-]+)\.address=(:\d+)`)
	args := pod.Containers[0].Args
	for i, arg := range args {
		if match := listener.FindStringSubmatch(arg); match != nil {
			addresses[match[1]] = host + match[2]
			arg = strings.Replace(arg, "=:", "="+host+":", 1)
		}
		args[i] = strings.Replace(arg, "/etc/traefik", dir, 1)
	}
	harness.Start(t, []string{"KUBECONFIG=" + filepath.Join(dir, "kubeconfig")}, harness.CondaTool(t, "traefik", "traefik", traefikVersion), args...)
	return addresses
}

func TestTraefikServesWhatWeConfigure(t *testing.T) {
	t.Parallel()
	charts := harness.RealCharts(t)
	backend := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "%s for %s", r.Host, r.Header.Get("X-Real-Ip"))
	}))
	defer backend.Close()
	port := backend.Listener.Addr().(*net.TCPAddr).Port
	// The Traefik at hand is a few patches behind the chart's, and lacks one option.
	p := harness.NewProject(t, "sandbox", fmt.Sprintf(`slipway:cluster: {provider: sandbox}
slipway:ingress:
  proxyProtocolFrom: 127.0.0.0/8
  tcp: [{port: 22, service: "hello/raw:%d"}]
  traefik:
    nginxAnnotations: true
    chart: {values: {image: {tag: v%s}, providers: {kubernetesCRD: {defaultTLSResourcesNamespace: null}}}}`, port, traefikVersion)+charts.Config())
	p.Run("up")
	cluster := p.Objects()
	signWildcard(t, cluster)

	example := strings.NewReplacer("${SLIPWAY_DOMAIN}", "slipway.localhost", "${SLIPWAY_INGRESS_CLASS}", "traefik", "metadata:", "metadata:\n  namespace: hello").
		Replace(harness.ReadFiles(t, filepath.Join(harness.Root, "examples", "hello", "ingress.yaml")))
	// The API server refuses a loopback address in any other type of EndpointSlice.
	cluster.ApplyYAML(example + fmt.Sprintf(`
---
{apiVersion: v1, kind: Namespace, metadata: {name: hello}}
---
{apiVersion: v1, kind: Service, metadata: {name: hello, namespace: hello}, spec: {ports: [{name: http, port: 80}]}}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: hello, namespace: hello, labels: {kubernetes.io/service-name: hello}}
addressType: FQDN
endpoints: [{addresses: [127.0.0.1], conditions: {ready: true, serving: true}}]
ports: [{name: http, port: %d}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: route, namespace: hello}
spec:
  parentRefs: [{name: ingress, namespace: ingress}]
  hostnames: [route.slipway.localhost]
  rules: [{backendRefs: [{name: hello, port: 80}]}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: migrated, namespace: hello, annotations: {nginx.ingress.kubernetes.io/upstream-vhost: rewritten}}
spec:
  ingressClassName: nginx
  tls: [{hosts: [old.slipway.localhost]}]
  rules: [{host: old.slipway.localhost, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: hello, port: {number: 80}}}}]}}]`, port))
	addresses := startTraefik(t, p)

	roots := x509.NewCertPool()
	require.True(t, roots.AppendCertsFromPEM([]byte(p.Output("caCertificate"))))
	expect := func(entryPoint, url, want string) {
		t.Helper()
		client := &http.Client{
			Timeout:       5 * time.Second,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
			Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots},
				DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
					conn, err := new(net.Dialer).DialContext(ctx, "tcp", addresses[entryPoint])
					if err == nil && entryPoint != "metrics" {
						_, err = io.WriteString(conn, "PROXY TCP4 203.0.113.9 192.0.2.1 50000 443\r\n")
					}
					return conn, err
				}},
		}
		harness.Eventually(t, url, func(ctx context.Context) error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
			require.NoError(t, err)
			response, err := client.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			body, err := io.ReadAll(response.Body)
			if got := fmt.Sprintf("%d %s%s", response.StatusCode, response.Header.Get("Location"), body); !strings.Contains(got, want) {
				return fmt.Errorf("%.200s", got)
			}
			return err
		})
	}
	expect("websecure", "https://hello.slipway.localhost/", "200 hello.slipway.localhost for 203.0.113.9")
	expect("websecure", "https://route.slipway.localhost/", "200 route.slipway.localhost for 203.0.113.9")
	expect("websecure", "https://old.slipway.localhost/", "200 rewritten for")
	expect("web", "http://hello.slipway.localhost/a", "301 https://hello.slipway.localhost/a")
	expect("tcp-22", "http://raw/", "200 raw for")
	expect("metrics", "http://traefik/metrics", "traefik_entrypoint_requests_total")

	harness.Eventually(t, "the Ingress to get its address", func(ctx context.Context) error {
		ingress, err := p.Client().NetworkingV1().Ingresses("hello").Get(ctx, "hello", metav1.GetOptions{})
		if err == nil && len(ingress.Status.LoadBalancer.Ingress) == 0 {
			return fmt.Errorf("its status is %v", ingress.Status)
		}
		assert.Equal(t, p.Output("ingressAddress"), ingress.Status.LoadBalancer.Ingress[0].IP)
		return err
	})
}
