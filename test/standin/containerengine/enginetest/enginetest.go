// Package enginetest puts the stand-in container engine on a test's PATH, and lets the test steer and read it.
package enginetest

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/slipway-platform/slipway/test/standin/containerengine/world"
)

// Package is the stand-in's main package.
const Package = "github.com/slipway-platform/slipway/test/standin/containerengine"

// Engines is a docker and a podman with no containers yet.
type Engines struct {
	t *testing.T
	// Bin goes first on PATH. It holds both names, so that no real engine is reached.
	Bin string
	// File is the value for [world.EnvVar].
	File string
}

// New installs the built stand-in. Call it before anything whose cleanup uses an engine.
func New(t *testing.T, binary string) *Engines {
	t.Helper()
	dir := t.TempDir()
	e := &Engines{t: t, Bin: dir, File: filepath.Join(dir, "world.json")}
	require.FileExists(t, binary, "PATH would skip a dangling link")
	for _, name := range []string{"docker", "podman"} {
		require.NoError(t, os.Symlink(binary, filepath.Join(dir, name)))
	}
	require.NoError(t, os.WriteFile(e.File, []byte("{}"), 0o600))
	return e
}

// Edit changes the engines behind Slipway's back.
func (e *Engines) Edit(change func(*world.World)) {
	e.t.Helper()
	require.NoError(e.t, world.Edit(e.File, change))
}

// Serve makes every cluster answer with the kubeconfig, and so with its API server.
func (e *Engines) Serve(kubeconfig string) {
	e.t.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	require.NoError(e.t, err)
	server, err := url.Parse(config.Host)
	require.NoError(e.t, err)
	e.Edit(func(w *world.World) {
		w.Kubeconfig = kubeconfig
		w.APIPort = server.Port()
	})
}

// Fail makes commands fail: see [world.World.Failures].
func (e *Engines) Fail(failures map[string]string) {
	e.t.Helper()
	e.Edit(func(w *world.World) { w.Failures = failures })
}

// Stop stops every container, as a reboot does.
func (e *Engines) Stop() {
	e.t.Helper()
	e.Edit(func(w *world.World) {
		for i := range w.Containers {
			w.Containers[i].Running = false
		}
	})
}

// Remove deletes containers by hand.
func (e *Engines) Remove(names ...string) {
	e.t.Helper()
	e.Edit(func(w *world.World) {
		named := func(c world.Container) bool { return slices.Contains(names, c.Name) }
		w.Containers = slices.DeleteFunc(w.Containers, named)
	})
}

// Containers returns the containers of both engines by name.
func (e *Engines) Containers() map[string]world.Container {
	e.t.Helper()
	byName := map[string]world.Container{}
	e.Edit(func(w *world.World) {
		for _, c := range w.Containers {
			byName[c.Name] = c
		}
	})
	return byName
}

// Calls returns the recorded calls of one command, such as "run".
func (e *Engines) Calls(command string) []world.Call {
	e.t.Helper()
	var calls []world.Call
	e.Edit(func(w *world.World) {
		calls = slices.DeleteFunc(slices.Clone(w.Calls), func(c world.Call) bool { return c.Args[0] != command })
	})
	return calls
}
