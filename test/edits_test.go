package test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

const (
	hostPrefix = "slipway-prod-"
	podVolume  = "pod-volume"
)

// allSeries is the one table of cases for UpCloud's plugin and for its stand-in.
func allSeries() map[string]series {
	private := cloudStack{upcloud: "protect: false", apps: "count: 1, plan: PREMIUM-4xCPU-8GB"}
	public, legacy := private, private
	public.upcloud += ", access: public"
	legacy.upcloud = public.upcloud + ", loadBalancer: {legacyNetwork: true}"
	return map[string]series{
		"servers":    {bareServers(private.String()), serverEdits},
		"network":    {bareServers(private.String()), networkEdits},
		"balancer":   {bareServers(public.String()), balancerEdits},
		"legacy":     {bareServers(legacy.String()), legacyEdits},
		"everything": {bareServers(everything{"    publicZone", "    #"}.String()), everythingEdits},
		"accidents":  {bareServers(public.String()), accidents},
		"production": {wholeProgram, productionEdits},
		"uks":        {managedCluster, managedEdits},
	}
}

func bareServers(config string) func(*testing.T, *deployment) string {
	return func(t *testing.T, d *deployment) string {
		var err error
		d.Binary, err = machinesAlone()
		require.NoError(t, err)
		return config
	}
}

// wholeProgram builds a cluster on the simulated hosts. Its add-ons go to a sandbox.
func wholeProgram(t *testing.T, d *deployment) string {
	backend := harness.NewProject(t, "sandbox", bareSandboxWith(sixNodes))
	backend.Run("up")
	d.world.ServeAddOnsFrom(t, backend.Output("kubeconfig"))
	d.Env = append(d.Env, d.world.Proxy(t)...)
	charts := harness.StandInCharts(t)
	return cloudStack{
		cluster: "kubeadm: {drainTimeout: 2s}, gatewayAPI: " + charts.GatewayAPI,
		upcloud: "protect: false",
		rest:    charts.Config(),
	}.String()
}

func managedCluster(t *testing.T, d *deployment) string {
	backend := harness.NewProject(t, "sandbox", harness.BareSandbox)
	backend.Run("up")
	d.cloud.Serve(backend.Output("kubeconfig"))
	return managedStack.String()
}

func does(actions ...string) []string { return actions }

