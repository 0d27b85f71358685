package kind_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

func TestTheKubeconfigAtHomeIsNotTouched(t *testing.T) {
	newEngines(t)
	t.Setenv("KUBECONFIG", "")
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	// kind would overwrite this context on create, and remove it on delete.
	const text = "contexts: [{name: kind-dev}]\ncurrent-context: kind-dev\n"
	path := filepath.Join(os.Getenv("HOME"), ".kube", "config")
	require.NoError(t, os.Mkdir(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))

	require.NoError(t, resource.Delete(t.Context(), create(t, inputs(1, 0))))

	after, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, text, string(after))
	left, err := os.ReadDir(temp)
	require.NoError(t, err)
	assert.Empty(t, left, "a copy of the kubeconfig stayed behind")
}

func TestAStoppedClusterIsStarted(t *testing.T) {
	engines := newEngines(t)
	current := create(t, inputs(2, 1))
	running := engines.Containers()
	engines.Stop()

	out, err := resource.Read(t.Context(), current)
	require.NoError(t, err)
	assert.Equal(t, protocol.Stopped, out.Status)
	change, err := resource.Inspect(t.Context(), current, current.Inputs)
	require.NoError(t, err)
	assert.Equal(t, lifecycle.Change{Property: "status"}, change)

	out, err = resource.Update(t.Context(), current, current.Inputs)
	require.NoError(t, err)
	assert.Equal(t, current.Outputs, out)
	assert.Equal(t, running, engines.Containers())
}

func TestALostContainerMakesTheClusterMissing(t *testing.T) {
	for name, lost := range map[string][]string{
		"the first control plane": {"dev-control-plane"},
		"a worker":                {"dev-worker"},
		"the load balancer":       {"dev-external-load-balancer"},
		"all":                     {"dev-control-plane", "dev-control-plane2", "dev-worker", "dev-external-load-balancer"},
	} {
		t.Run(name, func(t *testing.T) {
			engines := newEngines(t)
			current := create(t, inputs(2, 1))
			engines.Remove(lost...)

			out, err := resource.Read(t.Context(), current)
			require.NoError(t, err)
			assert.Equal(t, protocol.Missing, out.Status)
			change, err := resource.Inspect(t.Context(), current, current.Inputs)
			require.NoError(t, err)
			assert.Equal(t, lifecycle.Change{Property: "status", Replace: true}, change)
			require.NoError(t, resource.Delete(t.Context(), current))
			assert.Empty(t, engines.Containers())
		})
	}
}

func TestSomeoneElsesClusterIsLeftAlone(t *testing.T) {
	for name, lost := range map[string][]string{"whole": nil, "without its control plane": {"dev-control-plane"}} {
		t.Run(name, func(t *testing.T) {
			engines := newEngines(t)
			ours := create(t, inputs(1, 1))
			engines.Remove("dev-control-plane", "dev-worker")
			create(t, inputs(1, 1))
			engines.Remove(lost...)
			theirs := engines.Containers()

			out, err := resource.Read(t.Context(), ours)
			require.NoError(t, err)
			assert.Equal(t, protocol.Missing, out.Status)
			_, _, err = resource.Create(t.Context(), "", ours.Inputs)
			require.ErrorContains(t, err, `cluster.name: a kind cluster "dev" is already there`)
			require.NoError(t, resource.Delete(t.Context(), ours))
			assert.Equal(t, theirs, engines.Containers())
		})
	}
}

// A replacement deletes first, so a taken name must be refused before it starts.
func TestAReplacementNeedsAFreeName(t *testing.T) {
	newEngines(t)
	current := create(t, inputs(1, 0))
	renamed, moved := inputs(1, 0), inputs(1, 0)
	renamed.Name, moved.Engine = "other", "podman"
	for _, next := range []protocol.Kind{renamed, moved} {
		_, err := resource.Inspect(t.Context(), current, next)
		require.NoError(t, err)
		create(t, next)
		_, err = resource.Inspect(t.Context(), current, next)
		assert.ErrorContains(t, err, "is already there")
	}
}

// An input that is left out of the schema would be an update that changes nothing.
func TestEveryInputIsImmutableOrKnownNotToBe(t *testing.T) {
	var names []string
	for field := range reflect.TypeFor[protocol.Kind]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	assert.ElementsMatch(t, names, append(resource.Schema().Immutable, "engine", "nodes", "pinnedImage"))
}

func TestOnlyAnotherEngineReplaces(t *testing.T) {
	newEngines(t)
	current := create(t, inputs(1, 0))
	for engine, want := range map[string]lifecycle.Change{
		"auto":   {},
		"docker": {},
		"podman": {Property: "activeEngine", Replace: true},
	} {
		next := current.Inputs
		next.Engine = engine
		change, err := resource.Inspect(t.Context(), current, next)
		require.NoError(t, err)
		assert.Equal(t, want, change, engine)
	}
}

func TestAFailedCreateLeavesNothingAndTellsNoSecret(t *testing.T) {
	const token, password = "abcdef.0123456789abcdef", "planted-password"
	stackTrace := strings.Repeat("\nmain.main\n\tkubeadm.go:25\nI0102 03:04:05 1 a.go:6] b", 20)
	for _, test := range []struct{ command, output, want string }{
		{"run --name", "port is already allocated", "port is already allocated"},
		{"kubeadm init", "using token " + token + "\nthe kubelet is not healthy", "the kubelet is not healthy"},
		{"kubeadm init", "the kubelet is not healthy" + stackTrace, "not healthy"},
		{"kubeadm join", "GET /bootstrap?token=" + token + " timed out", "token=[token] timed out"},
		// This fails after kind is done, so kind does not clean up.
		{"{{.Id}}", "the daemon went away", "the daemon went away"},
	} {
		t.Run(test.command, func(t *testing.T) {
			engines, in := newEngines(t), inputs(1, 1)
			if test.command == "run --name" {
				in = inputs(1, 0) // kind does not wait for the other nodes' runs, which would outlast the test
			}
			// kind hands the proxy to each node, on the command line that its errors quote.
			t.Setenv("HTTP_PROXY", "http://user:"+password+"@127.0.0.1:1")
			engines.Fail(map[string]string{test.command: test.output})

			_, _, err := resource.Create(t.Context(), "", in)
			require.ErrorContains(t, err, test.want)
			assert.NotContains(t, err.Error(), token)
			assert.NotContains(t, err.Error(), password)
			assert.NotEmpty(t, engines.Calls("run"))
			assert.Empty(t, engines.Containers())
		})
	}
}
