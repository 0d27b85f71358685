//go:build release

package release

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/digitalocean"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// The example's module has a later Pulumi SDK than ours, so this also shows that Slipway works with that.
func TestThePlatformOnDroplets(t *testing.T) {
	t.Parallel()
	// Simulated hosts have no real API server, so the add-ons go to this sandbox.
	threeNodes := strings.Replace(harness.BareSandbox, "sandbox}", "sandbox, pools: {apps: {count: 2}}}", 1)
	backend := harness.NewProject(t, "sandbox", threeNodes)
	backend.Run("up")
	world := hosts.New(t)
	world.ServeAddOnsFrom(t, backend.Output("kubeconfig"))
	env := append(world.Proxy(t), digitalocean.Start(t, world)...)

	p := harness.NewProject(t, "prod", fmt.Sprintf(`droplets:allow: 203.0.113.7/32
droplets:publicKey: the stand-in does not read it
droplets:privateKey: %s
droplets:chartsDir: %q`, harness.Secret(world.PrivateKey), harness.StandInCharts(t).Dir))
	example := filepath.Join(harness.Root, "examples", "digitalocean")
	p.Binary = filepath.Join(p.Dir, "bin", "slipway")
	p.Shell(`cp "$1/Pulumi.yaml" . && go build -C "$1" -ldflags '-w -s' -o "$2" .`, example, p.Binary)
	p.Env = append(p.Env, env...)

	// Both reports show every resource, though no address is known yet.
	for _, command := range []string{"plan", "preview"} {
		report := p.Run(command)
		for _, name := range []string{"Droplet", "cluster-control-1", "cluster-apps-2", "ingress-traefik"} {
			assert.Contains(t, report, name, command)
		}
	}
	assert.Empty(t, world.Commands())

	p.Run("up", "--yes")
	assert.Len(t, world.Nodes(), 3)
	assert.Equal(t, []string{"control-1"}, world.Voters())
	assert.Regexp(t, `controlPlaneEndpoint: 172\.20\.0\.\d+:6443`, world.Files("control-1")["/etc/slipway/kubeadm.yaml"])
	assert.Regexp(t, `server: https://198\.51\.100\.\d+:6443`, p.Output("kubeconfig"))
	domain := p.Output("domain")
	require.Regexp(t, `^198\.51\.100\.\d+\.sslip\.io$`, domain)
	var certificates []string
	for _, resource := range p.State() {
		if resource.Type.Name() == "Certificate" {
			certificates = append(certificates, fmt.Sprint(resource.Outputs["spec"]))
		}
	}
	assert.Contains(t, strings.Join(certificates, "\n"), "*."+domain)

	p.Run("up", "--yes").AssertEmpty(t)
	p.Run("destroy", "--yes")
	assert.Empty(t, p.State())
	assert.NotContains(t, p.Transcript.String(), strings.Split(world.PrivateKey, "\n")[2])
}
