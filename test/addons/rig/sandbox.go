//go:build addons && linux

package rig

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// noWebhooks matches the arguments that keep the sandbox's API server from calling pods.
var noWebhooks = regexp.MustCompile(`(?m)^ *- --(disable-admission-plugins|egress-selector-config-file)=.*\n`)

// startSandbox brings up a bare sandbox, and then takes away what it simulates.
func (r *Rig) startSandbox() {
	r.Project = harness.NewProject(r.t, "sandbox", harness.BareSandbox)
	// The add-ons wait for their programs in turn. An `up` that is killed explains nothing, and leaves the state locked.
	r.Project.Timeout = 25 * time.Minute
	r.Project.Run("up")
	r.access = r.Project.RESTConfig()
	r.Client = r.Project.Client()
	dir := r.Project.SandboxDir()
	cluster := filepath.Join(dir, "clusters", "sandbox")

	// kwok must not make pods Ready or give Services addresses. It is only paused, since `up` would restart it.
	require.NoError(r.t, syscall.Kill(r.pidOf(cluster, "kwok-controller"), syscall.SIGSTOP))

	components := filepath.Join(cluster, "kwok.yaml")
	text, err := os.ReadFile(components)
	require.NoError(r.t, err)
	require.Len(r.t, noWebhooks.FindAll(text, -1), 2, "the API server's arguments in %s", components)
	require.NoError(r.t, os.WriteFile(components, noWebhooks.ReplaceAll(text, nil), 0o600))
	r.restartAPIServer(dir, cluster)
}

func (r *Rig) pidOf(cluster, component string) int {
	text, err := os.ReadFile(filepath.Join(cluster, "pids", component+".pid"))
	require.NoError(r.t, err)
	pid, err := strconv.Atoi(string(text))
	require.NoError(r.t, err)
	return pid
}

func (r *Rig) restartAPIServer(dir, cluster string) {
	require.NoError(r.t, syscall.Kill(r.pidOf(cluster, "kube-apiserver"), syscall.SIGKILL))
	require.NoError(r.t, os.Remove(filepath.Join(cluster, "pids", "kube-apiserver.pid")))
	cmd := exec.CommandContext(r.ctx, harness.Sandbox.Kwokctl, "start", "cluster", "--name", "sandbox")
	cmd.Env = []string{"KWOK_WORKDIR=" + dir, "HOME=" + dir, "PATH=" + os.Getenv("PATH")}
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(out))
	_, err = r.Project.Objects().AwaitReady(r.ctx, Timeout)
	require.NoError(r.t, err)
}
