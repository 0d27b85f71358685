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

// Say prints what a tool installation reports.
func Say(message string) { fmt.Fprintln(os.Stderr, message) }

// Main is a TestMain: it gets the tools, builds the command and runs the tests.
func Main(m *testing.M) {
	_ = os.Unsetenv("PULUMI_CONFIG_PASSPHRASE") // it would win over the projects' own
	stop := hideUpCloud()
	dir, err := os.MkdirTemp("", "slipway-test-")
	if err == nil {
		err = prepare(context.Background(), dir)
	}
	code := 1
	if err == nil {
		code = m.Run()
	} else {
		Say(err.Error())
	}
	stop()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func prepare(ctx context.Context, dir string) error {
	module, err := exec.CommandContext(ctx, "go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	Root, Binary = filepath.Dir(strings.TrimSpace(string(module))), filepath.Join(dir, "slipway")
	if Engine, err = toolchain.Pulumi(ctx, Say); err != nil {
		return err
	}
	if Sandbox, err = toolchain.Sandbox(ctx, Say); err != nil {
		return err
	}
	return Build(ctx, ".", Binary)
}

// Build compiles a package of the checkout.
func Build(ctx context.Context, pkg, output string) error {
	cmd := exec.CommandContext(ctx, "go", toolchain.BuildArgs("", output, pkg)...)
	cmd.Dir = Root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return nil
}
