package kubeadm_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

func TestARebuildReplacesDeadNodesThenControlPlanesThenWorkers(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3", "w1", "w2", "w3", "w4", "w5")
	engine.connection.MaxUnavailable = 2
	engine.Kill("w5")
	stack = stack.rebuilt()
	require.NoError(t, engine.upWithRetry(stack))

	joined := hostsThatDid(engine.Log(), "join")
	require.Len(t, joined, 8)
	assert.Equal(t, []string{"w5", "c1", "c2", "c3"}, joined[:4])
	mostControlPlanesOut, mostWorkersOut := engine.MostOut()
	assert.Equal(t, 1, mostControlPlanesOut)
	assert.Equal(t, 2, mostWorkersOut)
	engine.assertMatches(t, stack)
}

func TestTwoDeadControlPlanesOfFiveAreRebuiltTogether(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3", "c4", "c5")
	engine.Kill("c2", "c4")
	stack = stack.rebuilt("c2", "c4")
	require.NoError(t, engine.upWithRetry(stack))
	engine.assertMatches(t, stack)
}

// A single run without a batch holds no node back, so only the disruption budget protects the cluster.
func TestANodeIsOutOfServiceUntilItsReplacementRunsPods(t *testing.T) {
	refusals := map[string][]string{
		"1 workers are out of service already":    {"w1", "w2", "w3"},
		"another control plane is out of service": {"c1", "c2", "c3"},
	}
	for refusal, replaced := range refusals {
		t.Run(replaced[0], func(t *testing.T) {
			engine, stack := runningCluster(t, "c1", "c2", "c3", "w1", "w2", "w3")
			stack = stack.rebuilt(replaced...)
			err := engine.run(stack, kubeadm.Batch{})
			assert.ErrorContains(t, err, refusal)
			assert.ErrorContains(t, err, "`slipway up`")
			assert.Len(t, engine.Nodes(), 5)

			require.NoError(t, engine.upWithRetry(stack))
			engine.assertMatches(t, stack)
		})
	}
}

func TestPlainPulumiDoesOneBatchOrRefuses(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3", "w1", "w2", "w3")
	engine.connection.MaxUnavailable = 2
	tests := []struct {
		replaced           []string
		restarted, refusal string
	}{
		{replaced: []string{"c2"}},
		{replaced: []string{"w1", "w3"}, restarted: "w1"},
		{replaced: []string{"w1", "w2", "w3"}, refusal: "of w3 must wait for that of w1, w2"},
		{replaced: []string{"c1", "c2"}, refusal: "of c2 must wait for that of c1"},
		{replaced: []string{"c3", "w1"}, refusal: "of w1 must wait for that of c3"},
		{replaced: []string{"w1"}, restarted: "w2", refusal: "restarts w2, which must wait for w1"},
	}
	for _, test := range tests {
		before := protocol.ClusterCheck{
			ClusterSpec: engine.specOf(stack),
			Restarts:    map[string]string{test.restarted: "small"},
		}
		after := protocol.ClusterCheck{
			ClusterSpec: engine.specOf(stack.rebuilt(test.replaced...)),
			Restarts:    map[string]string{test.restarted: "large"},
		}
		err := engine.operate(func(ctx context.Context, cluster *kubeadm.Cluster) error {
			return cluster.CheckOneRun(ctx, before, after)
		})
		if test.refusal == "" {
			assert.NoError(t, err, test.replaced)
			continue
		}
		assert.ErrorContains(t, err, test.refusal)
		assert.ErrorContains(t, err, "run `slipway up`")
	}
	assert.Empty(t, engine.Log())
}

func TestAReplacementWithoutANetworkStopsTheRebuild(t *testing.T) {
	for _, pool := range [][]string{{"w1", "w2"}, {"c1", "c2", "c3"}} {
		first := pool[0]
		t.Run(first, func(t *testing.T) {
			engine, stack := runningCluster(t, "c1", "c2", "c3", "w1", "w2")
			engine.RunCilium(func(node string, _ int) hosts.Network {
				if node == first {
					return hosts.NoDatapath
				}
				return hosts.NetworkWorks
			})
			for range 2 {
				assert.ErrorContains(t, engine.up(stack.rebuilt(pool...)), "a new pod on node "+first+" has no address yet")
			}
			assert.Equal(t, []string{first}, hostsThatDid(engine.Log(), "drain"))
		})
	}
}

func TestAMissingControlPlaneJoinsBeforeOneInMaintenanceIsFinished(t *testing.T) {
	engine, stack := runningCluster(t, "c1", "c2", "c3")
	stack.generations["c4"] = 1
	engine.injectAt("c4", "install", hosts.Fail)
	require.Error(t, engine.up(stack))
	engine.Inject(nil)
	engine.EditNode("c2", func(node *corev1.Node) { node.Annotations["slipway/disturbed"] = "was open" })

	stack = stack.rebuilt("c1")
	require.NoError(t, engine.upWithRetry(stack))
	engine.assertMatches(t, stack)
}
