package harness

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

//go:embed standin.tmpl
var standInTemplate string

// Pins lists the charts in use.
var Pins = []chart.Pin{chart.CertManager, chart.Cilium, chart.Flux, chart.MetalLB, chart.MetricsServer, chart.Traefik}

// Charts is where a test gets its charts.
type Charts struct {
	// Dir is laid out like charts.dir.
	Dir string
	// GatewayAPI is YAML for cluster.gatewayAPI.
	GatewayAPI string
	// Real is true if none of the charts is a stand-in.
	Real bool
}

// Config is the stack's charts section.
func (c Charts) Config() string { return fmt.Sprintf("\nslipway:charts: {dir: %q}\n", c.Dir) }

// AnyCharts is RealCharts if SLIPWAY_CHARTS is set, and otherwise StandInCharts, which are the quickest to install.
func AnyCharts(t testing.TB) Charts {
	t.Helper()
	if os.Getenv("SLIPWAY_CHARTS") == "" {
		return StandInCharts(t)
	}
	return RealCharts(t)
}

// BestCharts is RealCharts if SLIPWAY_CHARTS is set, and otherwise ModuleCharts.
func BestCharts(t testing.TB) Charts {
	t.Helper()
	if os.Getenv("SLIPWAY_CHARTS") == "" {
		return ModuleCharts(t)
	}
	return RealCharts(t)
}

// CRD returns the YAML of a CustomResourceDefinition whose schema accepts any content.
func CRD(kind, apiVersion, scope string) string {
	group, version, _ := strings.Cut(apiVersion, "/")
	plural := strings.Replace(strings.ToLower(kind)+"s", "ys", "ies", 1)
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s, annotations: {api-approved.kubernetes.io: "unapproved, a stand-in"}}
spec:
  group: %[2]s
  scope: %[5]s
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - name: %[4]s
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`, plural, group, kind, version, scope)
}

// StandInCharts writes a tiny chart of ours for each pin, in a folder that the test may edit.
func StandInCharts(t testing.TB) Charts {
	t.Helper()
	dir := t.TempDir()
	for _, pin := range Pins {
		writeStandIn(t, dir, pin)
	}
	gateway := CRD("HTTPRoute", "gateway.networking.k8s.io/v1", namespaced)
	WriteFiles(t, dir, map[string]string{"standard-install.yaml": gateway})
	return Charts{Dir: dir, GatewayAPI: fmt.Sprintf(`{sha256: "%x"}`, sha256.Sum256([]byte(gateway)))}
}

const namespaced = "Namespaced"

// standInCRDs define the custom resources that Slipway makes for each chart.
var standInCRDs = map[chart.Pin]string{
	chart.CertManager: CRD("ClusterIssuer", "cert-manager.io/v1", "Cluster") +
		CRD("Certificate", "cert-manager.io/v1", namespaced),
	chart.Flux: CRD("GitRepository", "source.toolkit.fluxcd.io/v1", namespaced) +
		CRD("Kustomization", "kustomize.toolkit.fluxcd.io/v1", namespaced),
	chart.MetalLB: CRD("IPAddressPool", "metallb.io/v1beta1", namespaced) +
		CRD("L2Advertisement", "metallb.io/v1beta1", namespaced),
}

func writeStandIn(t testing.TB, dir string, pin chart.Pin) {
	t.Helper()
	files := map[string]string{
		"Chart.yaml":         fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", pin.Name, pin.Version),
		"values.yaml":        "priorityClassName: system-cluster-critical\n",
		"templates/all.yaml": standInTemplate,
	}
	if crds, ok := standInCRDs[pin]; ok {
		files["crds/all.yaml"] = crds
	}
	WriteFiles(t, filepath.Join(dir, pin.Name), files)
}

// WriteFiles writes files, by their path under dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}