var serverEdits = []edit{
	{
		patch:   "upcloud: {pools: {apps: {plan: PREMIUM-4xCPU-16GB}}}",
		want:    does("restart Server machines-apps-1"),
		outputs: map[string]any{"Server machines-apps-1 plan": "PREMIUM-4xCPU-16GB"},
	},
	{
		patch:   "upcloud: {pools: {apps: {diskSize: 80}}}",
		want:    does("restart Server machines-apps-1"),
		outputs: map[string]any{"Server machines-apps-1 template.size": 80.0},
	},
	{patch: "upcloud: {pools: {apps: {diskSize: 20}}}", refusal: "cannot shrink from 80 to 20"},
	{patch: "upcloud: {pools: {apps: {count: 2}}}", want: does("create Server machines-apps-2")},
	{
		patch: "upcloud: {template: " + account.Debian + ", user: debian, sshKeys: [" + operatorKey + "], " +
			"pools: {apps: {labels: {a: b}, diskTier: standard}}}",
	},
	{
		patch: "upcloud: {generations: {apps-2: 2}}",
		want:  does("replace Server machines-apps-2"),
		outputs: map[string]any{
			"Server machines-apps-2 template.storage": account.Debian,
			"Server machines-apps-1 template.storage": account.Ubuntu,
		},
	},
	{
		patch: "upcloud: {generations: {bastion: 2}}",
		want:  does("replace Server machines-bastion", "replace ServerFirewallRules firewall-bastion"),
		after: func(t *testing.T, d *deployment) {
			assert.NotContains(t, d.calls, "delete ServerFirewallRules firewall-bastion",
				"a running server keeps its rules")
		},
	},
	{
		patch: "upcloud: {pools: {apps: {count: 1}}, generations: {apps-2: null}}",
		want:  does("delete Server machines-apps-2"),
	},
	{patch: "upcloud: {pools: {apps: {plan: null, cpu: 6, memory: 12288}}}", refusal: "from a plan to cpu and memory"},
	{
		patch: "upcloud: {pools: {apps: {plan: null, cpu: 6, memory: 12288, generation: 2, " +
			"disks: {data: {size: 10}}}}}",
		want: does("replace Server machines-apps-1", "create Storage machines-apps-1.data"),
	},
	{
		patch:   "upcloud: {pools: {apps: {cpu: 8}}}",
		want:    does("restart Server machines-apps-1"),
		outputs: map[string]any{"Server machines-apps-1 cpu": 8.0},
	},
	{patch: "upcloud: {pools: {apps: {disks: {data: {size: 20}}}}}", want: does("update Storage machines-apps-1.data")},
	{patch: "upcloud: {pools: {apps: {disks: {more: {size: 5}}}}}", refusal: "would detach the volumes of pods"},
	{
		patch:   "upcloud: {pools: {apps: {plan: PREMIUM-2xCPU-4GB, cpu: null, memory: null}}}",
		want:    does("restart Server machines-apps-1"),
		outputs: map[string]any{"Server machines-apps-1 plan": "PREMIUM-2xCPU-4GB"},
	},
	{
		patch: "upcloud: {pools: {apps: null}}",
		want:  does("delete Server machines-apps-1", "delete Storage machines-apps-1.data"),
	},
}

var networkEdits = []edit{
	{patch: "upcloud: {zone: de-fra1}", refusal: "upcloud.zone: cannot change"},
	{
		patch: "firewall: {apiAllow: [198.18.201.0/24]}",
		want:  does("replace LoadbalancerFrontendRule firewall-api"),
		after: func(t *testing.T, d *deployment) {
			assert.Equal(t, "create LoadbalancerFrontendRule firewall-api", d.calls[0],
				"the API is never without a rule")
		},
	},
	{
		patch:   "firewall: {sshAllow: [0.0.0.0/0]}",
		want:    does("update ServerFirewallRules firewall-bastion"),
		outputs: map[string]any{"ServerFirewallRules firewall-bastion firewallRules[0].sourceAddressStart": ""},
	},
	{
		patch:   "firewall: {sshAllow: [198.18.202.7, 198.18.9.0/24]}",
		command: "firewall apply",
		want:    does("update ServerFirewallRules firewall-bastion"),
	},
	{patch: "upcloud: {natPlan: production}", want: does("update Gateway machines-gateway-nat")},
	{patch: "upcloud: {bastionPlan: 1xCPU-2GB}", want: does("restart Server machines-bastion")},
	{patch: "upcloud: {dnsServers: [198.18.200.53]}", want: does("update Network machines-network")},
	{
		patch: "upcloud: {staticRoutes: {lab: {route: 10.50.0.0/16, nextHop: 172.16.0.9}}}",
		want:  does("update Router machines-router"),
	},
	{
		patch: "upcloud: {peerings: {other: " + peerNetwork + "}}",
		want:  does("create NetworkPeering machines-peering-other"),
	},
	{
		patch: "upcloud: {peerings: {other: 03a30756-eac1-42dc-857e-27def01f8d73}}",
		want:  does("replace NetworkPeering machines-peering-other"),
	},
	{
		patch: "upcloud: {peerings: null, staticRoutes: null}",
		want:  does("delete NetworkPeering machines-peering-other", "update Router machines-router"),
	},
	{
		patch: "upcloud: {gateways: {nat: {features: [nat, vpn]}}}",
		want:  does("replace Gateway machines-gateway-nat", "replace LoadbalancerFrontendRule firewall-api"),
	},
	{patch: "firewall: {apiAllow: [0.0.0.0/0]}", want: does("delete LoadbalancerFrontendRule firewall-api")},
}

