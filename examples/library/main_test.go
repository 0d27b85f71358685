package main

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/test/harness"
)

// asCommand names the variable that makes the test binary this example's command, which saves linking another.
const asCommand = "RUN_AS_LIBRARY_EXAMPLE"

func TestMain(m *testing.M) {
	if os.Getenv(asCommand) != "" {
		cli.Main(program)
		return
	}
	harness.Main(m)
}

var token = base64.StdEncoding.EncodeToString([]byte(`{"a":"a","t":"00000000-0000-4000-8000-000000000001","s":"YQ=="}`))

// newEdge returns a copy of the example's project with a stack that deploys to a cluster.
func newEdge(t *testing.T, stack, kubeconfig, token string) *harness.Project {
	t.Helper()
	config := fmt.Sprintf("edge:kubeconfig: %s\nedge:token: %s\nedge:chartsDir: %q",
		harness.Secret(kubeconfig), harness.Secret(token), harness.AnyCharts(t).Dir)
	edge := harness.NewProject(t, stack, config)

	project, err := os.ReadFile("Pulumi.yaml")
	require.NoError(t, err)
	edge.WriteFile("Pulumi.yaml", string(project))
	edge.Binary, err = os.Executable()
	require.NoError(t, err)
	edge.Env = append(edge.Env, asCommand+"=1")
	return edge
}

func TestOfflineCommandsNeedNeitherSlipwayKeysNorSecrets(t *testing.T) {
	t.Parallel()
	edge := newEdge(t, "edge", "not read offline", token)

	assert.Equal(t, harness.Output("The configuration is valid.\n"), edge.Run("validate"))
	assert.Contains(t, edge.Run("plan", "--format", "json"), "cloudflared")

	stackFile := filepath.Join(edge.Dir, "Pulumi.edge.yaml")
	assert.Contains(t, edge.Run("plan", "--base-config-file", stackFile, "--format", "json"), `"changes": []`)
}

func TestACommandThatCannotApplySaysWhy(t *testing.T) {
	t.Parallel()
	edge := newEdge(t, "dev", "not read offline", token)

	for command, reason := range map[string]string{
		"rehearse": "this program cannot be rehearsed",
		"firewall check --from 192.0.2.1 --port 443": "the stack file has no slipway: keys",
		"up": "real credentials under the public passphrase",
	} {
		out := string(edge.Fail(strings.Fields(command)...))
		assert.Contains(t, out, reason)
		assert.Equal(t, 1, strings.Count(out, "\n"), out)
	}
}

func TestDeploysOnACluster(t *testing.T) {
	t.Parallel()
	host := harness.NewProject(t, "sandbox", harness.BareSandbox)
	host.Run("up")
	kubeconfig := host.Output("kubeconfig")
	edge := newEdge(t, "edge", kubeconfig, token)
	cluster := host.Objects()

	assert.Contains(t, edge.Run("preview"), "cloudflared")
	assert.False(t, cluster.Has("v1", "Namespace", "", "web"), "a preview creates nothing")

	assert.NotContains(t, edge.Run("up", "--yes"), "offline check is skipped")
	assert.True(t, cluster.Has("apps/v1", "Deployment", "web", "traefik"))
	assert.True(t, cluster.Has("apps/v1", "Deployment", "edge", "cloudflared"))

	status := edge.Run("status")
	assert.Regexp(t, `add-on +ok +Deployment web/traefik`, string(status))
	assert.Regexp(t, `tunnel +ok +Deployment edge/cloudflared`, string(status))
	assert.Equal(t, harness.Output("https://ingress.web:443\n"), edge.Run("output", "origin"))
	assert.Contains(t, edge.Fail("backup"), "no cluster that Slipway built on servers")
	edge.AssertNoLeak(token)

	edge.Run("destroy", "--yes")
	assert.False(t, cluster.Has("v1", "Namespace", "", "web"))
}
