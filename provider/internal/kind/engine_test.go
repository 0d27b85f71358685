package kind_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
	"github.com/slipway-platform/slipway/test/standin/containerengine/world"
)

func TestAutoPicksTheEngineThatWorks(t *testing.T) {
	for _, test := range []struct {
		name    string
		machine func(*world.World)
		want    containers.Engine
	}{
		{"both", func(*world.World) {}, containers.Docker},
		{
			"Docker is busy",
			func(w *world.World) { w.Delays = map[string]time.Duration{"docker info": 6 * time.Second} },
			containers.Docker,
		},
		{
			"Docker is down",
			func(w *world.World) { w.Failures = map[string]string{"docker info": "no daemon"} },
			containers.Podman,
		},
		{"docker is an alias of podman", func(w *world.World) { w.DockerIsPodman = true }, containers.Podman},
	} {
		t.Run(test.name, func(t *testing.T) {
			newEngines(t).Edit(test.machine)
			engine, err := containers.Find(t.Context(), "auto")
			require.NoError(t, err)
			assert.Equal(t, test.want, engine)
		})
	}
}

func TestNoEngineIsOneLineThatNamesTheSandbox(t *testing.T) {
	for _, test := range []struct {
		name, engine, failing, want string
	}{
		{"none installed", "auto", "", "docker is not installed and podman is not installed"},
		{"none running", "auto", "info", "`docker info` fails or hangs and `podman info` fails or hangs"},
		{"the chosen one is down", "podman", "podman info", "but `podman info` fails or hangs:"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.failing != "" {
				newEngines(t).Fail(map[string]string{test.failing: "cannot connect\nis the daemon running?"})
			}
			in := inputs(1, 0)
			in.Engine = test.engine
			err := resource.Preflight(t.Context(), in)
			require.ErrorContains(t, err, test.want)
			assert.Contains(t, err.Error(), "make sandbox")
			assert.NotContains(t, err.Error(), "\n")
		})
	}
}

func TestANodeThatDoesNotBootIsExplained(t *testing.T) {
	engines := newEngines(t)
	engines.Edit(func(w *world.World) { w.NodesHang = true })
	_, _, err := resource.Create(t.Context(), "", inputs(1, 0))
	require.ErrorContains(t, err, "did not boot within kind's 30 seconds")
	assert.Empty(t, engines.Containers())
}

func TestARootlessEngineRefusesCiliumAndKeepsWhatIsThere(t *testing.T) {
	for _, engine := range []string{"docker", "podman"} {
		t.Run(engine, func(t *testing.T) {
			engines := newEngines(t)
			in := inputs(1, 0)
			in.Engine, in.CNI = engine, config.CNICilium
			require.NoError(t, resource.Preflight(t.Context(), in))

			engines.Edit(func(w *world.World) { w.Rootless = true })
			err := resource.Preflight(t.Context(), in)
			require.ErrorContains(t, err, `cluster.cni: "cilium" cannot start in rootless `+engine)
			require.ErrorContains(t, err, "set `cni: kindnet`")

			change, err := resource.Inspect(t.Context(), create(t, in), in)
			require.NoError(t, err)
			assert.Zero(t, change)

			in.CNI = config.CNIKindnet
			require.NoError(t, resource.Preflight(t.Context(), in))
		})
	}
}

func TestTooLittleMemoryIsAWarning(t *testing.T) {
	const mib = 1 << 20
	for _, test := range []struct {
		engine                 containers.Engine
		memory                 int64
		controlPlanes, workers int
		want                   string
	}{
		{containers.Podman, 1950 * mib, 1, 0, "podman has 1.9 GiB of memory, and this cluster needs about 4 GiB"},
		{containers.Docker, 7900 * mib, 3, 2, "docker has 7.7 GiB of memory, and this cluster needs about 12 GiB"},
		{containers.Docker, 3850 * mib, 1, 0, ""},
		{containers.Docker, 0, 1, 0, ""},
	} {
		newEngines(t).Edit(func(w *world.World) { w.Memory = test.memory })
		info, err := test.engine.Info(t.Context())
		require.NoError(t, err)
		warning, _, _ := strings.Cut(info.CheckMemory(inputs(test.controlPlanes, test.workers).Nodes), ", so ")
		assert.Equal(t, test.want, warning)
	}
}
