package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

// moduleCharts says where the modules of tools/charts keep their charts.
var moduleCharts = map[chart.Pin]struct{ module, folder string }{
	chart.CertManager:   {"github.com/cert-manager/cert-manager", "deploy/charts/cert-manager"},
	chart.Cilium:        {"github.com/cilium/cilium", "install/kubernetes/cilium"},
	chart.MetalLB:       {"go.universe.tf/metallb", "charts/metallb"},
	chart.MetricsServer: {"sigs.k8s.io/metrics-server", "charts/metrics-server"},
}

// chartsWithoutModule are the charts that no Go module holds.
var chartsWithoutModule = []chart.Pin{chart.Flux, chart.Traefik}

// ModuleCharts fills a fresh folder with the real charts and Gateway API CRDs that Go modules hold, and with
// stand-ins for Traefik and Flux.
func ModuleCharts(t testing.TB) Charts {
	t.Helper()
	charts := copyModuleCharts(t)
	for _, pin := range chartsWithoutModule {
		writeStandIn(t, charts.Dir, pin)
	}
	return charts
}

// RealCharts is ModuleCharts with the real charts of Traefik and Flux. SLIPWAY_CHARTS names a folder that holds
// them, or says online.
func RealCharts(t testing.TB) Charts {
	t.Helper()
	source := os.Getenv("SLIPWAY_CHARTS")
	if source == "" {
		t.Fatalf("This test needs the charts of Traefik and Flux. Set SLIPWAY_CHARTS=online to download them, "+
			"or to a folder in which you ran:\n  helm %s\n  helm %s",
			strings.Join(pullArgs(chart.Traefik), " "), strings.Join(pullArgs(chart.Flux), " "))
	}
	charts := copyModuleCharts(t)
	charts.Real = true
	for _, pin := range chartsWithoutModule {
		if source == "online" {
			Helm(t, append(pullArgs(pin), "--untardir", charts.Dir)...)
		} else {
			copyChart(t, charts.Dir, source, pin)
		}
	}
	return charts
}

func copyModuleCharts(t testing.TB) Charts {
	t.Helper()
	dir := t.TempDir()
	for pin, source := range moduleCharts {
		module := ModuleDir(t, "charts", source.module)
		require.NoError(t, os.CopyFS(filepath.Join(dir, pin.Name), os.DirFS(filepath.Join(module, source.folder))))
		_, moduleVersion, _ := strings.Cut(filepath.Base(module), "@")
		stampVersion(t, dir, pin, moduleVersion)
	}
	WriteFiles(t, dir, map[string]string{"standard-install.yaml": gatewayAPIBundle(t)})
	// The bundle is the released one, byte for byte, so the default checksum holds.
	return Charts{Dir: dir, GatewayAPI: "{}"}
}

var chartVersion = regexp.MustCompile(`(?m)^version: (.*)$`)

// stampVersion gives a chart the version of its pin. A module's chart may be a patch away from the published one.
func stampVersion(t testing.TB, dir string, pin chart.Pin, moduleVersion string) {
	t.Helper()
	name := filepath.Join(pin.Name, "Chart.yaml")
	// cert-manager leaves its versions for the release to fill in.
	text := strings.ReplaceAll(readFile(t, filepath.Join(dir, name)), "v0.0.0", moduleVersion)
	found := chartVersion.FindStringSubmatch(text)[1]
	minor := pin.Version[:strings.LastIndex(pin.Version, ".")+1]
	require.True(t, strings.HasPrefix(found, minor),
		"%s is pinned at %s, but its module has %s; move that in tools/charts/go.mod", pin.Name, pin.Version, found)
	WriteFiles(t, dir, map[string]string{name: chartVersion.ReplaceAllString(text, "version: "+pin.Version)})
}

// gatewayAPIBundle joins the standard channel's files into the standard-install.yaml of a release.
func gatewayAPIBundle(t testing.TB) string {
	t.Helper()
	const channel = "config/crd/standard"
	module := ModuleDir(t, "charts", "sigs.k8s.io/gateway-api")
	files, err := filepath.Glob(filepath.Join(module, channel, "gateway*.yaml"))
	require.NoError(t, err)

	var bundle strings.Builder
	bundle.WriteString(readFile(t, filepath.Join(module, "hack/boilerplate/boilerplate.sh.txt")))
	bundle.WriteString("#\n# Gateway API Standard channel install\n#\n")
	for _, file := range files {
		fmt.Fprintf(&bundle, "---\n#\n# %s/%s\n#\n%s", channel, filepath.Base(file), readFile(t, file))
	}
	return bundle.String()
}

func pullArgs(pin chart.Pin) []string {
	return []string{"pull", pin.Repository + "/" + pin.Name, "--version", pin.Version, "--untar"}
}

func copyChart(t testing.TB, dir, source string, pin chart.Pin) {
	t.Helper()
	if !filepath.IsAbs(source) {
		source = filepath.Join(Root, source)
	}
	err := os.CopyFS(filepath.Join(dir, pin.Name), os.DirFS(filepath.Join(source, pin.Name)))
	require.NoError(t, err, "SLIPWAY_CHARTS is %s, which must hold the folder %s; there, run: helm %s",
		source, pin.Name, strings.Join(pullArgs(pin), " "))
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}
