package test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// generation gives each of the nodes that generation.
func generation(number string, nodes ...string) []string {
	var all []string
	for _, node := range nodes {
		all = append(all, node+" generation: "+number)
	}
	return all
}

func TestRebuildOfMoreNodesThanParallelSteps(t *testing.T) {
	p := newHostsProject(t)
	names := strings.Fields("c1 c2 c3 w1 w2 w3")
	stack := hostsStack{nodes: append(names, "c4")}
	p.apply(stack)
	p.RunCilium(func(string, int) hosts.Network { return hosts.NetworkWorks })
	p.Expect(1, names...)
	p.Env = append(p.Env, "PULUMI_PARALLEL=2")

	// One edit rebuilds six nodes, removes a seventh and updates the operating system. The first try is cut.
	stack = hostsStack{nodes: generation("2", names...), kubeadm: "osUpdates: now,"}
	p.set(stack)
	assert.Len(t, only(p.Run("preview").Steps(), "^replace Node"), 6)
	p.Log()
	p.Inject(func(host, step string) hosts.Fault {
		if host == "w1" && step == "join" {
			return hosts.CutBefore
		}
		return hosts.None
	})
	assert.Contains(t, p.Fail("up", "--yes"), "It is the turn of w1. Nodes to replace after that: 2.")
	assert.Equal(t, []string{"c1 join", "c2 join", "c3 join"}, only(p.Log(), "join"))
	p.Inject(nil)

	assert.Equal(t, []string{"w1 join", "w2 join", "w3 join"}, only(p.apply(stack), "join"))
	planes, workers := p.MostOut()
	assert.Equal(t, 1, planes)
	assert.Equal(t, 1, workers)
	assert.Equal(t, names[:3], p.Voters())
	p.Run("up", "--yes").AssertEmpty(t)
}

func TestRebuildUnderPlainPulumi(t *testing.T) {
	p := newHostsProject(t)
	plain := filepath.Join(t.TempDir(), "plain")
	require.NoError(t, harness.Build(t.Context(), "./test/standin/plain", plain))
	stack := hostsStack{nodes: []string{"c1", "w1", "w2"}}
	p.apply(stack)
	p.Expect(1, stack.nodes...)

	for refusal, edit := range map[string]hostsStack{
		"the replacement of w2 must wait for that of w1": stack.with("c1", "w1 generation: 2", "w2 generation: 2"),
		"the edit restarts c1, w2, which must wait for w1": {
			nodes:   []string{"c1", "w1 generation: 2", "w2"},
			kubeadm: "osUpdates: now,",
		},
	} {
		p.set(edit)
		out, err := p.Exec(plain, p.Stack)
		require.Error(t, err, out)
		assert.Contains(t, out, refusal)
		assert.Contains(t, out, "run `slipway up`")
		assert.Empty(t, p.Log())
	}

	p.set(stack.with("c1", "w1 generation: 2", "w2"))
	out, err := p.Exec(plain, p.Stack)
	require.NoError(t, err, out)
	assert.Equal(t, []string{"w1 drain", "w1 join"}, only(p.Log(), "drain|join"))

	// The nodes that leave were made under the old limit, and must heed the new one.
	p.Expect(2, stack.nodes...)
	p.set(hostsStack{nodes: []string{"c1", "w1 generation: 3", "w2 generation: 2"}, kubeadm: "maxUnavailable: 2,"})
	out, err = p.Exec(plain, p.Stack)
	require.NoError(t, err, out)
	assert.ElementsMatch(t, []string{"w1 join", "w2 join"}, only(p.Log(), "join"))
}

func TestRebuildOfPoolsTogetherWithTheBastion(t *testing.T) {
	t.Parallel()
	p, world, _ := newProductionProject(t)
	charts := harness.StandInCharts(t)
	stack := cloudStack{
		cluster: "kubeadm: {timeout: 60s, drainTimeout: 2s}, gatewayAPI: " + charts.GatewayAPI,
		apps:    "count: 3, plan: PREMIUM-4xCPU-8GB",
		upcloud: "protect: false",
		rest:    charts.Config(),
	}
	p.apply(stack)
	p.Events()

	// The first try ends between the deletion of a server and the creation of its successor.
	stack.upcloud += ", generations: {bastion: 2, control-2: 2}"
	stack.apps = "count: 2, plan: PREMIUM-4xCPU-16GB, generation: 2"
	stack.control = "PREMIUM-2xCPU-8GB"
	p.Configure(stack.String())
	p.FailWhen(func(call string) bool { return call == "create Server machines-apps-1" })
	assert.NotContains(t, p.Fail("up", "--yes"), "without being reset")
	p.FailWhen(nil)
	assert.NotRegexp(t, "without being reset|outside of Pulumi", p.Run("up", "--yes"))

	assert.Equal(t, []string{
		"create Server machines-bastion",
		"create Server machines-control-2",
		"create Server machines-apps-1",
		"create Server machines-apps-2",
	}, only(p.Events(), "^create Server "))
	assert.Len(t, world.Nodes(), 5)
	p.Run("up", "--yes").AssertEmpty(t)
}

// With two parallel steps, the third worker's update starts only after the first has failed.
func TestAFailureStopsNodesThatTheEngineStartsLater(t *testing.T) {
	p := newHostsProject(t)
	stack := hostsStack{nodes: []string{"c1", "w1", "w2", "w3"}, kubeadm: "maxUnavailable: 1,"}
	p.apply(stack)
	p.Env = append(p.Env, "PULUMI_PARALLEL=2", "PULUMI_OPTION_CONTINUE_ON_ERROR=true")
	p.Inject(func(host, step string) hosts.Fault {
		if host != "c1" && step == "update-os" {
			return hosts.Fail
		}
		return hosts.None
	})
	stack.kubeadm += "osUpdates: now,"
	p.set(stack)
	p.Log()
	assert.Regexp(t, `(?s)(w\d was left alone, because.*){2}`, string(p.Fail("up", "--yes")))
	assert.Len(t, only(p.Log(), `^w\d drain`), 1)
}

func TestThePlanShowsTheWholeRebuild(t *testing.T) {
	t.Parallel()
	out, err := planEdit(t, production, `upcloud: {pools: {control: {generation: 2}, apps: {generation: 2}}}
cluster: {kubeadm: {maxUnavailable: 2}}`)
	require.NoError(t, err)
	assert.Regexp(t, `Servers are replaced.*: (slipway-prod-[a-z]+-\d[,.]\s){6}`, out)
	assert.Contains(t, out, "Nodes are replaced in 5 batches")
}

func TestTheClusterWaitsForEveryHostsDownloads(t *testing.T) {
	t.Parallel()
	var hostURNs []string
	var bootstrap plan.Resource
	for _, r := range graphOf(t, "private", 3) {
		if r.Type == protocol.HostType && isOfANode(r) {
			hostURNs = append(hostURNs, r.URN)
		}
		if r.Type == protocol.BootstrapType {
			bootstrap = r
		}
	}
	assert.Len(t, hostURNs, 6)
	assert.Subset(t, bootstrap.DependsOn, hostURNs)
}