var balancerEdits = []edit{
	{patch: "upcloud: {loadBalancer: {plan: development}}", want: does("update Loadbalancer machines-lb")},
	{
		patch:   "upcloud: {loadBalancer: {proxyProtocol: false}}",
		want:    does("update LoadbalancerBackend machines-https"),
		outputs: map[string]any{"LoadbalancerBackend machines-https properties.outboundProxyProtocol": ""},
	},
	{patch: "upcloud: {loadBalancer: {apiHealthCheck: tcp}}", want: does("update LoadbalancerBackend machines-api")},
	{
		patch: "upcloud: {loadBalancer: {frontends: {mail: {port: 587, targetPort: 30587}}}}",
		want:  does("create LoadbalancerFrontend machines-mail"),
	},
	{
		patch: "upcloud: {loadBalancer: {frontends: {mail: {port: 465, targetPort: 30465}}}}",
		want: does(
			"update LoadbalancerFrontend machines-mail",
			"update LoadbalancerStaticBackendMember machines-mail.apps-1",
		),
	},
	{
		patch:   "upcloud: {loadBalancer: {frontends: {mail: {public: false, internal: true}}}}",
		want:    does("update LoadbalancerFrontend machines-mail"),
		outputs: map[string]any{"LoadbalancerFrontend machines-mail networks[0].name": "private"},
	},
	{
		patch: "upcloud: {loadBalancer: {frontends: null, ingress: false}}",
		want:  does("delete LoadbalancerBackend machines-mail", "delete LoadbalancerFrontend machines-http"),
	},
	{
		patch: "upcloud: {staticRoutes: {lab: {route: 10.50.0.0/16, nextHop: 172.16.0.9}}}",
		want:  does("update Network machines-network"),
	},
	{patch: "upcloud: {staticRoutes: null}", want: does("update Network machines-network")},
	{
		patch: "upcloud: {serverGroups: {spread: strict}, pools: {apps: {serverGroup: spread}}}",
		want:  does("create ServerGroup machines-group-spread", "update Server machines-apps-1"),
	},
	{patch: `upcloud: {serverGroups: {spread: "no"}}`, want: does("update ServerGroup machines-group-spread")},
	{
		patch: "upcloud: {serverGroups: null, pools: {apps: {serverGroup: null}}}",
		want:  does("delete ServerGroup machines-group-spread", "update Server machines-apps-1"),
	},
}

var legacyEdits = []edit{
	{
		patch: "upcloud: {pools: {apps: {count: 2}}}",
		want:  does("create Server machines-apps-2", "replace LoadbalancerFrontendRule firewall-api"),
	},
	{patch: "upcloud: {loadBalancer: {legacyNetwork: false}}", refusal: "legacyNetwork: cannot change"},
}

func tunnelEdit(settings string) string {
	return "upcloud: {gateways: {office: {connections: {main: {tunnels: {primary: {" + settings + "}}}}}}}"
}

const officeTunnel = "GatewayConnectionTunnel machines-office.main.primary"

