//go:build upcloud

package test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/upcloud/fake"
	"github.com/slipway-platform/slipway/test/upcloud/official"
)

// smallPublicStack has no gateway, for which the plugin would wait half a minute.
var smallPublicStack = cloudStack{upcloud: "access: public, protect: false", apps: "count: 1, plan: PREMIUM-4xCPU-8GB"}

func machinesOnOfficialPlugin(t *testing.T, stack cloudStack) (*harness.Project, *fake.API) {
	t.Helper()
	api, env := official.Start(t, fake.Options{})
	p := harness.NewProject(t, "prod", stack.String())
	p.Env = append(p.Env, env...)
	var err error
	p.Binary, err = machinesAlone()
	require.NoError(t, err)
	return p, api
}

func serverNamed(t *testing.T, api *fake.API, node string) fake.Server {
	t.Helper()
	server, found := api.Server("slipway-prod-" + node)
	require.True(t, found, node)
	return server
}

func TestOfficialPluginGetsRemovedRulesBack(t *testing.T) {
	t.Parallel()
	p, api := machinesOnOfficialPlugin(t, smallPublicStack)
	p.Run("up", "--yes")
	rules := func() [][]fake.FirewallRule {
		return [][]fake.FirewallRule{serverNamed(t, api, "apps-1").Rules, serverNamed(t, api, "control-1").Rules}
	}
	allRules := rules()
	removeRules := func() {
		api.KeepRules("slipway-prod-apps-1", len(allRules[0])-2)
		api.KeepRules("slipway-prod-control-1", 0)
	}

	removeRules()
	out, err := p.Stdout("preview", "--format", "json")
	require.NoError(t, err)
	previewed := decodeReport(t, out)
	assert.Regexp(t, "firewall-apps-1.*firewall-control-1", messages(previewed, risk.Drift))
	assert.Len(t, previewed.Changes, 2)
	assert.NotEqual(t, allRules, rules(), "a preview changes nothing")
	p.Run("up", "--yes", "--refresh")
	assert.Equal(t, allRules, rules(), "after up --refresh")

	removeRules()
	api.Changes()
	p.Fail("firewall", "apply")
	assert.Empty(t, api.Changes(), "nothing is written before the confirmation")
	p.Run("firewall", "apply", "--yes")
	assert.Equal(t, allRules, rules(), "after firewall apply")
	assert.Len(t, api.Changes(), 2, "sound rules are left alone")
	p.Run("preview", "--fail-on", "drift,change")
}

func TestOfficialPluginBuysNoDuplicateAfterAnOutage(t *testing.T) {
	t.Parallel()
	p, api := machinesOnOfficialPlugin(t, smallPublicStack)
	p.Configure(smallPublicStack.String() + "upcloud:retryMax: 0")
	// The API takes the order, and fails while the plugin waits for the result.
	failPolls := func(path string) {
		api.FailWhen(func(r fake.Request) bool {
			return r.Method == http.MethodGet && strings.HasPrefix(r.Path, path+"/") && r.Path != path+"/plans"
		})
	}
	count := func(kind string) int {
		return len(only(api.Inventory(), "^"+kind+" "))
	}
	failPolls("/server")
	p.Fail("up", "--yes")
	api.FailWhen(nil)
	strays := api.Servers()
	require.NotEmpty(t, strays)

	api.Changes()
	out, err := p.Try("up", "--yes")
	assert.Error(t, err)
	require.Empty(t, api.Changes())
	left := p.Fail("destroy") // Without --yes, it stops at the confirmation.
	for _, s := range strays {
		assert.Contains(t, out, `server "`+s.Hostname+`" (`+s.UUID+`)`)
		assert.Contains(t, left, s.UUID)
		api.DeleteServer(s.Hostname)
	}
	p.Run("up", "--yes")
	assert.Equal(t, 4, count("Server"))
	p.Run("destroy", "--yes")

	failPolls("/load-balancer")
	p.Fail("up", "--yes")
	api.FailWhen(nil)
	assert.Contains(t, p.Fail("up", "--yes"), `load balancer "slipway-prod-lb"`)
	assert.Equal(t, 1, count("Loadbalancer"))
}

func TestOfficialPluginReplacesADeletedControlPlaneAndBastion(t *testing.T) {
	t.Parallel()
	const pools = "sandbox, pools: {c: {role: control-plane, count: 3}, w: {count: 1}}}"
	backend := harness.NewProject(t, "sandbox", strings.Replace(harness.BareSandbox, "sandbox}", pools, 1))
	backend.Run("up")
	cloud, world, env := startOfficial(t)
	world.ServeAddOnsFrom(t, backend.Output("kubeconfig"))
	env = append(env, world.Proxy(t)...)
	charts := harness.StandInCharts(t)
	p := harness.NewProject(t, "prod", cloudStack{
		cluster: "kubeadm: {timeout: 60s, drainTimeout: 2s}, gatewayAPI: " + charts.GatewayAPI,
		apps:    "count: 1, plan: PREMIUM-4xCPU-8GB",
		upcloud: "protect: false",
		rest:    charts.Config(),
	}.String())
	p.Env = append(p.Env, env...)
	p.Run("up", "--yes")
	voters := world.Voters()

	lose := func(hostnames ...string) {
		world.Kill(hostnames...)
		for _, hostname := range hostnames {
			cloud.DeleteServer(hostname)
		}
	}
	lose(voters[0], "slipway-prod-bastion")
	world.Log()
	p.Run("up", "--yes")
	assert.Equal(t, []string{voters[0] + " join"}, only(world.Log(), "join"))
	assert.ElementsMatch(t, voters, world.Voters())
	assert.Len(t, world.Nodes(), 4)
	p.Run("up", "--yes").AssertEmpty(t)

	lose(voters[1], voters[2])
	assert.Contains(t, p.Fail("up", "--yes"), "2 of 3 control planes were deleted")
	assert.Equal(t, 3, cloud.count("Server"))
	p.Run("destroy", "--yes")
	assert.Zero(t, cloud.count(""))
}

func TestOfficialPluginOutlivesServersChangedByHand(t *testing.T) {
	t.Parallel()
	p, api := machinesOnOfficialPlugin(t, smallPublicStack)
	p.Run("up", "--yes")

	api.MoveServer("slipway-prod-control-1")
	api.StopServer("slipway-prod-control-2")
	out, err := p.Try("up", "--yes", "--expect-no-changes")
	assert.NoError(t, err, out)
	assert.Equal(t, "stopped", serverNamed(t, api, "control-2").State)

	// The rules of the other servers can be changed meanwhile.
	lost := serverNamed(t, api, "apps-1")
	api.DeleteServer(lost.Hostname)
	p.Configure(strings.Replace(smallPublicStack.String(), "198.18.200.7", "198.18.202.7", 1))
	out, err = p.Try("firewall", "apply", "--yes")
	assert.NoError(t, err, out)
	assert.Equal(t, "198.18.202.7", serverNamed(t, api, "control-1").Rules[0].SourceAddressStart)

	assert.Contains(t, p.Run("up", "--yes"), "was deleted outside of Pulumi")
	successor := serverNamed(t, api, "apps-1")
	assert.NotEqual(t, lost.UUID, successor.UUID)
	assert.Len(t, successor.Rules, len(lost.Rules))

	api.DeleteServer(successor.Hostname)
	p.Run("destroy", "--yes")
	assert.Empty(t, api.Inventory())
}
