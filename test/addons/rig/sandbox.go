//go:build addons && linux

package rig

import (
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// startSandbox brings up a bare sandbox, and then takes away what it simulates.
func (r *Rig) startSandbox() {
	r.Project = harness.NewProject(r.t, "sandbox", harness.BareSandbox)
	// The add-ons wait for their programs in turn. An `up` that is killed explains nothing, and leaves the state locked.
	r.Project.Timeout = 25 * time.Minute
	r.Project.Run("up")
	r.access = r.Project.RESTConfig()
	r.Client = r.Project.Client()

	// kwok must not make pods Ready or give Services addresses. It is only paused, since `up` would restart it.
	require.NoError(r.t, syscall.Kill(r.Project.SandboxProcess("kwok-controller"), syscall.SIGSTOP))
	// These flags keep the API server from calling pods.
	r.Project.RestartAPIServer("disable-admission-plugins", "egress-selector-config-file")
}
