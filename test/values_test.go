package test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/upstream"
)

// No Go module holds the charts of Traefik and Flux, so test/addons/charts checks those.
func TestValuesAndCustomResourcesFitUpstream(t *testing.T) {
	t.Parallel()
	dir := harness.ModuleCharts(t).Dir
	certManager := upstream.LoadChart(t, dir, chart.CertManager)
	require.NotEmpty(t, certManager.Problems(chart.Values{"replicaCount": "two"}), "a value of the wrong type")
	cilium := upstream.LoadChart(t, dir, chart.Cilium)
	require.NotEmpty(t, cilium.Problems(chart.At("operator.replicaCount", 2)), "a key that the chart ignores")

	plans := upstream.PlanMatrix(t)
	assert.Len(t, plans.Releases, len(harness.Pins))
	assert.Len(t, plans.CustomResources, 6, "each kind needs a check, here or in test/addons/charts")
	plans.AssertValuesFit(t, dir, chart.CertManager, chart.Cilium, chart.MetalLB, chart.MetricsServer)

	certManagerModule := harness.ModuleDir(t, "charts", "github.com/cert-manager/cert-manager")
	metalLBModule := harness.ModuleDir(t, "charts", "go.universe.tf/metallb")
	crds := harness.ReadFiles(t, filepath.Join(certManagerModule, "deploy/crds/*.yaml")) +
		harness.ReadFiles(t, filepath.Join(metalLBModule, "config/crd/bases/*.yaml"))
	plans.AssertResourcesFit(t, crds, "Certificate", "ClusterIssuer", "IPAddressPool", "L2Advertisement")
}
