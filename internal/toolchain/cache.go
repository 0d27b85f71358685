// Package toolchain finds or gets the programs that Slipway runs. It prefers what is installed, then an official
// download, and compiles from the modules under tools/ only when neither is to be had.
package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Say reports progress to the user.
type Say func(message string)

// installTimeout bounds getting one tool, including the wait for another process that is getting it.
const installTimeout = 45 * time.Minute

// Home is the folder of downloaded tools and sandboxes: $SLIPWAY_HOME, or ~/.slipway.
func Home() (string, error) {
	if home := os.Getenv("SLIPWAY_HOME"); home != "" {
		return filepath.Abs(home)
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".slipway"), err
}

// offline tells that official downloads are not to be tried.
func offline() bool { return os.Getenv("SLIPWAY_OFFLINE") != "" }

const doneMarker = ".complete"

// installed returns the folder of a tool, and whether the tool is in it.
func installed(name string) (string, bool) {
	home, err := Home()
	if err != nil {
		return "", false
	}
	dir := filepath.Join(home, "tools", name)
	_, err = os.Stat(filepath.Join(dir, doneMarker))
	return dir, err == nil
}

// install returns the folder of a tool, calling fill first unless an earlier call completed.
func install(ctx context.Context, name string, fill func(ctx context.Context, dir string) error) (string, error) {
	dir, done := installed(name)
	if done {
		return dir, nil
	}
	if dir == "" {
		return "", errors.New("there is no home folder for tools; set SLIPWAY_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", fmt.Errorf("waiting for another process to finish getting %s: %w", name, err)
	}
	defer lock.Close()
	if _, done := installed(name); done {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := fill(ctx, dir); err != nil {
		return "", fmt.Errorf("getting %s: %w", name, errors.Join(err, ctx.Err()))
	}
	return dir, os.WriteFile(filepath.Join(dir, doneMarker), nil, 0o600)
}

// BuildArgs starts a go command with Pulumi's flags, so that compiled packages are shared. The tag keeps Go's
// plugin package out, with which the linker drops no unused code.
func BuildArgs(ldflags, output, pkg string) []string {
	return []string{"build", "-buildvcs=false", "-trimpath", "-tags", "kustomize_disable_go_plugin_support", "-ldflags", "-w -s " + ldflags, "-o", output, pkg}
}

// goBuild compiles a package of a module under tools/.
func goBuild(ctx context.Context, module, pkg, ldflags, output string, env ...string) error {
	dir, err := moduleDir(module)
	if err != nil {
		return err
	}
	return goIn(ctx, dir, env, BuildArgs(ldflags, output, pkg)...)
}

func goIn(ctx context.Context, dir string, env []string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "GOWORK=off"), env...)
	return run(cmd)
}

// moduleDir looks for tools/<module> in the current folder and those above it.
func moduleDir(module string) (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		candidate := filepath.Join(dir, "tools", module)
		if _, err := os.Stat(filepath.Join(candidate, "go.mod")); err == nil {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("it is built from tools/%s, which is not here; run `make tools` once in a Slipway checkout", module)
}

func run(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	if err != nil {
		const tail = 2000
		return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, bytes.TrimSpace(out[max(0, len(out)-tail):]))
	}
	return nil
}
