package harness

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// ModuleDir downloads a module that tools/<toolsModule>/go.mod pins, and returns its folder, which is read-only.
func ModuleDir(t testing.TB, toolsModule, modulePath string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", modulePath)
	cmd.Dir = filepath.Join(Root, "tools", toolsModule)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "downloading %s for tools/%s:\n%s%s", modulePath, toolsModule, out, &stderr)

	var module struct{ Dir string }
	require.NoError(t, json.Unmarshal(out, &module))
	return module.Dir
}
