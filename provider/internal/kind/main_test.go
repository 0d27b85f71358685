package kind_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/kind"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/containerengine/enginetest"
	"github.com/slipway-platform/slipway/test/standin/containerengine/world"
)

var (
	standIn  string
	resource kind.Cluster
)

func TestMain(m *testing.M) {
	code, err := runWithStandIn(m)
	if err != nil {
		harness.Say(err.Error())
		os.Exit(1)
	}
	os.Exit(code)
}

// runWithStandIn builds the stand-in for Docker and Podman, and runs the tests.
func runWithStandIn(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "slipway-test-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	standIn = filepath.Join(dir, "containerengine")
	if err := harness.Build(context.Background(), enginetest.Package, standIn); err != nil {
		return 0, err
	}
	// With this PATH, not even a test that forgets the stand-in finds a real engine.
	if err := os.Setenv("PATH", dir); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

// newEngines installs the stand-in, with an API server that agrees to everything, and an empty home folder.
func newEngines(t *testing.T) *enginetest.Engines {
	t.Helper()
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"metadata": {"name": "any", "uid": "any"}}`)
	}))
	t.Cleanup(server.Close)
	engines := enginetest.New(t, standIn)
	engines.Serve(fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "c",
		"clusters": [{"name": "c", "cluster": {"server": %q, "insecure-skip-tls-verify": true}}],
		"users": [{"name": "c", "user": {"token": "any"}}],
		"contexts": [{"name": "c", "context": {"cluster": "c", "user": "c"}}]}`, server.URL))
	t.Setenv("PATH", engines.Bin)
	t.Setenv(world.EnvVar, engines.File)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("SLIPWAY_HOME", t.TempDir())
	return engines
}

// inputs describes a cluster named dev.
func inputs(controlPlanes, workers int) protocol.Kind {
	settings := config.Cluster{Version: "1.35", Pools: map[string]config.Pool{
		"control": {Role: config.ControlPlane, Count: &controlPlanes},
		"apps":    {Role: config.Worker, Count: &workers},
	}}
	return protocol.Kind{
		Name:          "dev",
		Engine:        "auto",
		Version:       settings.Version,
		PinnedImage:   settings.PinnedKindImage(),
		ControlPlanes: controlPlanes,
		Workers:       workers,
		Nodes:         settings.Nodes(),
		PodCIDR:       "10.32.0.0/16",
		ServiceCIDR:   "10.64.0.0/16",
		CNI:           config.CNIKindnet,
	}
}

type instance = lifecycle.Instance[protocol.Kind, kind.Outputs]

func create(t *testing.T, in protocol.Kind) instance {
	t.Helper()
	id, out, err := resource.Create(t.Context(), "", in)
	require.NoError(t, err)
	return instance{ID: id, Inputs: in, Outputs: out}
}
