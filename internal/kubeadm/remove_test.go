package kubeadm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestADeadControlPlaneIsRemovedBeforeAnyOtherChangeOfEtcd(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3")
	engine.Kill("c1")
	err := engine.up(stack.without("c3"))
	assert.Regexp(t, `(?s)without c3, 1 healthy control planes are left and quorum takes 2.*c1 is down`, err)
	err = engine.up(stackOf("c1", "c2", "c3", "c4"))
	assert.ErrorContains(t, err, "no control plane can join while another is down")
	assert.Empty(t, hostsThatDid(engine.Log(), "remove-member"))

	require.NoError(t, engine.upWithRetry(stack.without("c1", "c3")))
	assert.Equal(t, []string{"c1", "c3"}, hostsThatDid(engine.Log(), "remove-member"))
}

func TestARemovalIsRefusedIfNoControlPlaneCanTakeItsBackup(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3")
	engine.useLongTimeouts()
	spec := engine.specOf(stack.without("c3"))
	spec.Backups = true
	require.NoError(t, engine.acceptSpec(spec))
	assert.ErrorContains(t, engine.removeServer("c3"), "no control plane is set up for backups")
	assert.Equal(t, []string{"c1", "c2", "c3"}, engine.Voters())
}
