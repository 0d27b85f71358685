package kubeadm_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kubeadm"
)

// A cluster whose certificates have run out has no API, and needs the new renewal script most.
func TestADeployedHostGetsThisReleasesScriptsWithoutTheAPI(t *testing.T) {
	e, _ := running(t, "c1", "c2", "w1")
	const renew, needrestart = "/usr/local/sbin/slipway-renew", "/etc/needrestart/conf.d/slipway.conf"
	e.Kill("c2")
	for _, name := range []string{"c1", "w1"} {
		e.PutFile(name, renew, "an earlier release's")
		e.PutFile(name, needrestart, "")
		state := e.servers[name]
		require.NoError(t, e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
			_, err := c.PrepareHost(ctx, *state.host, state.route)
			return err
		}))
		assert.Contains(t, e.Files(name)[needrestart], "containerd|kubelet", name)
	}
	assert.Contains(t, e.Files("c1")[renew], "kubeadm certs renew")
	for _, entry := range e.Log() {
		assert.Regexp(t, ` (keys|upkeep|prepare|download)$`, entry, "nothing is drained or restarted")
	}
}
