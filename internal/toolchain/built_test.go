package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBuiltFollowsOurOwnSource(t *testing.T) {
	t.Setenv("SLIPWAY_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	module := filepath.Join("tools", "greeter")
	require.NoError(t, os.MkdirAll(filepath.Join(module, "greet"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(module, "go.mod"), []byte("module greeter\n"), 0o600))

	builds := 0
	for _, word := range []string{"first", "first", "second"} {
		source := "package main\nfunc main() { print(`" + word + "`) }\n"
		require.NoError(t, os.WriteFile(filepath.Join(module, "greet", "main.go"), []byte(source), 0o600))
		program, err := Built(t.Context(), func(string) { builds++ }, "greeter", "./greet", "")
		require.NoError(t, err)
		out, err := exec.CommandContext(t.Context(), program).CombinedOutput()
		require.NoError(t, err)
		assert.Equal(t, word, string(out))
	}
	assert.Equal(t, 2, builds)
}
