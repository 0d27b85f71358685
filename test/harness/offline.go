package harness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Offline runs the command in the checkout with only the date in its environment: no tools, home or passphrase.
func Offline(t testing.TB, args ...string) (stdout, stderr string, err error) {
	t.Helper()
	var out, errOut strings.Builder
	cmd := exec.CommandContext(t.Context(), Binary, args...)
	cmd.Dir = Root
	cmd.Env = []string{fixedDay}
	cmd.Stdout = &out
	cmd.Stderr = &errOut
	err = cmd.Run()
	return out.String(), errOut.String(), err
}

// StackFile writes a stack whose config is given as it stands under `config:`.
func StackFile(t testing.TB, config string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "Pulumi.prod.yaml")
	require.NoError(t, os.WriteFile(file, []byte("config:\n  "+strings.ReplaceAll(config, "\n", "\n  ")), 0o600))
	return file
}

// PlanOf plans a config offline.
func PlanOf(t testing.TB, config string) plan.Plan {
	t.Helper()
	stdout, stderr, err := Offline(t, "plan", "--format", "json", "--config-file", StackFile(t, config))
	require.NoError(t, err, "%s\n%s", stderr, config)
	var p plan.Plan
	require.NoError(t, json.Unmarshal([]byte(stdout), &p))
	return p
}
