package kubeadm_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

func TestAFailedNodeStopsTheRest(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "w1", "w2", "w3")
	engine.EditNode("w2", func(node *corev1.Node) { node.Spec.Unschedulable = true })
	stack.version = "1.33.5"
	workersTried := 0
	engine.Inject(func(host, step string) hosts.Fault {
		if step == "upgrade" && host != "c1" {
			workersTried++
			return hosts.Fail
		}
		return hosts.None
	})
	require.Error(t, engine.up(stack))
	engine.Inject(nil)
	assert.Equal(t, 1, workersTried)

	require.NoError(t, engine.upWithRetry(stack))
	for name, node := range engine.Nodes() {
		assert.Equal(t, name == "w2", node.Spec.Unschedulable, "only what an operator cordoned stays so: %s", name)
		assert.Equal(t, "v1.33.5", node.Status.NodeInfo.KubeletVersion)
	}
}

func TestWorkersAreUpdatedUpToTheLimitAndDeadOnesCount(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "w1", "w2", "w3", "w4", "w5", "w6")
	engine.connection.MaxUnavailable = 2
	stack.osUpdates = "first"
	require.NoError(t, engine.upWithRetry(stack))
	assert.Len(t, hostsThatDid(engine.Log(), "reboot"), 7)
	assert.LessOrEqual(t, engine.MostCordoned(), 2)

	engine.Kill("w1", "w2")
	assert.Regexp(t, `(?s)2 workers are out of service already.*w1 is not Ready`, engine.up(stack.without("w6")))
	require.NoError(t, engine.upWithRetry(stack.without("w1", "w2", "w4", "w5", "w6")))
	assert.Len(t, engine.Nodes(), 2)
}

func TestAWorkerWithAStartupTaintIsOutOfService(t *testing.T) {
	for _, key := range []string{"node.cilium.io/agent-not-ready", "node.cloudprovider.kubernetes.io/uninitialized"} {
		t.Run(key, func(t *testing.T) {
			engine, stack := runningCluster(t, "c1", "w1", "w2")
			engine.EditNode("w1", func(node *corev1.Node) {
				node.Spec.Taints = []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
			})
			assert.ErrorContains(t, engine.up(stack.without("w2")), "node w1 has the taint "+key)
			assert.NoError(t, engine.upWithRetry(stack.without("w1")), "the tainted node itself may be removed")
		})
	}
}

func TestAnUpdateThatBreaksTheNetworkStopsAtTheFirstNode(t *testing.T) {
	failures := map[string]hosts.Network{
		"the Cilium agent on node w": hosts.AgentDown,
		"has no address yet":         hosts.NoDatapath,
	}
	for message, brokenNetwork := range failures {
		t.Run(message, func(t *testing.T) {
			engine, stack := runningCluster(t, "c1", "w1", "w2", "w3")
			engine.RunCilium(func(node string, reboots int) hosts.Network {
				if reboots > 0 && isWorker(node) {
					return brokenNetwork
				}
				return hosts.NetworkWorks
			})
			stack.osUpdates = "bad"
			for range 2 {
				assert.ErrorContains(t, engine.up(stack), message)
			}
			assert.Len(t, hostsThatDid(engine.Log(), "reboot"), 2, "the control plane and one worker")

			engine.RunCilium(func(string, int) hosts.Network { return hosts.NetworkWorks })
			require.NoError(t, engine.upWithRetry(stack))
			engine.assertMatches(t, stack)
		})
	}
}

func TestAWorkerThatHasJustAcquiredTheLeaseStaysCordoned(t *testing.T) {
	engine, _ := runningCluster(t, "c1", "w1", "w2")
	engine.connection.MaxUnavailable = 2
	cluster := engine.open(t, kubeadm.Env{Dial: engine.Dial})
	err := cluster.WhileDrained(t.Context(), "w2", func(ctx context.Context) error {
		// The update of w1 has read the lease before w2 acquired it.
		var noHolders []string
		assert.ErrorContains(t, cluster.CheckWorkerBudget(ctx, "w1", noHolders), "the lease is held for w2")
		return nil
	})
	require.NoError(t, err)
	assert.True(t, engine.Nodes()["w2"].Spec.Unschedulable)
}

func TestWorkStopsWhenAnotherRunTakesOverTheLease(t *testing.T) {
	engine, _ := runningCluster(t, "c1", "w1", "w2")
	firstRun := engine.open(t, kubeadm.Env{Dial: engine.Dial})
	secondRun := engine.open(t, kubeadm.Env{Dial: engine.Dial})
	err := firstRun.WhileDrained(t.Context(), "w1", func(firstWork context.Context) error {
		err := secondRun.WhileDrained(t.Context(), "w1", func(context.Context) error { return awaitEnd(firstWork) })
		assert.NoError(t, err)
		return firstWork.Err()
	})
	assert.ErrorContains(t, err, "w1 lost the maintenance lease: another run is working on it")
}

func awaitEnd(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(30 * time.Second):
		return errors.New("the work was not stopped")
	}
}
