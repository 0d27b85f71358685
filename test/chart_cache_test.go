package test

import (
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/chart/charttest"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/test/harness"
)

// homeWithoutCharts is a SLIPWAY_HOME that shares only the tools.
func homeWithoutCharts(t *testing.T) string {
	t.Helper()
	shared, err := toolchain.Home()
	require.NoError(t, err)
	home := t.TempDir()
	require.NoError(t, os.Symlink(filepath.Join(shared, "tools"), filepath.Join(home, "tools")))
	return home
}

func TestChartsAreDownloadedOnce(t *testing.T) {
	t.Parallel()
	standIns := harness.StandInCharts(t)
	server := charttest.NewServer(t)
	home := homeWithoutCharts(t)
	for _, pin := range []chart.Pin{chart.Cilium, chart.Flux, chart.Traefik} {
		alone := t.TempDir()
		require.NoError(t, os.Rename(filepath.Join(standIns.Dir, pin.Name), filepath.Join(alone, pin.Name)))
		server.Publish(pin.Name, pin.Version, charttest.Pack(t, alone))
	}
	// Traefik comes from a repository with an index, and the others from the mirror's registry.
	stack := func(traefik string) string {
		return fmt.Sprintf(`
slipway:cluster: {provider: sandbox, gatewayAPI: {enabled: false}, cilium: {helmRelease: cilium.yaml}}
slipway:charts: {mirror: %s/mirror}
slipway:certManager: {enabled: false}
slipway:gitops: {url: "https://example.com/fleet"}
slipway:ingress: {traefik: {chart: {repository: %s/traefik, %s}}}`, server.Host, server.URL, traefik)
	}
	p := harness.NewProject(t, "sandbox", stack(""))
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	p.Env = append(p.Env, "SLIPWAY_HOME="+home, "SSL_CERT_FILE="+p.WriteFile("ca.crt", string(authority)))
	askForCilium := func(version string) {
		p.WriteFile("cilium.yaml", `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: cilium, namespace: kube-system}
spec: {chart: {spec: {chart: cilium, version: `+version+`, sourceRef: {kind: HelmRepository, name: cilium}}}}`)
	}
	askForCilium(chart.Cilium.Version)

	p.Run("plan")
	assert.NoDirExists(t, filepath.Join(home, "charts"), "a plan downloads nothing")
	p.Run("up")
	for _, r := range p.State() {
		if r.Type == "kubernetes:helm.sh/v3:Release" {
			assert.Regexp(t, `^\./\.slipway/charts/127\.0\.0\.1-\w+/[^/]+\.tgz$`, r.Inputs["chart"])
			assert.NotEqual(t, true, r.Inputs["allowNullValues"], "the official plugin would warn of it")
		}
	}

	// This is a fresh checkout with no network, in which Cilium's next version is left to Flux.
	server.Close()
	require.NoError(t, os.RemoveAll(filepath.Join(p.Dir, ".slipway")))
	askForCilium("1.99.0")
	p.Run("up", "--refresh").AssertEmpty(t)

	p.Configure(stack("values: {tolerations: [], extra: [null]}"))
	assert.Equal(t, []string{"update Release ingress-traefik"}, p.Run("up").Steps())
	values := releaseValues(t, p.Objects(), "ingress")
	assert.Equal(t, []any{}, values["tolerations"])
	assert.Equal(t, []any{nil}, values["extra"])

	p.Configure(stack("version: 99.0.0"))
	assert.Regexp(t, server.URL+"/traefik/index.yaml: .*connection refused", p.Fail("preview", "--refresh=false"))
}
