package kubeadm_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// rebuilt raises the generation of the named nodes, or of all.
func (s stack) rebuilt(names ...string) stack {
	return s.edited(func(s *stack) {
		for name := range s.nodes {
			if len(names) == 0 || slices.Contains(names, name) {
				s.nodes[name]++
			}
		}
	})
}

func TestARebuildGoesInTurn(t *testing.T) {
	e, s := running(t, "c1", "c2", "c3", "w1", "w2", "w3", "w4", "w5")
	e.reach.MaxUnavailable = 2
	e.Kill("w5")
	s = s.rebuilt()
	require.NoError(t, e.rerun(s))

	joined := did(e.Log(), "join")
	require.Len(t, joined, 8)
	assert.Equal(t, []string{"w5", "c1", "c2", "c3"}, joined[:4], "the dead go first")
	planes, workers := e.MostOut()
	assert.Equal(t, 1, planes)
	assert.Equal(t, 2, workers)
	e.assertIs(t, s, nil)
}

func TestTwoDeadControlPlanesOfFiveAreRebuiltTogether(t *testing.T) {
	e, s := running(t, "c1", "c2", "c3", "c4", "c5")
	e.Kill("c2", "c4")
	s = s.rebuilt("c2", "c4")
	require.NoError(t, e.rerun(s))
	e.assertIs(t, s, nil)
}

// One run stands for an engine that nobody has told to hold back, so only the gate protects the nodes.
func TestTheGateMissesAReplacedNodeUntilItsSuccessorServes(t *testing.T) {
	for refusal, names := range map[string][]string{
		"1 workers are out of service already":    {"w1", "w2", "w3"},
		"another control plane is out of service": {"c1", "c2", "c3"},
	} {
		t.Run(names[0], func(t *testing.T) {
			e, s := running(t, "c1", "c2", "c3", "w1", "w2", "w3")
			s = s.rebuilt(names...)
			err := e.run(s, kubeadm.Batch{})
			assert.ErrorContains(t, err, refusal)
			assert.ErrorContains(t, err, "`slipway up`")
			assert.Len(t, e.Nodes(), 5)

			require.NoError(t, e.rerun(s))
			e.assertIs(t, s, nil)
		})
	}
}

func TestPlainPulumiDoesOneBatchOrRefuses(t *testing.T) {
	e, s := running(t, "c1", "c2", "c3", "w1", "w2", "w3")
	e.reach.MaxUnavailable = 2
	for _, c := range []struct {
		replaced           []string
		restarted, refusal string
	}{
		{replaced: []string{"c2"}},
		{replaced: []string{"w1", "w3"}, restarted: "w1"},
		{replaced: []string{"w1", "w2", "w3"}, refusal: "of w3 must wait for that of w1, w2"},
		{replaced: []string{"c1", "c2"}, refusal: "of c2 must wait for that of c1"},
		{replaced: []string{"c3", "w1"}, refusal: "of w1 must wait for that of c3"},
		{replaced: []string{"w1"}, restarted: "w2", refusal: "restarts w2, which must wait for w1"},
	} {
		before := protocol.ClusterCheck{ClusterSpec: e.wanted(s), Restarts: map[string]string{c.restarted: "small"}}
		after := protocol.ClusterCheck{ClusterSpec: e.wanted(s.rebuilt(c.replaced...)), Restarts: map[string]string{c.restarted: "large"}}
		err := e.on(func(ctx context.Context, cluster *kubeadm.Cluster) error {
			return cluster.CheckOneRun(ctx, before, after)
		})
		if c.refusal == "" {
			assert.NoError(t, err, c.replaced)
			continue
		}
		assert.ErrorContains(t, err, c.refusal)
		assert.ErrorContains(t, err, "run `slipway up`")
	}
	assert.Empty(t, e.Log())
}

func TestAnUpdateThatBreaksTheNetworkStopsAtTheFirstNode(t *testing.T) {
	for seen, broken := range map[string]hosts.Network{
		"the Cilium agent on node w": hosts.AgentDown,
		"has no address yet":         hosts.NoDatapath,
	} {
		t.Run(seen, func(t *testing.T) {
			e, s := running(t, "c1", "w1", "w2", "w3")
			e.RunCilium(func(node string, boots int) hosts.Network {
				if boots > 0 && !isPlane(node) {
					return broken
				}
				return hosts.NetworkWorks
			})
			s.osUpdates = "bad"
			for range 2 {
				assert.ErrorContains(t, e.up(s), seen)
			}
			assert.Len(t, did(e.Log(), "reboot"), 2, "the control plane and one worker")

			e.RunCilium(func(string, int) hosts.Network { return hosts.NetworkWorks })
			require.NoError(t, e.rerun(s))
			e.assertIs(t, s, nil)
		})
	}
}

func TestASuccessorWithoutANetworkStopsTheRebuild(t *testing.T) {
	for _, pool := range [][]string{{"w1", "w2"}, {"c1", "c2", "c3"}} {
		first := pool[0]
		t.Run(first, func(t *testing.T) {
			e, s := running(t, "c1", "c2", "c3", "w1", "w2")
			e.RunCilium(func(node string, _ int) hosts.Network {
				if node == first {
					return hosts.NoDatapath
				}
				return hosts.NetworkWorks
			})
			for range 2 {
				assert.ErrorContains(t, e.up(s.rebuilt(pool...)), "a new pod on node "+first+" has no address yet")
			}
			assert.Equal(t, []string{first}, did(e.Log(), "drain"))
		})
	}
}

func TestAWorkerWithAStartupTaintIsOutOfService(t *testing.T) {
	for _, key := range []string{"node.cilium.io/agent-not-ready", "node.cloudprovider.kubernetes.io/uninitialized"} {
		t.Run(key, func(t *testing.T) {
			e, _ := running(t, "c1", "w1", "w2")
			e.EditNode("w1", func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: key, Effect: "NoSchedule"}} })
			assert.ErrorContains(t, e.up(stackOf("c1", "w1")), "node w1 has the taint "+key)
			assert.NoError(t, e.rerun(stackOf("c1", "w2")), "the node itself may go")
		})
	}
}

func TestWorkStopsWhenAnotherRunTakesItsPass(t *testing.T) {
	e, _ := running(t, "c1", "w1", "w2")
	var second error
	first := e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		return c.WhileDrained(ctx, "w1", func(held context.Context) error {
			second = e.on(func(ctx context.Context, other *kubeadm.Cluster) error {
				return other.WhileDrained(ctx, "w1", func(context.Context) error { return awaitEnd(held) })
			})
			return held.Err()
		})
	})
	assert.NoError(t, second)
	assert.ErrorContains(t, first, "w1 lost the maintenance lease: another run is working on it")
}

func awaitEnd(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return nil
	case <-time.After(30 * time.Second):
		return errors.New("the work was not stopped")
	}
}

func TestAMissingControlPlaneJoinsBeforeAnUnprovenOneIsTried(t *testing.T) {
	e, s := running(t, "c1", "c2", "c3")
	s.nodes["c4"] = 1
	e.Inject(func(host, step string) hosts.Fault {
		if host == "c4" && step == "install" {
			return hosts.Fail
		}
		return hosts.None
	})
	require.Error(t, e.up(s))
	e.Inject(nil)
	e.EditNode("c2", func(n *corev1.Node) { n.Annotations["slipway/disturbed"] = "was open" })

	s = s.rebuilt("c1")
	require.NoError(t, e.rerun(s))
	e.assertIs(t, s, nil)
}
