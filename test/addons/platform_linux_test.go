//go:build addons && charts

package addons

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/addons/rig"
	"github.com/slipway-platform/slipway/test/harness"
)

// greeting has the cluster's default name, which is the project and the stack.
const greeting = "Name: Hello from slipway-sandbox\n"

// platformStack takes MetalLB's pool, the load balancer's address, Traefik's values, the ACME server's settings and
// those for Git. Flux would wait for its notification controller, which does not run here, at every event.
const platformStack = `slipway:cluster: {provider: sandbox, metallb: {addresses: [%s]}}
slipway:ingress:
  replicas: 1
  proxyProtocolFrom: %s/32
  tcp: [{port: 22, service: "hello/hello:80"}]
  traefik:
    nginxAnnotations: true
    chart: {values: %s}
slipway:certManager: {replicas: 1, acme: {%s}}
slipway:gitops: {%s, path: hello, wait: true, chart: {values: {notificationController: {create: false}}}}`

func platformSupplies(t *testing.T) rig.Supplies {
	t.Helper()
	supplies := certificateSupplies(t, harness.RealCharts(t))
	whoami := filepath.Join(t.TempDir(), "whoami")
	require.NoError(t, harness.Build(t.Context(), harness.Whoami, whoami))
	for image, program := range map[string]string{
		"docker.io/library/traefik":           harness.CondaTool(t, "traefik", "traefik", harness.TraefikVersion),
		"docker.io/traefik/whoami":            whoami,
		"ghcr.io/fluxcd/kustomize-controller": harness.KustomizeController.Path(t),
		"ghcr.io/fluxcd/source-controller":    harness.SourceController.Path(t),
	} {
		supplies.Images[image] = []string{program}
	}
	return supplies
}

// serveExample puts examples/hello into a Git repository that pods reach, and returns the settings for it.
func serveExample(t *testing.T, sandbox *rig.Rig) string {
	t.Helper()
	git := harness.NewGitServer(t)
	example := os.DirFS(filepath.Join(harness.Root, "examples", "hello"))
	require.NoError(t, os.CopyFS(filepath.Join(git.Dir, "hello"), example))
	git.Commit(nil)
	deployKey, signer := harness.SSHKey(t)
	git.Authorize(harness.PublicKey(signer))

	local, err := url.Parse(git.URL)
	require.NoError(t, err)
	const host = "203.0.113.22"
	sandbox.Publish(netip.MustParseAddrPort(host+":"+local.Port()), local.Host)
	published := strings.NewReplacer(local.Hostname(), host)
	return fmt.Sprintf("url: %q, knownHosts: %q, deployKey: %s",
		published.Replace(git.URL), published.Replace(git.KnownHosts), harness.Secret(deployKey))
}

func TestThePlatformAnswersARequest(t *testing.T) {
	gather := func() rig.Supplies { return platformSupplies(t) }
	rig.Run(t, gather, func(t *testing.T, sandbox *rig.Rig) {
		dns := sandbox.StartDNS()
		pebble := sandbox.StartPebble(dns)
		git := serveExample(t, sandbox)
		project := sandbox.Project
		project.Configure(fmt.Sprintf(platformStack, pool, rig.Gateway, harness.TraefikValues, pebble.Settings, git) +
			sandbox.Charts.Config())
		project.Run("up")
		browser := visitor{address: project.Output("ingressAddress"), roots: certPool(t, project.Output("caCertificate"))}

		t.Run("MetalLB gives the ingress an address from the pool", func(t *testing.T) {
			assertAddressFromPool(t, sandbox)
		})
		t.Run("the app from Git answers with the local CA's wildcard", func(t *testing.T) {
			const hello = "https://hello.slipway.localhost/"
			got := browser.expect(t, hello, "200 OK", greeting, "X-Forwarded-Proto: https")
			assert.Contains(t, got.certificate.DNSNames, "*.slipway.localhost")
			t.Logf("GET %s at %s, with a certificate for %s from %q:\n%s",
				hello, browser.address, got.certificate.DNSNames, got.certificate.Issuer, got.text)
		})
		t.Run("any other host gets the wildcard too", func(t *testing.T) {
			_, err := browser.get(t.Context(), "https://other.example.org/")
			var mismatch x509.HostnameError
			require.ErrorAs(t, err, &mismatch)
			assert.Contains(t, mismatch.Certificate.DNSNames, "*.slipway.localhost")
		})
		t.Run("Traefik serves what we configure", func(t *testing.T) {
			assertRoutes(t, sandbox, browser)
		})
		t.Run("pebble signs after HTTP-01 through Traefik and renews", func(t *testing.T) {
			dns.Point("shop.example.com", browser.address)
			assertIssuedAndRenewed(t, sandbox, visitor{address: browser.address, roots: certPool(t, pebble.Root)})
		})
		t.Run("what the programs wrote is no drift", func(t *testing.T) {
			project.Run("refresh")
			project.Run("up").AssertEmpty(t)
		})
		assertRightsSuffice(t, sandbox)
	})
}

