package main

import (
	"encoding/base64"
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func TestDeploysOnACluster(t *testing.T) {
	host := harness.NewProject(t, "sandbox", harness.BareSandbox)
	host.Run("up")
	dir, ctx := t.TempDir(), t.Context()
	require.NoError(t, os.CopyFS(dir, os.DirFS(".")))
	stack, err := engine.Open(ctx, engine.Options{Dir: dir, Stack: "test", Program: program, Local: true, Create: true, Say: harness.Say})
	require.NoError(t, err)
	defer stack.Close()
	token := base64.StdEncoding.EncodeToString([]byte(`{"a":"a","t":"00000000-0000-4000-8000-000000000001","s":"YQ=="}`))
	require.NoError(t, stack.SetAllConfig(ctx, auto.ConfigMap{
		"kubeconfig": {Value: host.Output("kubeconfig"), Secret: true},
		"token":      {Value: token, Secret: true},
		"chartsDir":  {Value: harness.AnyCharts(t).Dir},
	}))

	result, err := stack.Up(ctx)
	require.NoError(t, err)
	assert.Equal(t, "https://ingress.web:443", result.Outputs["origin"].Value)
	cluster := host.Objects()
	assert.True(t, cluster.Has("apps/v1", "Deployment", "web", "traefik"))
	assert.True(t, cluster.Has("apps/v1", "Deployment", "edge", "cloudflared"))

	_, err = stack.Destroy(ctx)
	require.NoError(t, err)
	assert.False(t, cluster.Has("v1", "Namespace", "", "web"))
}
