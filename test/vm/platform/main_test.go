//go:build vm && charts && linux

// Package platform runs the whole platform: real Cilium and the add-ons as pods, on two QEMU guests whose control
// plane is a sealed host.
package platform

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/nodes/lab"
	"github.com/slipway-platform/slipway/test/vm/clang"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

func TestMain(m *testing.M) { lab.Main(m, findCommands, guest.Fetch, fetchAddOns, buildCilium) }

func findCommands(context.Context) error {
	for command, pkg := range map[string]string{
		"qemu-system-x86_64": "qemu-system-x86",
		clang.Compiler:       clang.Compiler,
		"ccache":             "ccache",
	} {
		if _, err := exec.LookPath(command); err != nil {
			return fmt.Errorf("install the package %s: %w", pkg, err)
		}
	}
	return nil
}

func fetchAddOns(ctx context.Context) error {
	if charts := os.Getenv("SLIPWAY_CHARTS"); charts == "" || charts == "online" {
		return errors.New("this test runs without the internet; run make charts, and set SLIPWAY_CHARTS=bin/charts")
	}
	if _, err := traefikProgram(ctx); err != nil {
		return err
	}
	if err := goInTools(ctx, "charts", "mod", "download"); err != nil {
		return err
	}
	return harness.BuildPrograms(ctx,
		harness.CertManager, harness.MetricsServer, harness.SourceController, harness.KustomizeController)
}

func traefikProgram(ctx context.Context) (string, error) {
	dir, err := toolchain.Conda(ctx, harness.Say, "traefik-"+harness.TraefikVersion, "traefik="+harness.TraefikVersion)
	return filepath.Join(dir, "traefik"), err
}

// cacheDir is a folder among the tools, which outlasts the test.
func cacheDir(name string) (string, error) {
	home, err := toolchain.Home()
	return filepath.Join(home, "tools", name), err
}

// buildCilium always runs the build, which is quick if the programs are up to date.
func buildCilium(ctx context.Context) error {
	dir, err := cacheDir("cilium")
	if err != nil {
		return err
	}
	if _, err := os.Stat(dir); err != nil {
		harness.Say("Building Cilium for the guests, once: about 7 minutes on two cores.")
	}
	// Cilium reads its version as a release, a revision and a date.
	stamp := fmt.Sprintf("-X 'github.com/cilium/cilium/pkg/version.ciliumVersion=%s module 1970-01-01T00:00:00+00:00'",
		chart.Cilium.Version)
	args := toolchain.BuildArgs(stamp, dir+"/", "tool")
	// This tag makes the operator the generic one, which the chart runs.
	args[slices.Index(args, "-tags")+1] += ",ipam_provider_operator"
	return goInTools(ctx, "cilium", args...)
}

// goInTools runs go in a module under tools/.
func goInTools(ctx context.Context, module string, args ...string) error {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = filepath.Join("..", "..", "..", "tools", module)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s in tools/%s: %w\n%s", args[0], module, err, out)
	}
	return nil
}
