package test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/harness"
)

// platform is a stack with all of the cluster's networking and all four add-ons.
type platform struct {
	charts                       harness.Charts
	ingress, certManager, gitOps string
}

const (
	plantedCloudflare = "planted-cloudflare-token"
	plantedExtra      = "planted-extra-secret"
)

func (s platform) String() string {
	return fmt.Sprintf(`
slipway:cluster:
  provider: sandbox
  pools: {control: {role: control-plane, count: 3}, apps: {count: 3}}
  cni: cilium
  metallb: {enabled: true}
  metricsServer: {enabled: true}
  gatewayAPI: %s
slipway:ingress: {domain: example.com, %s}
slipway:certManager: {acme: {email: ops@example.com, cloudflareToken: %s}, %s}
slipway:tunnel: {token: %s}
slipway:gitops: {url: "git@github.com:example/fleet.git", secrets: {extra: {data: {key: %s}}}, %s}`,
		s.charts.GatewayAPI, s.ingress, harness.Secret(plantedCloudflare), s.certManager,
		harness.Secret(tunnelToken("planted")), harness.Secret(plantedExtra), s.gitOps) + s.charts.Config()
}

func assertAllPodsReady(t *testing.T, cluster harness.Objects) {
	t.Helper()
	harness.Eventually(t, "every pod to be ready", func(ctx context.Context) error {
		problems, err := cluster.PodProblems(ctx, "")
		if err == nil && len(problems) > 0 {
			return fmt.Errorf("%s", strings.Join(problems, "\n"))
		}
		return err
	})
}

func TestWholePlatform(t *testing.T) {
	t.Parallel()
	stack := platform{charts: harness.BestCharts(t)}
	p := harness.NewProject(t, "sandbox", stack.String())
	p.Run("preview")
	p.Run("up")
	client := p.Client()
	cluster := p.Objects()
	ctx := t.Context()
	assertAllPodsReady(t, cluster)
	pods, err := cluster.Pods("").List(ctx, metav1.ListOptions{})
	require.NoError(t, err)
	t.Logf("%d pods are scheduled and ready", len(pods.Items))
	for _, pod := range pods.Items {
		if pod.Namespace == "cert-manager" {
			assert.Contains(t, pod.Spec.NodeName, "control-", pod.Name)
		}
	}
	before := runningPods(t, client, "ingress", 3)
	service, err := cluster.Services("ingress").Get(ctx, "ingress", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Subset(t, before[0].Labels, service.Spec.Selector)

	p.Run("up").AssertEmpty(t)
	p.Run("refresh")
	p.Run("preview").AssertEmpty(t)

	stack.ingress = "resources: {requests: {cpu: 200m}}"
	stack.certManager = "chart: {values: {global: {logLevel: 3}}}"
	p.Configure(stack.String())
	assert.Equal(t, []string{"update Release cert-manager", "update Release ingress-traefik"}, p.Run("up").Steps())
	assertAllPodsReady(t, cluster)
	for _, pod := range runningPods(t, client, "ingress", 3) {
		assert.NotEqual(t, before[0].Labels["pod-template-hash"], pod.Labels["pod-template-hash"])
	}
	deployKey := p.Output("deployKey")
	authority := p.Output("caCertificate")
	p.AssertNoLeak(plantedCloudflare, plantedExtra, "PRIVATE KEY")

	// The keys outlast the cluster, so nobody has to trust new ones.
	dir := p.SandboxDir()
	harness.KillSandbox(t, dir)
	require.NoError(t, os.RemoveAll(dir))
	p.Run("up")
	assertAllPodsReady(t, p.Objects())
	assert.Equal(t, deployKey, p.Output("deployKey"))
	assert.Equal(t, authority, p.Output("caCertificate"))
	p.Run("destroy")
	assert.NoDirExists(t, dir)
}

func TestPlatformPartsTurnOffAndOn(t *testing.T) {
	t.Parallel()
	on := platform{charts: harness.AnyCharts(t)}
	p := harness.NewProject(t, "sandbox", on.String())
	p.Run("up")
	cluster := p.Objects()
	address := p.Output("ingressAddress")
	authority := p.Output("caCertificate")
	cluster.ApplyYAML(`
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: mine, namespace: default}
spec: {secretName: mine, commonName: a, issuerRef: {name: a}}
---
{apiVersion: v1, kind: Secret, metadata: {name: default-certificate, namespace: ingress}}`)

	off := platform{
		charts:      on.charts,
		ingress:     "controller: nginx",
		certManager: "enabled: false",
		gitOps:      "enabled: false",
	}
	p.Configure(off.String())
	p.Run("up")
	assert.Equal(t, address, p.Output("ingressAddress"), "a new controller keeps the address")
	assert.False(t, cluster.Has("apps/v1", "Deployment", "ingress", "traefik"))
	assert.False(t, cluster.Has("apps/v1", "Deployment", "cert-manager", "cert-manager"))
	assert.False(t, cluster.Has("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system", "flux-system"))
	assert.True(t, cluster.Has("cert-manager.io/v1", "Certificate", "default", "mine"))
	assert.True(t, cluster.Has("v1", "Secret", "ingress", "default-certificate"))
	assert.True(t, cluster.HasCRD("kustomizations.kustomize.toolkit.fluxcd.io"))
	assert.True(t, cluster.HasCRD("httproutes.gateway.networking.k8s.io"))

	p.Configure(on.String())
	p.Run("up")
	assertAllPodsReady(t, cluster)
	assert.Equal(t, address, p.Output("ingressAddress"))
	assert.Equal(t, authority, p.Output("caCertificate"))
}

func TestDestroyLeavesAnExistingClusterItsCRDs(t *testing.T) {
	t.Parallel()
	host := harness.NewProject(t, "sandbox", harness.BareSandbox)
	charts := harness.AnyCharts(t)
	host.Run("up")
	stack := func(gatewayAPI string) string {
		kubeconfig := harness.Secret(host.Output("kubeconfig"))
		return fmt.Sprintf(`
slipway:cluster:
  provider: existing
  gatewayAPI: %s
  dnsHosts: {a.example.com: 192.0.2.1}
  existing: {context: kwok-sandbox, kubeconfigData: %s}
slipway:gitops: {url: "https://example.com/fleet"}`, gatewayAPI, kubeconfig) + charts.Config()
	}
	p := harness.NewProject(t, "staging", stack(`{sha256: "`+strings.Repeat("0", 64)+`"}`))
	assert.Contains(t, p.Fail("up", "--yes"), "has the checksum")
	cluster := host.Objects()
	assert.False(t, cluster.HasCRD("httproutes.gateway.networking.k8s.io"))
	assert.False(t, cluster.Has("v1", "Namespace", "", "ingress"), "no add-on starts before the networking is ready")

	p.Configure(stack(charts.GatewayAPI))
	p.Run("up", "--yes")
	p.Run("destroy", "--yes")
	deployments, err := host.Client().AppsV1().Deployments("").List(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	assert.Empty(t, deployments.Items)
	assert.True(t, cluster.HasCRD("httproutes.gateway.networking.k8s.io"))
	assert.NotContains(t, cluster.Corefile(), "a.example.com")
}