var everythingEdits = []edit{
	{
		patch: "upcloud: {ipv6: false}",
		want:  does("restart Server machines-db-a", "update ServerFirewallRules firewall-db-a"),
	},
	{
		patch: "upcloud: {ipv6: true}",
		want:  does("restart Server machines-db-a", "update ServerFirewallRules firewall-db-a"),
	},
	{
		patch: "firewall: {denyOutbound: false, outboundAllow: null, ports: null}",
		want:  does("update ServerFirewallRules firewall-apps-1"),
	},
	{patch: "upcloud: {generations: {db-a: 2}}", want: does("replace Server machines-db-a")},
	{patch: tunnelEdit("remoteAddress: 198.18.201.2, dpdDelay: 20"), want: does("update " + officeTunnel)},
	{
		patch: tunnelEdit("phase1: null"),
		want:  does("update " + officeTunnel),
		after: func(t *testing.T, d *deployment) {
			secondAlgorithm := d.output(officeTunnel + " ipsecProperties.phase1Algorithms[1]")
			assert.NotEmpty(t, secondAlgorithm, "UpCloud's defaults are several")
		},
	},
	{patch: tunnelEdit("psk: " + harness.Secret("planted_other_psk")), want: does("replace " + officeTunnel)},
	{
		patch: "upcloud: {gateways: {office: {connections: {main: {remoteRoutes: {desks: 10.61.0.0/16}}}}}}",
		want:  does("update GatewayConnection machines-office.main"),
	},
	{patch: "upcloud: {gateways: null}", want: does("delete "+officeTunnel, "delete Gateway machines-gateway-office")},
}

const worker = hostPrefix + "apps-1"

func hasAllRules(t *testing.T, d *deployment) {
	for _, r := range d.state {
		if r.URN.Name() == "firewall-apps-1" {
			assert.Len(t, r.Inputs["firewallRules"], d.cloud.ruleCount(worker))
			return
		}
	}
	t.Error("the worker has no rules")
}

// These are the actions that bring back the first worker after it was deleted. Only a public one has firewall rules.
var (
	recreatePrivateWorker = does(
		"create Server machines-apps-1",
		"update LoadbalancerStaticBackendMember machines-http.apps-1",
		"update LoadbalancerStaticBackendMember machines-https.apps-1",
	)
	recreatePublicWorker = slices.Concat(recreatePrivateWorker, does("create ServerFirewallRules firewall-apps-1"))
)

var accidents = []edit{
	{
		accident: "a label is added",
		before:   func(_ *testing.T, d *deployment) { d.cloud.LabelServer(worker, "owner", "me") },
		command:  "up --refresh",
		want:     does("update Server machines-apps-1"),
	},
	{
		accident: "a pod gets a volume",
		before:   func(_ *testing.T, d *deployment) { d.cloud.attachVolume(hostPrefix + "control-1") },
		command:  "up --refresh",
	},
	{
		patch: "upcloud: {pools: {control: {plan: PREMIUM-2xCPU-8GB}}}",
		want:  does("restart Server machines-control-1"),
		after: func(t *testing.T, d *deployment) {
			assert.True(t, d.cloud.hasVolume(hostPrefix+"control-1"))
		},
	},
	{
		accident: "the last rules are removed",
		before:   func(_ *testing.T, d *deployment) { d.cloud.KeepRules(worker, d.cloud.ruleCount(worker)-2) },
		command:  "up --refresh",
		want:     does("update ServerFirewallRules firewall-apps-1"),
		after:    hasAllRules,
	},
	{
		accident: "all rules are removed",
		before:   func(_ *testing.T, d *deployment) { d.cloud.KeepRules(worker, 0) },
		command:  "firewall apply",
		want:     does("create ServerFirewallRules firewall-apps-1"),
		after:    hasAllRules,
	},
	{
		accident: "a server moves to another host",
		before:   func(_ *testing.T, d *deployment) { d.cloud.MoveServer(worker) },
		command:  "up --expect-no-changes",
	},
	{
		accident: "a server is stopped",
		before:   func(_ *testing.T, d *deployment) { d.cloud.StopServer(worker) },
	},
	{
		accident: "a server is deleted",
		before:   func(_ *testing.T, d *deployment) { d.cloud.DeleteServer(worker) },
		want:     recreatePublicWorker,
		after:    hasAllRules,
	},
	{
		accident: "the API fails after a create",
		before:   loseTheWorker,
		want:     recreatePublicWorker,
		after:    hasAllRules,
	},
}

