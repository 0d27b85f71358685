//go:build addons && charts

package charts

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/upstream"
)

func TestValuesAndCustomResourcesFitTraefikAndFlux(t *testing.T) {
	t.Parallel()
	dir := harness.RealCharts(t).Dir
	traefik := upstream.LoadChart(t, dir, chart.Traefik)
	require.NotEmpty(t, traefik.Problems(chart.At("service.type", "NodePort")), "a key that the chart ignores")

	plans := upstream.PlanMatrix(t)
	plans.AssertValuesFit(t, dir, chart.Flux, chart.Traefik)

	crds := harness.Helm(t, "template", filepath.Join(dir, chart.Flux.Name),
		"--show-only", "templates/source-controller.crds.yaml", "--show-only", "templates/kustomize-controller.crds.yaml")
	plans.AssertResourcesFit(t, crds, "GitRepository", "Kustomization")
}
