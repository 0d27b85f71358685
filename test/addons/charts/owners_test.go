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
func helm(t *testing.T, project *harness.Project, args ...string) string {
	t.Helper()
	return harness.Helm(t, append(args, "--kubeconfig", project.KubeconfigFile())...)
}

func TestAnotherOwnersReleaseIsNotTakenOver(t *testing.T) {
	t.Parallel()
	charts := harness.StandInCharts(t)
	project := harness.NewProject(t, "sandbox", harness.BareSandbox)
	project.Run("up")
	helm(t, project, "install", "--create-namespace", "--namespace", "cert-manager",
		"cert-manager", charts.Dir+"/cert-manager")
	project.Configure("slipway:cluster: {provider: sandbox}\nslipway:ingress: {enabled: false}" + charts.Config())
	assert.Contains(t, project.Fail("up"), "helm uninstall --namespace cert-manager cert-manager")
	assert.Contains(t, helm(t, project, "status", "--namespace", "cert-manager", "cert-manager"), "STATUS: deployed")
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
	project := harness.NewProject(t, "sandbox", stack(false))
	write := func(replicas string) {
		project.WriteFile("cilium/release.yaml", `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: network, namespace: kube-system}
spec:
  chart: {spec: {chart: cilium, version: `+chart.Cilium.Version+`, sourceRef: {kind: HelmRepository, name: cilium}}}
  values:
    replicas: `+replicas)
	}
	write("${REPLICAS}")
	project.Run("up")
	write("2")
	assert.Equal(t, []string{"update Release cluster-cilium"}, project.Run("up").Steps(), "without Flux, Slipway owns it")

	project.Configure(stack(true))
	project.Run("up")
	// Helm's CLI does here what Flux's helm-controller would.
	write("3")
	project.Run("up").AssertEmpty(t)
	helm(t, project, "upgrade", "--namespace", "kube-system", "network", charts.Dir+"/cilium", "--set", "replicas=3")
	steps := project.Run("up", "--refresh").Steps()
	assert.Equal(t, []string{"delete Release cluster-cilium", "delete Rollout cluster-cilium"}, steps)
	project.Run("up", "--refresh").AssertEmpty(t)
	harness.RunningPods(t, project.Client(), "kube-system", 3)
	assert.Equal(t, "network\n", helm(t, project, "list", "--short", "--namespace", "kube-system"))
}
