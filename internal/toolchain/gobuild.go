package toolchain

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// BuildArgs returns the arguments of a `go build` with Pulumi's own flags, so that compiled packages are shared.
func BuildArgs(ldflags, output, pkg string) []string {
	return []string{
		"build",
		"-buildvcs=false",
		"-trimpath",
		// This tag keeps Go's plugin package out. With that package, the linker drops no unused code.
		"-tags", "kustomize_disable_go_plugin_support",
		"-ldflags", "-w -s " + ldflags,
		"-o", output,
		pkg,
	}
}

// goBuild compiles a package of a module under tools/.
func goBuild(ctx context.Context, module, pkg, ldflags, output string, env ...string) error {
	dir, err := moduleDir(module)
	if err != nil {
		return err
	}
	return runGo(ctx, dir, env, BuildArgs(ldflags, output, pkg)...)
}

// runGo runs the go command in a folder, with env added to the environment.
func runGo(ctx context.Context, dir string, env []string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOWORK=off")
	cmd.Env = append(cmd.Env, env...)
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
		if fileExists(filepath.Join(candidate, "go.mod")) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("it is built from tools/%s, which is not here; "+
		"run `make tools` once in a Slipway checkout", module)
}

// run runs a command. If that fails, the error ends with the last of what it printed.
func run(cmd *exec.Cmd) error {
	out, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	const tailBytes = 2000
	tail := out[max(0, len(out)-tailBytes):]
	return fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, bytes.TrimSpace(tail))
}

// isOnPath tells whether a command can be run. A name with a folder in it is not looked up on PATH.
func isOnPath(command string) bool {
	_, err := exec.LookPath(command)
	return err == nil
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
