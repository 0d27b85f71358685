//go:build addons && charts

package charts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestDriftInTheRealCharts(t *testing.T) {
	t.Parallel()
	charts := harness.RealCharts(t)
	project := harness.NewProject(t, "sandbox", `
slipway:cluster: {provider: sandbox, cni: cilium, metallb: {enabled: true}, metricsServer: {enabled: true}}
slipway:gitops: {url: "https://git.invalid/fleet"}`+charts.Config())
	project.Run("up")
	kubeconfig := project.KubeconfigFile()
	kubectl := func(command string) {
		t.Helper()
		args := append(strings.Fields(command), "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir())
		out, err := project.Exec(filepath.Join(harness.Sandbox.Kubernetes, "kubectl"), args...)
		require.NoError(t, err, out)
	}
	assertQuiet := func() {
		t.Helper()
		project.Run("preview", "--fail-on", "drift,change")
		assert.Equal(t, 6, strings.Count(string(project.Run("status")), "objects as installed"))
	}
	kubectl("-n ingress rollout restart deployment/traefik")
	kubectl("-n ingress rollout status deployment/traefik")
	assertQuiet()
	project.Run("up", "--refresh", "--expect-no-changes")

	helm(t, project, "upgrade", "--namespace", "kube-system", "metrics-server", charts.Dir+"/metrics-server",
		"--reuse-values", "--set", "image.tag=other")
	kubectl("-n ingress delete deployment/traefik")
	kubectl("-n kube-system delete configmap/cilium-config")
	kubectl("-n flux-system set image deployment/source-controller manager=other")
	kubectl("-n cert-manager set env deployment/cert-manager DEBUG=1")
	kubectl("-n cert-manager scale deployment/cert-manager-webhook --replicas=0")
	kubectl("delete crd/gitrepositories.source.toolkit.fluxcd.io")
	kubectl("-n ingress delete gateways --all")
	report := project.Fail("preview", "--fail-on", "drift")
	health := project.Fail("status")
	t.Log(report, health)
	assert.NotContains(t, report, "refuse")
	for _, object := range []string{
		"Deployment kube-system/metrics-server",
		"Deployment ingress/traefik",
		"ConfigMap kube-system/cilium-config",
		"Deployment flux-system/source-controller",
		"Deployment cert-manager/cert-manager",
		"Deployment cert-manager/cert-manager-webhook",
		"CustomResourceDefinition gitrepositories.source.toolkit.fluxcd.io",
		"Gateway ingress/",
	} {
		assert.Contains(t, report, "te "+object)
		assert.Regexp(t, "BAD .*"+object, string(health))
	}

	project.Run("up").AssertEmpty(t)
	t.Log(project.Run("up", "--refresh"))
	assertQuiet()
}
