//go:build addons

package charts

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/test/harness"
)

// helm runs Helm's CLI on the project's cluster.
func helm(t *testing.T, p *harness.Project, args ...string) string {
	t.Helper()
	return harness.Helm(t, append(args, "--kubeconfig", p.KubeconfigFile())...)
}

func TestAnotherOwnersReleaseIsNotTakenOver(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	p.Run("up")
	helm(t, p, "install", "--create-namespace", "--namespace", "cert-manager", "cert-manager", charts.Dir+"/cert-manager")
	p.Configure("slipway:cluster: {provider: sandbox}\nslipway:ingress: {enabled: false}" + charts.Config())
	assert.Contains(t, p.Fail("up"), "helm uninstall --namespace cert-manager cert-manager")
	assert.Contains(t, helm(t, p, "status", "--namespace", "cert-manager", "cert-manager"), "STATUS: deployed")
}

func TestCiliumHasOneOwner(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	stack := func(gitOps bool) string {
		return fmt.Sprintf(`slipway:cluster: {provider: sandbox, cilium: {helmRelease: cilium/release.yaml}}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}
slipway:gitops: {enabled: %t, url: "https://example.com/fleet", variables: {REPLICAS: 1}}`, gitOps) + charts.Config()
	}
	p := harness.NewProject(t, "sandbox", stack(false))
	write := func(replicas string) {
		p.WriteFile("cilium/release.yaml", `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: network, namespace: kube-system}
spec:
  chart: {spec: {chart: cilium, version: `+chart.Cilium.Version+`, sourceRef: {kind: HelmRepository, name: cilium}}}
  values:
    replicas: `+replicas)
	}
	write("${REPLICAS}")
	p.Run("up")
	write("2")
	assert.Equal(t, []string{"update Release cluster-cilium"}, p.Run("up").Steps(), "without Flux, Slipway owns it")

	p.Configure(stack(true))
	p.Run("up")
	// Helm's CLI does here what Flux's helm-controller would.
	write("3")
	p.Run("up").AssertEmpty(t)
	helm(t, p, "upgrade", "--namespace", "kube-system", "network", charts.Dir+"/cilium", "--set", "replicas=3")
	assert.Equal(t, []string{"delete Release cluster-cilium", "delete Rollout cluster-cilium"}, p.Run("up", "--refresh").Steps())
	p.Run("up", "--refresh").AssertEmpty(t)
	harness.RunningPods(t, p.Client(), "kube-system", 3)
	assert.Equal(t, "network\n", helm(t, p, "list", "--short", "--namespace", "kube-system"))
}
