package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

// Program is a Go program that a module under tools/ pins for the tests. Toolchain may be empty.
type Program struct{ Module, Package, Toolchain string }

// The pinned programs.
var (
	SourceController    = Program{Module: "flux", Package: "github.com/fluxcd/source-controller"}
	KustomizeController = Program{Module: "flux", Package: "github.com/fluxcd/kustomize-controller"}
	SOPS                = Program{Module: "flux", Package: "github.com/getsops/sops/v3/cmd/sops"}
	Cloudflared         = Program{
		Module:    "cloudflared",
		Package:   "github.com/cloudflare/cloudflared/cmd/cloudflared",
		Toolchain: "go1.27.3",
	}
)

// Path builds the program, once, and returns where it is.
func (p Program) Path(t testing.TB) string {
	t.Helper()
	path, err := toolchain.Built(t.Context(), Say, p.Module, p.Package, p.Toolchain)
	require.NoError(t, err)
	return path
}

// BuildPrograms builds programs ahead of tests that run without the internet.
func BuildPrograms(ctx context.Context, programs ...Program) error {
	for _, p := range programs {
		if _, err := toolchain.Built(ctx, Say, p.Module, p.Package, p.Toolchain); err != nil {
			return err
		}
	}
	return nil
}

// CondaTool returns the path of a program on PATH or from conda-forge.
func CondaTool(t testing.TB, program, pkg, version string) string {
	t.Helper()
	dir, err := toolchain.Conda(t.Context(), Say, pkg+"-"+version, pkg+"="+version)
	if err == nil {
		return filepath.Join(dir, program)
	}
	path, pathErr := exec.LookPath(program)
	require.NoErrorf(t, pathErr, "needs %s: %v", program, err)
	return path
}

// FreePort returns a TCP port on loopback that was free a moment ago.
func FreePort(t testing.TB) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// Loopback is the address of a port on loopback.
func Loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// Start runs a server, with no environment but env, until the test ends. A failed test shows the end of its log.
func Start(t testing.TB, env []string, program string, args ...string) {
	t.Helper()
	dir := t.TempDir()
	log, err := os.Create(filepath.Join(dir, "log"))
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Env = append([]string{"HOME=" + dir, "TMPDIR=" + dir}, env...)
	cmd.Stdout = log
	cmd.Stderr = log
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		stop()
		_ = cmd.Wait()
		log.Close()
		text, err := os.ReadFile(log.Name())
		if t.Failed() && err == nil {
			t.Logf("%s:\n%s", filepath.Base(program), text[max(0, len(text)-3000):])
		}
	})
}
