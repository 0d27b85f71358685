// Package harness runs the built slipway command, with the real engine, in throwaway projects.
package harness

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

// What Main prepares for the tests.
var (
	// Root is the checkout.
	Root string
	// Binary is the slipway command, built from the checkout.
	Binary string
	// Engine is the Pulumi CLI.
	Engine *toolchain.Engine
	// Sandbox holds the sandbox's programs.
	Sandbox *toolchain.SandboxBinaries
)

// fixedDay keeps warnings of a Kubernetes minor's end from changing with the calendar.
const fixedDay = "SLIPWAY_TODAY=2026-09-01"

// Say prints a progress message, such as those of a tool's installation.
func Say(message string) { fmt.Fprintln(os.Stderr, message) }

// Main is a TestMain: it gets the tools, builds the command and runs the tests.
func Main(m *testing.M) {
	_ = os.Unsetenv("PULUMI_CONFIG_PASSPHRASE") // It would override each project's own passphrase.
	stop := hideUpCloud()
	code, err := prepareAndRun(m)
	if err != nil {
		Say(err.Error())
	}
	stop()
	os.Exit(code)
}

// prepareAndRun returns the exit code of the test binary.
func prepareAndRun(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "slipway-test-")
	if err != nil {
		return 1, err
	}
	defer os.RemoveAll(dir)
	if err := prepare(context.Background(), dir); err != nil {
		return 1, err
	}
	return m.Run(), nil
}

func prepare(ctx context.Context, dir string) error {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	Root = filepath.Dir(strings.TrimSpace(string(module)))
	Binary = filepath.Join(dir, "slipway")
	Engine, err = toolchain.Pulumi(ctx, Say)
	if err != nil {
		return err
	}
	Sandbox, err = toolchain.Sandbox(ctx, Say)
	if err != nil {
		return err
	}
	return Build(ctx, ".", Binary)
}

// Build compiles a package of the checkout.
func Build(ctx context.Context, pkg, output string) error {
	cmd := exec.CommandContext(ctx, "go", toolchain.BuildArgs("", output, pkg)...)
	cmd.Dir = Root
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}
