//go:build addons && linux

// Package rig makes the sandbox's pods real enough to answer. Each pod whose image it has a program for runs as a
// process, with the pod's arguments, variables, volumes, ServiceAccount and an address of its own. The API server
// calls their webhooks, and Services lead to them. All of it happens in a user and network namespace with no way out,
// so it needs no root.
//
// It is no kubelet: security contexts, resources, liveness probes and NetworkPolicies have no effect.
package rig

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/slipway-platform/slipway/test/harness"
)

// suppliesVariable hands the Supplies to the process in the namespaces.
const suppliesVariable = "SLIPWAY_TEST_SUPPLIES"

// Supplies is what must be downloaded or built while there is a network.
type Supplies struct {
	Charts harness.Charts
	// Images has the entry point for each image, by the image's name without its tag.
	Images map[string][]string
	// Pebble and PebbleDNS are paths of programs.
	Pebble, PebbleDNS string
}

// Rig is a sandbox without add-ons, ready for an `up` that installs them.
type Rig struct {
	Supplies
	Project *harness.Project
	// Client is an administrator's.
	Client *kubernetes.Clientset

	t      *testing.T
	access *rest.Config
	// dir holds each pod's root folder and log.
	dir string
	// ctx ends when the test does, and work is all that must end with it.
	ctx  context.Context
	work sync.WaitGroup

	mutex sync.Mutex
	// trusted stands for the public authorities in an image, as PEM.
	trusted string
	// hosts is the content of /etc/hosts in every pod.
	hosts string
}

// Run calls gather, and then test in a new process that has the namespaces. It makes t parallel in between.
func Run(t *testing.T, gather func() Supplies, test func(t *testing.T, rig *Rig)) {
	t.Helper()
	encoded, inside := os.LookupEnv(suppliesVariable)
	if !inside {
		supplies := gather()
		t.Parallel()
		runSealed(t, supplies)
		return
	}
	rig := &Rig{t: t, ctx: t.Context(), dir: t.TempDir()}
	require.NoError(t, json.Unmarshal([]byte(encoded), &rig.Supplies))
	require.NoError(t, createBridge(rig.ctx))
	rig.startSandbox()
	t.Cleanup(rig.stop)
	rig.work.Go(rig.serveServices)
	rig.work.Go(rig.runPods)
	test(t, rig)
}

func runSealed(t *testing.T, supplies Supplies) {
	t.Helper()
	encoded, err := json.Marshal(supplies)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)

	cmd := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(harness.EnvWithoutProxies(), suppliesVariable+"="+string(encoded))
	cmd.Stdout = t.Output()
	cmd.Stderr = cmd.Stdout
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	require.NoError(t, cmd.Start(), "this test needs user namespaces")
	require.NoError(t, cmd.Wait())
}

// stop waits for the pods, which end with the test's context. If the test failed, it shows their logs.
func (r *Rig) stop() {
	r.work.Wait()
	if !r.t.Failed() {
		return
	}
	for pod, log := range r.Logs() {
		r.t.Logf("%s:\n%s", pod, log[max(0, len(log)-20_000):])
	}
}
