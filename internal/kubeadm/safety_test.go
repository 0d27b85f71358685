package kubeadm_test

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

func running(t *testing.T, names ...string) (*engine, stack) {
	t.Parallel()
	e, s := newEngine(t), stackOf(names...)
	require.NoError(t, e.rerun(s))
	assert.Equal(t, []string{"c1"}, did(e.Log(), "init"))
	assert.Zero(t, e.Tokens())
	return e, s
}

func TestDoubtNeverStartsACluster(t *testing.T) {
	e, s := running(t, "c1", "c2", "c3")
	in := *e.bootstrap
	start := func() error {
		return e.on(func(ctx context.Context, c *kubeadm.Cluster) error { _, err := c.Bootstrap(ctx, in); return err })
	}
	err := start()
	require.NoError(t, err, "live hosts with our keys are adopted")

	e.Kill("c3")
	err = start()
	assert.ErrorContains(t, err, "No cluster is started while a control plane cannot be seen")
	e.Boot("c3")

	e.Add("blank", nil, "10.0.1.1")
	in.ControlPlanes = slices.Clone(in.ControlPlanes[:1])
	in.ControlPlanes[0].Name, in.ControlPlanes[0].PrivateAddress = "blank", "10.0.1.1"
	in.ControlPlanes[0].Route.Address, in.ControlPlanes[0].Route.HostKey = "10.0.1.1", ""
	err = start()
	assert.NoError(t, err, "blank hosts before an endpoint with our keys join it")

	e.reach.Identity = newIdentity()
	err = start()
	assert.ErrorContains(t, err, "another cluster or server answers")
	in = *e.bootstrap
	err = start()
	assert.ErrorContains(t, err, "host c1 belongs to a cluster that this stack has no keys for")
	assert.Empty(t, e.Log())
	assert.Equal(t, s.names(true), e.Voters())
}

func TestOnlyTheDeadMayLeaveAWeakenedCluster(t *testing.T) {
	e, _ := running(t, "c1", "c2", "c3")
	e.Kill("c1")
	assert.Regexp(t, `(?s)without c3, 1 healthy control planes are left and quorum takes 2.*c1 is down`, e.up(stackOf("c1", "c2")))
	assert.ErrorContains(t, e.up(stackOf("c1", "c2", "c3", "c4")), "no control plane can join while another is down")
	assert.Empty(t, did(e.Log(), "remove-member"))
	require.NoError(t, e.rerun(stackOf("c2")))
	assert.Equal(t, []string{"c1", "c3"}, did(e.Log(), "remove-member"))
}

func TestAFailedNodeStopsTheRest(t *testing.T) {
	e, s := running(t, "c1", "w1", "w2", "w3")
	e.EditNode("w2", func(n *corev1.Node) { n.Spec.Unschedulable = true })
	s.version = "1.33.5"
	tried := 0
	e.Inject(func(host, step string) hosts.Fault {
		if step == "upgrade" && host != "c1" {
			tried++
			return hosts.Fail
		}
		return hosts.None
	})
	require.Error(t, e.up(s))
	e.Inject(nil)
	assert.Equal(t, 1, tried)
	require.NoError(t, e.rerun(s))
	for name, node := range e.Nodes() {
		assert.Equal(t, name == "w2", node.Spec.Unschedulable, "only what an operator cordoned stays so: %s", name)
		assert.Equal(t, "v1.33.5", node.Status.NodeInfo.KubeletVersion)
	}
}

func TestWorkersGoUpToTheLimitAndTheDeadCount(t *testing.T) {
	e, s := running(t, "c1", "w1", "w2", "w3", "w4", "w5", "w6")
	e.reach.MaxUnavailable, s.osUpdates = 2, "first"
	require.NoError(t, e.rerun(s))
	assert.Len(t, did(e.Log(), "reboot"), 7)
	assert.LessOrEqual(t, e.MostCordoned(), 2)

	e.Kill("w1", "w2")
	assert.Regexp(t, `(?s)2 workers are out of service already.*w1 is not Ready`, e.up(s.edited(func(s *stack) { delete(s.nodes, "w6") })))
	require.NoError(t, e.rerun(s.edited(func(s *stack) { s.nodes = stackOf("c1", "w3").nodes })))
	assert.Len(t, e.Nodes(), 2)
}

func TestAWorkerThatHasJustEnteredTheGateStaysCordoned(t *testing.T) {
	e, _ := running(t, "c1", "w1", "w2")
	e.reach.MaxUnavailable = 2
	require.NoError(t, e.on(func(ctx context.Context, c *kubeadm.Cluster) error {
		return c.WhileDrained(ctx, "w2", func(context.Context) error {
			// w1 looked at the gate before w2 entered, and found it empty.
			assert.ErrorContains(t, c.CheckWorkerBudget(ctx, "w1", nil), "the lease is held for w2")
			return nil
		})
	}))
	assert.True(t, e.Nodes()["w2"].Spec.Unschedulable)
}

func TestAMistypedEndpointCanBeCorrected(t *testing.T) {
	t.Parallel()
	e, s := newEngine(t), stackOf("c1")
	right := e.reach.API
	e.reach.API = "typo.hosts.test:6443"
	require.ErrorContains(t, e.up(s), "the API to answer at typo")
	e.reach.API = right
	require.NoError(t, e.rerun(s))
	assert.Equal(t, []string{"c1"}, did(e.Log(), "reset"))
	e.assertIs(t, s, nil)
}
