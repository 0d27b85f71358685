package harness

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Helm runs Helm's CLI, away from the user's settings and kubeconfig, and returns its standard output.
func Helm(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), CondaTool(t, "helm", "kubernetes-helm", "3.19.0"), args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "SSL_CERT_FILE"} {
		cmd.Env = append(cmd.Env, name+"="+os.Getenv(name))
	}
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "helm %s:\n%s%s", strings.Join(args, " "), out, &stderr)
	return string(out)
}