// loseTheWorker leaves a server outside the state, sees `up` name it and buy no other, and deletes it as `up` says.
func loseTheWorker(t *testing.T, d *deployment) {
	d.cloud.DeleteServer(worker)
	d.cloud.loseServers(true)
	d.fail(t)
	d.cloud.loseServers(false)
	require.Equal(t, 4, d.cloud.count("Server"))
	assert.Contains(t, d.fail(t), worker)
	assert.Empty(t, d.calls)
	d.cloud.DeleteServer(worker)
}

func hasNodes(count int) func(*testing.T, *deployment) {
	return func(t *testing.T, d *deployment) {
		assert.Len(t, d.world.Nodes(), count)
		assert.Len(t, d.world.Voters(), 3)
	}
}

// The simulated hosts fail the test if a server stops undrained, or if etcd loses its quorum.
var productionEdits = []edit{
	{
		patch: "upcloud: {pools: {apps: {plan: PREMIUM-4xCPU-16GB}}}",
		want:  does("restart Server machines-apps-1", "restart Server machines-apps-2"),
	},
	{patch: "upcloud: {pools: {apps: {count: 3}}}", want: does("create Server machines-apps-3"), after: hasNodes(6)},
	{patch: "upcloud: {pools: {apps: {count: 2}}}", want: does("delete Server machines-apps-3"), after: hasNodes(5)},
	{
		patch: "upcloud: {generations: {control-1: 2}}",
		want:  does("replace Server machines-control-1"),
		after: hasNodes(5),
	},
	{
		patch: "upcloud: {pools: {apps: {generation: 2}}}",
		want:  does("replace Server machines-apps-1", "replace Server machines-apps-2"),
		after: func(t *testing.T, d *deployment) {
			hasNodes(5)(t, d)
			servers := only(d.calls, "^(create|delete) Server ")
			firstCreate := slices.IndexFunc(servers, func(call string) bool { return strings.HasPrefix(call, "create") })
			assert.Equal(t, 1, firstCreate, "one at a time: %v", servers)
		},
	},
	{patch: `cluster: {version: "1.36"}`},
	{
		accident: "a node's server is deleted",
		before: func(_ *testing.T, d *deployment) {
			d.world.Kill(worker)
			d.cloud.DeleteServer(worker)
		},
		want:  recreatePrivateWorker,
		after: hasNodes(5),
	},
}

const appsGroup = "KubernetesNodeGroup cluster-apps"

var managedEdits = []edit{
	{
		patch:   "upcloud: {pools: {apps: {count: 5}}}",
		want:    does("update " + appsGroup),
		outputs: map[string]any{appsGroup + " nodeCount": 5.0},
	},
	{patch: "firewall: {apiAllow: [198.18.202.0/24]}", want: does("update KubernetesCluster cluster")},
	{patch: `cluster: {version: "1.37"}`, refusal: "1.36"},
	{
		patch:   `cluster: {version: "1.36"}`,
		want:    does("update KubernetesCluster cluster"),
		outputs: map[string]any{"KubernetesCluster cluster version": "1.36"},
	},
	{patch: "upcloud: {kubernetesPlan: dev-md}", refusal: "upcloud.kubernetesPlan: cannot change"},
	{
		patch: `upcloud: {pools: {apps: {plan: null, cpu: 4, memory: 8192, encrypt: false, ` +
			`labels: {a: b}, taints: ["a=b:PreferNoSchedule"]}}}`,
		want: does("replace " + appsGroup),
		after: func(t *testing.T, d *deployment) {
			assert.Equal(t, does("create "+appsGroup, "delete "+appsGroup), d.calls, "the new nodes come first")
		},
	},
	{
		patch: "upcloud: {pools: {more: {plan: CLOUDNATIVE-2xCPU-4GB}}}",
		want:  does("create KubernetesNodeGroup cluster-more"),
	},
	{patch: "upcloud: {pools: {more: {generation: 2}}}", want: does("replace KubernetesNodeGroup cluster-more")},
	{patch: "upcloud: {pools: {more: {count: 0}}}", want: does("delete KubernetesNodeGroup cluster-more")},
}
