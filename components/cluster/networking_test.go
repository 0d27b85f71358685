package cluster_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func TestKindNetworking(t *testing.T) {
	r, _ := run(t, config.Cluster{Provider: "kind", GatewayAPI: config.GatewayAPI{Enabled: new(true)}}, "cluster")
	for path, want := range map[string]any{
		"k8sServiceHost":       "slipway-test-control-plane",
		"kubeProxyReplacement": true,
		"ipam.mode":            "kubernetes",
		"operator.replicas":    1.0,
	} {
		assert.Equal(t, want, r.Value("cluster-cilium", path), path)
	}
	assert.Equal(t, []any{"--kubelet-insecure-tls"}, r.Value("cluster-metrics-server", "args"))
	assert.Contains(t, r.Get("IPAddressPool", "cluster-metallb-pool").DependsOn, r.Get("Kind", "cluster").URN)
	for _, name := range []string{"cluster-metallb", "cluster-metrics-server"} {
		assert.Contains(t, r.Get("Release", name).DependsOn, r.Get("Release", "cluster-cilium").URN)
	}
	assert.Subset(t, r.Get("ConfigMap", "cluster").DependsOn, []string{
		r.Get("L2Advertisement", "cluster-metallb-pool").URN, r.Get("CRDBundle", "cluster-gateway-api").URN,
	}, "what is inside the cluster waits for its networking")

	pools := map[string]config.Pool{"c": {Role: config.ControlPlane, Count: new(3)}}
	r, _ = run(t, config.Cluster{Provider: "kind", Pools: pools}, "cluster")
	assert.Equal(t, "slipway-test-external-load-balancer", r.Value("cluster-cilium", "k8sServiceHost"))
	assert.InDelta(t, 2, r.Value("cluster-cilium", "operator.replicas"), 0)
}

func TestOtherProvidersGetNoNetworkingUnasked(t *testing.T) {
	for _, settings := range []config.Cluster{
		{Provider: "sandbox"},
		{Provider: "existing", Existing: &config.Existing{Kubeconfig: "k", Context: "c"}},
	} {
		r, _ := run(t, settings, "cluster")
		assert.Empty(t, r.OfKind("Release"))
	}
}

func TestCiliumFromAHelmRelease(t *testing.T) {
	t.Setenv("SLIPWAY_TODAY", "2026-09-01") // long before the end of the default Kubernetes
	withFile := func(version, values string, gitOps config.GitOps) plantest.Result {
		path := filepath.Join(t.TempDir(), "release.yaml")
		require.NoError(t, os.WriteFile(path, []byte(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cni, namespace: kube-system}
spec:
  chart: {spec: {chart: cilium, version: `+version+`, sourceRef: {kind: HelmRepository, name: cilium}}}
  values: `+values+`
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: cilium, namespace: kube-system}
spec: {url: "https://helm.cilium.io"}`), 0o600))
		return plantest.Run(t, func(ctx *pulumi.Context, _ pulumi.ResourceOption) error {
			_, err := cluster.New(ctx, "cluster", &cluster.Args{
				Settings: config.Cluster{Provider: "kind", Cilium: &config.Cilium{HelmRelease: path}},
				GitOps:   gitOps,
			})
			return err
		})
	}
	const hubble = "{hubble: {ui: {enabled: true}, metrics: {enabled: [dns], serviceMonitor: {enabled: true}}}}"
	r := withFile("1.13.1", hubble, config.GitOps{})
	release := r.Get("Release", "cluster-cilium")
	assert.Subset(t, release.Inputs, map[string]any{"name": "cni", "version": "1.13.1"})
	assert.Empty(t, release.Options.IgnoreChanges)
	assert.Equal(t, false, r.Value("cluster-cilium", "hubble.metrics.serviceMonitor.enabled"))
	assert.Equal(t, true, r.Value("cluster-cilium", "hubble.ui.enabled"), "the other Hubble values stay")
	assert.Equal(t, "strict", r.Value("cluster-cilium", "kubeProxyReplacement"))
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "too old")
	assert.Contains(t, strings.Join(r.Warnings, "\n"), "k8sServiceHost: slipway-test-control-plane")

	const complete = `{ipam: {mode: kubernetes}, kubeProxyReplacement: true, ` +
		`k8sServiceHost: "${SLIPWAY_API_HOST}", k8sServicePort: "${SLIPWAY_API_PORT}"}`
	r = withFile("1.20.0", complete, config.GitOps{URL: "https://example.com/fleet"})
	assert.Empty(t, r.Warnings)
	assert.True(t, r.Get("Release", "cluster-cilium").Options.RetainOnDelete)
	assert.NotEmpty(t, r.Get("Release", "cluster-cilium").Options.IgnoreChanges)
}

func TestAddOnsWaitForAllNetworkingOnEveryRun(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8)) // the SDK registers resources in the background
	for range 200 {
		r, _ := run(t, config.Cluster{Provider: "kind"}, "cluster")
		require.Contains(t, r.Get("ConfigMap", "cluster").DependsOn, r.Get("Release", "cluster-metrics-server").URN)
	}
}