const otherRoutes = `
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
  rules:
    - host: old.slipway.localhost
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: hello, port: {number: 80}}}}]}`

func assertRoutes(t *testing.T, sandbox *rig.Rig, browser visitor) {
	t.Helper()
	sandbox.Project.Objects().ApplyYAML(otherRoutes)
	browser.proxyFor = "203.0.113.9"
	const client = "X-Real-Ip: 203.0.113.9"
	browser.expect(t, "https://hello.slipway.localhost/", greeting, "Host: hello.slipway.localhost", client)
	browser.expect(t, "https://route.slipway.localhost/", greeting, "Host: route.slipway.localhost", client)
	browser.expect(t, "https://old.slipway.localhost/", greeting, "Host: rewritten")
	browser.expect(t, "http://hello.slipway.localhost/a", "301 Moved", "Location: https://hello.slipway.localhost/a\n")
	browser.expect(t, "http://raw:22/", greeting, "Host: raw:22")

	traefik, err := sandbox.Client.CoreV1().Pods("ingress").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	require.Len(t, traefik.Items, 1)
	scraper := visitor{address: traefik.Items[0].Status.PodIP}
	scraper.expect(t, "http://traefik:9100/metrics", "traefik_entrypoint_requests_total")

	rig.Eventually(t, "the Ingress to get its address", func(ctx context.Context) error {
		ingress, err := sandbox.Client.NetworkingV1().Ingresses("hello").Get(ctx, "hello", metav1.GetOptions{})
		if err != nil {
			return err
		}
		addresses := ingress.Status.LoadBalancer.Ingress
		if len(addresses) != 1 || addresses[0].IP != browser.address {
			return fmt.Errorf("it has %v", addresses)
		}
		return nil
	})
}

// shopIngress asks the default issuer for a certificate. pebble's certificates last an hour, so this one is due for
// renewal after half a minute.
const shopIngress = `
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: shop
  namespace: hello
  annotations: {kubernetes.io/tls-acme: "true", cert-manager.io/renew-before: 59m30s}
spec:
  tls: [{hosts: [shop.example.com], secretName: shop}]
  rules:
    - host: shop.example.com
      http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: hello, port: {number: 80}}}}]}`

// assertIssuedAndRenewed takes a visitor that trusts only pebble. pebble can reach the solver only through the ingress.
func assertIssuedAndRenewed(t *testing.T, sandbox *rig.Rig, browser visitor) {
	t.Helper()
	const shop = "https://shop.example.com/"
	sandbox.Project.Objects().ApplyYAML(shopIngress)
	first := browser.expect(t, shop, "200 OK", greeting).certificate
	t.Logf("%q signed %x, until %s", first.Issuer, first.SerialNumber, first.NotAfter)

	var renewed answer
	rig.Eventually(t, "Traefik to serve a renewed certificate", func(ctx context.Context) error {
		var err error
		renewed, err = browser.get(ctx, shop)
		if err == nil && !renewed.certificate.NotAfter.After(first.NotAfter) {
			return errors.New("it serves the first")
		}
		return err
	})
	assert.Contains(t, renewed.text, greeting)
	t.Logf("It was renewed as %x, until %s", renewed.certificate.SerialNumber, renewed.certificate.NotAfter)
	ingresses := sandbox.Client.NetworkingV1().Ingresses("hello")
	require.NoError(t, ingresses.Delete(t.Context(), "shop", metav1.DeleteOptions{}))
}
