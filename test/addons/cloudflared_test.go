//go:build addons

package addons

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// Only cloudflared's offline commands run here. It never connects.
func TestCloudflaredAcceptsTheRoutes(t *testing.T) {
	cloudflared := harness.Cloudflared.Path(t) // This may compile, so it comes before t.Parallel.
	t.Parallel()
	planned := harness.PlanOf(t, `slipway:cluster: {provider: sandbox}
slipway:tunnel:
  credentials: {secure: x}
  routes:
    - {hostname: api.example.com, path: "^/v1/", service: "shop/api:8080"}
    - {hostname: git.example.com, service: "ssh://forge.tools:22"}
    - {hostname: "*.example.com"}`)
	var file string
	for _, resource := range planned.Resources {
		if resource.Name == "tunnel-routes" {
			file = resource.Inputs["data"].(map[string]any)["config.yaml"].(string)
		}
	}
	dir := t.TempDir()
	harness.WriteFiles(t, dir, map[string]string{"config.yaml": file})
	ingress := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), cloudflared,
			append([]string{"--no-autoupdate", "tunnel", "--config", filepath.Join(dir, "config.yaml"), "ingress"}, args...)...)
		cmd.Env = []string{"HOME=" + dir}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		return string(out)
	}
	validated := ingress("validate")
	assert.Contains(t, validated, "OK")
	assert.NotContains(t, validated, "unused keys")
	for url, service := range map[string]string{
		"https://api.example.com/v1/x": "http://api.shop:8080",
		"https://api.example.com/v2/x": "https://ingress.ingress:443",
		"https://git.example.com":      "ssh://forge.tools:22",
		"https://example.org":          "http_status:404",
	} {
		assert.Contains(t, ingress("rule", url), "service: "+service, url)
	}
}
