//go:build linux

package guest

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the script
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/test/harness"
)

//go:embed debian.sh
var debianScript string

// makeDisk returns the folder that debian.sh fills.
func makeDisk(ctx context.Context) (string, error) {
	return runOnce(ctx, "debian-13", debianScript, nil)
}

// UseDisk makes later guests boot from another disk, and returns the folder that holds it. The script fills its
// current folder as debian.sh does, and finds the output of debian.sh in $BLANK.
func (n *Network) UseDisk(name, script string, env ...string) string {
	n.t.Helper()
	dir, err := runOnce(n.t.Context(), name, script, slices.Concat(env, []string{"BLANK=" + n.debian}))
	require.NoError(n.t, err)
	n.debian = dir
	return dir
}

// runOnce returns the folder that a script fills with a disk, once for each state of the script and of env.
func runOnce(ctx context.Context, name, script string, env []string) (string, error) {
	home, err := toolchain.Home()
	if err != nil {
		return "", err
	}
	inputs := sha256.Sum256([]byte(script + strings.Join(env, "\n")))
	dir := filepath.Join(home, "tools", fmt.Sprintf("%s-%.4x", name, inputs))
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}

	ctx, cancel := context.WithTimeout(ctx, 30*time.Minute)
	defer cancel()
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", fmt.Errorf("waiting for another process to make the disk: %w", err)
	}
	defer lock.Close()
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}

	if os.Geteuid() != 0 {
		return "", fmt.Errorf("debootstrap needs root to make %s", dir)
	}
	harness.Say("Making the disk " + name + " for the guests, once: about 2 minutes.")
	// A failed attempt is left where it is, since debootstrap may still have /proc mounted in it.
	attempt, err := os.MkdirTemp(filepath.Dir(dir), name+"-unfinished-")
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, "sh", "-c", script)
	cmd.Dir, cmd.WaitDelay = attempt, 10*time.Second
	cmd.Env = append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("making the disk in %s: %w\n%s", attempt, err, tail(out))
	}
	if err := os.Chmod(attempt, 0o755); err != nil {
		return "", err
	}
	return dir, os.Rename(attempt, dir)
}

// overlay makes a disk that starts as the blank one and is thrown away with the test.
func (n *Network) overlay() string {
	n.t.Helper()
	path := filepath.Join(n.t.TempDir(), "disk.qcow2")
	blank := filepath.Join(n.debian, "disk.raw")
	cmd := exec.CommandContext(n.t.Context(), "qemu-img", "create", "-f", "qcow2", "-F", "raw", "-b", blank, path)
	out, err := cmd.CombinedOutput()
	require.NoError(n.t, err, string(out))
	return path
}

// debianProgram is the path of a file from one of the packages that debian.sh unpacks.
func (n *Network) debianProgram(path string) string { return filepath.Join(n.debian, "programs", path) }

func tail(text []byte) []byte { return text[max(0, len(text)-6000):] }
