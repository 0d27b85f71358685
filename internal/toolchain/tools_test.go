package toolchain

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestVersionsMatchTheModules(t *testing.T) {
	for file, requirements := range map[string][]string{
		"go.mod":                  {"pulumi-kubernetes/sdk/v4 v" + kubernetesVersion},
		"tools/kubernetes/go.mod": {"pulumi-kubernetes/sdk/v4 v" + kubernetesVersion},
		"Pulumi.yaml":             {`requiredPulumiVersion: ">=` + OldestPulumi + `"`},
		"tools/pulumi/go.mod":     {"pulumi/pkg/v3 v" + pulumiVersion},
		"tools/sandbox/go.mod":    {"sigs.k8s.io/kwok v" + kwokVersion, "etcd/server/v3 v" + etcdVersion},
	} {
		data, err := os.ReadFile(filepath.Join("../..", file))
		require.NoError(t, err)
		for _, requirement := range requirements {
			assert.Contains(t, string(data), requirement, file)
		}
	}
}

func TestInstallRunsOnceAndForgetsAFailure(t *testing.T) {
	t.Setenv("SLIPWAY_HOME", t.TempDir())
	_, err := install(t.Context(), "tool", func(_ context.Context, dir string) error {
		return errors.Join(os.MkdirAll(filepath.Join(dir, "half"), 0o700), errors.New("cut short"))
	})
	require.ErrorContains(t, err, "getting tool: cut short")

	var fills atomic.Int32
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			dir, err := install(t.Context(), "tool", func(_ context.Context, dir string) error {
				fills.Add(1)
				return os.MkdirAll(dir, 0o700)
			})
			assert.NoError(t, err)
			assert.NoDirExists(t, filepath.Join(dir, "half"))
		})
	}
	group.Wait()
	assert.EqualValues(t, 1, fills.Load())
}

func TestInstalledToolsAreNotBuilt(t *testing.T) {
	bin, home := t.TempDir(), t.TempDir()
	for _, name := range []string{"pulumi", "pulumi-resource-kubernetes"} {
		script(t, filepath.Join(bin, name), "echo v"+OldestPulumi)
	}
	t.Setenv("PATH", bin)
	t.Setenv("SLIPWAY_HOME", home)
	t.Setenv("SLIPWAY_OFFLINE", "1")
	engine, err := Pulumi(t.Context(), func(message string) { t.Error(message) })
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(bin, "pulumi"), engine.Executable)
	assert.Empty(t, engine.PluginDir)
}

// script writes a program that stands in for a tool.
func script(t *testing.T, path, body string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700))
}

// preinstalled marks a tool as installed, and returns its folder.
func preinstalled(t *testing.T, name string) string {
	t.Helper()
	dir, err := install(t.Context(), name, func(_ context.Context, dir string) error { return os.MkdirAll(dir, 0o700) })
	require.NoError(t, err)
	return dir
}

func TestAPulumiThatDoesNotReplaceWithDeletedWithIsPassedOver(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	t.Setenv("SLIPWAY_HOME", t.TempDir())
	ours := filepath.Join(preinstalled(t, "pulumi-"+pulumiVersion), "bin", "pulumi")
	script(t, ours, "echo v"+pulumiVersion)
	script(t, filepath.Join(bin, "pulumi"), "echo v3.259.0")
	engine, err := pulumiCLI(t.Context(), func(message string) { t.Error(message) })
	require.NoError(t, err)
	assert.Equal(t, ours, engine.Executable)
}

func TestAFailedDownloadOfThePluginIsExplainedAndTriedAgain(t *testing.T) {
	for _, name := range []string{"PATH", "SLIPWAY_HOME", "PULUMI_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("SLIPWAY_OFFLINE", "")
	built := preinstalled(t, "kubernetes-plugin-"+kubernetesVersion)
	pulumi := filepath.Join(t.TempDir(), "pulumi")
	var said strings.Builder
	pluginDir := func() string {
		dir, err := kubernetesPlugin(t.Context(), func(message string) { said.WriteString(message) }, pulumi)
		require.NoError(t, err)
		return dir
	}

	script(t, pulumi, "echo 403 rate limit exceeded >&2; exit 1")
	assert.Equal(t, built, pluginDir())
	assert.Contains(t, said.String(), "403 rate limit exceeded")

	script(t, pulumi, "exit 0")
	assert.Equal(t, built, pluginDir(), "the next command is not held up")
	earlier := time.Now().Add(-retryAfter)
	require.NoError(t, os.Chtimes(filepath.Join(built, ".download-failed"), earlier, earlier))
	assert.Empty(t, pluginDir(), "the official plugin takes over")
}
