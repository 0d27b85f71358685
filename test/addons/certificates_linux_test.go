//go:build addons

package addons

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/test/addons/rig"
	"github.com/slipway-platform/slipway/test/harness"
)

// certificatesStack takes MetalLB's pool, the ACME server's settings and Cloudflare's token. pebble's DNS server
// has no zones, so cert-manager cannot look for their name servers.
const certificatesStack = `slipway:cluster: {provider: sandbox, metallb: {addresses: [%s]}}
slipway:ingress: {domain: apps.example.com}
slipway:certManager:
  replicas: 1
  acme: {%s, cloudflareToken: %s}
  chart: {values: {dns01RecursiveNameserversOnly: true}}`

// Traefik is a stand-in here, so this needs only the charts that Go modules hold.
func TestCertManagerAndMetalLBActOnOurObjects(t *testing.T) {
	gather := func() rig.Supplies { return certificateSupplies(t, harness.ModuleCharts(t)) }
	rig.Run(t, gather, func(t *testing.T, sandbox *rig.Rig) {
		dns := sandbox.StartDNS()
		pebble := sandbox.StartPebble(dns)
		cloudflare := sandbox.StartCloudflare(dns, "example.com")
		project := sandbox.Project
		project.Configure(fmt.Sprintf(certificatesStack, pool, pebble.Settings, harness.Secret(cloudflare.Token)) +
			sandbox.Charts.Config())
		project.Run("up")
		cluster := project.Objects()

		t.Run("MetalLB gives the ingress an address from the pool", func(t *testing.T) {
			assertAddressFromPool(t, sandbox)
		})
		t.Run("the webhooks that took our objects refuse bad ones", func(t *testing.T) {
			assertWebhooksRefuse(t, cluster)
		})
		t.Run("the local CA signs", func(t *testing.T) {
			cluster.ApplyYAML(`
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: inner, namespace: default}
spec: {secretName: inner, dnsNames: [inner.example.com], issuerRef: {kind: ClusterIssuer, name: local-ca}}`)
			awaitCertificate(t, cluster, "default", "inner")
			assertSigned(t, cluster, "default", "inner", project.Output("caCertificate"), "inner.example.com")
		})
		t.Run("pebble signs the wildcard after DNS-01", func(t *testing.T) {
			awaitCertificate(t, cluster, "ingress", "default-certificate")
			for _, host := range []string{"any.apps.example.com", "apps.example.com"} {
				assertSigned(t, cluster, "ingress", "default-certificate", pebble.Root, host)
			}
			rig.Eventually(t, "the TXT records to go", func(context.Context) error {
				created, left := cloudflare.Records()
				if created != 2 || left != 0 {
					return fmt.Errorf("%d were created and %d are left", created, left)
				}
				return nil
			})
		})
		t.Run("what the programs wrote is no drift", func(t *testing.T) {
			project.Run("refresh")
			project.Run("up").AssertEmpty(t)
		})
		assertRightsSuffice(t, sandbox)
		project.AssertNoLeak(cloudflare.Token)
	})
}

func assertAddressFromPool(t *testing.T, sandbox *rig.Rig) {
	t.Helper()
	address, err := netip.ParseAddr(sandbox.Project.Output("ingressAddress"))
	require.NoError(t, err)
	assert.True(t, netip.MustParsePrefix(pool).Contains(address), "%s is not in %s", address, pool)
	service, err := sandbox.Client.CoreV1().Services("ingress").Get(t.Context(), "ingress", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, "default", service.Annotations["metallb.io/ip-allocated-from-pool"])
	t.Logf("MetalLB gave the ingress %s", address)
}

// assertWebhooksRefuse sends objects that the CRDs' schemas would take.
func assertWebhooksRefuse(t *testing.T, cluster harness.Objects) {
	t.Helper()
	for refusal, text := range map[string]string{
		`webhook "webhook.cert-manager.io" denied the request`: `
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: nameless, namespace: default}
spec: {secretName: nameless, issuerRef: {kind: ClusterIssuer, name: local-ca}}`,
		`overlaps with already defined CIDR "` + pool: `
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: twin, namespace: metallb-system}
spec: {addresses: [` + pool + `]}`,
	} {
		objects, err := manifests.Parse([]byte(text))
		require.NoError(t, err)
		err = cluster.Apply(t.Context(), objects, metav1.ApplyOptions{FieldManager: "test"})
		assert.ErrorContains(t, err, refusal)
	}
}

// assertSigned checks that a Secret has a key, and a chain from root that is good for host.
func assertSigned(t *testing.T, cluster harness.Objects, namespace, name, root, host string) {
	t.Helper()
	secret, err := cluster.Secrets(namespace).Get(t.Context(), name, metav1.GetOptions{})
	require.NoError(t, err)
	pair, err := tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"])
	require.NoError(t, err)
	options := x509.VerifyOptions{DNSName: host, Roots: certPool(t, root)}
	options.Intermediates = certPool(t, string(secret.Data["tls.crt"]))
	_, err = pair.Leaf.Verify(options)
	assert.NoError(t, err)
}

func certPool(t *testing.T, certificates string) *x509.CertPool {
	t.Helper()
	authorities := x509.NewCertPool()
	require.True(t, authorities.AppendCertsFromPEM([]byte(certificates)), "no certificate in %q", certificates)
	return authorities
}
