package test

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/upcloud"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

// cloudStack is a stack at UpCloud. Its addresses are from the range for benchmarks, since `up` refuses those that
// are reserved for examples. Each field is optional.
type cloudStack struct {
	// provider is upcloud or uks.
	provider string
	// cluster, upcloud and firewall are further settings for those sections.
	cluster, upcloud, firewall string
	// control is the server plan of the control planes, and apps holds the settings of the workers' pool.
	control, apps string
	// api is the list in firewall.apiAllow.
	api string
	// rest holds further sections.
	rest string
}

// managedStack is a managed cluster whose add-ons need no chart.
var managedStack = cloudStack{
	provider: "uks",
	upcloud:  "protect: false",
	rest:     "slipway:ingress: {controller: nginx}\nslipway:certManager: {enabled: false}",
}

const (
	plantedPassword = "planted-upcloud-password"
	operatorKey     = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA operator"
	peerNetwork     = "03a30756-eac1-42dc-857e-27def01f8d72"
)

var clusterCredentials = "clusterCredentials: {username: cluster, password: " + harness.Secret(plantedPassword) + "}"

func (s cloudStack) String() string {
	var control, ssh, credentials string
	if s.provider != "uks" {
		control = "control: {role: control-plane, count: 3, plan: " + cmp.Or(s.control, "PREMIUM-2xCPU-4GB") + "},"
		ssh = "sshAllow: [198.18.200.7],"
		credentials = clusterCredentials
	}
	apps := cmp.Or(s.apps, "count: 2, plan: PREMIUM-4xCPU-8GB")
	upcloud := strings.Trim(s.upcloud+", "+credentials, ", ")
	return strings.Join([]string{
		fmt.Sprintf("slipway:cluster: {provider: %s, %s}", cmp.Or(s.provider, "upcloud"), s.cluster),
		fmt.Sprintf("slipway:upcloud: {zone: fi-hel2, pools: {%s apps: {%s}}, %s}", control, apps, upcloud),
		fmt.Sprintf("slipway:firewall: {apiAllow: [%s], %s %s}", cmp.Or(s.api, "198.18.200.0/24"), ssh, s.firewall),
		s.rest,
	}, "\n")
}

type cloudProject struct {
	*harness.Project
	*upcloud.Cloud
}

func newCloudProject(t *testing.T, config string) cloudProject {
	t.Helper()
	cloud, env := upcloud.Start(t)
	p := harness.NewProject(t, "prod", config)
	p.Env = append(p.Env, env...)
	return cloudProject{p, cloud}
}

// machinesAlone builds a program that makes the servers, but no cluster on them.
var machinesAlone = sync.OnceValues(func() (string, error) {
	path := harness.Binary + "-machines"
	return path, harness.Build(context.Background(), "./test/standin/machines", path)
})

func newMachinesProject(t *testing.T, config string) cloudProject {
	t.Helper()
	p := newCloudProject(t, config)
	var err error
	p.Binary, err = machinesAlone()
	require.NoError(t, err)
	return p
}

// apply runs up with a config, and returns what the cloud saw.
func (p cloudProject) apply(stack fmt.Stringer) []string {
	p.Configure(stack.String())
	p.Events()
	p.Run("up", "--yes")
	return p.Events()
}

// refuse runs up with a config that must fail and change nothing.
func (p cloudProject) refuse(t *testing.T, stack cloudStack, message string) {
	t.Helper()
	p.Configure(stack.String())
	p.Events()
	assert.Contains(t, p.Fail("up", "--yes"), message)
	assert.Empty(t, p.Events())
}

// leaf returns one property of an object in the cloud, by its path.
func (p cloudProject) leaf(kind, name, path string) any {
	return upcloud.Flatten("", p.Objects(kind)[name].Props)[path]
}

func (p cloudProject) Objects(kind string) map[string]upcloud.Object { return p.Cloud.Objects(kind) }

func TestMachinesLifecycle(t *testing.T) {
	t.Parallel()
	const apps = "count: 2, plan: PREMIUM-4xCPU-8GB, disks: {data: {size: 10}}"
	stack := cloudStack{apps: apps}
	p := newMachinesProject(t, "")
	p.refuse(t, cloudStack{api: "203.0.113.0/24"}, "is an example address")
	p.Configure(stack.String())
	p.Run("preview")
	p.apply(stack)
	assert.Empty(t, p.apply(stack))

	t.Run("what a first real run needs", func(t *testing.T) {
		controlGroup := p.Objects("ServerGroup")["machines-group-control-plane"].ID
		for path, want := range map[string]any{
			"Loadbalancer machines-lb plan":                                       "production-small",
			"Gateway machines-gateway-nat plan":                                   "standard",
			"Network machines-network ipNetwork.dhcpDefaultRoute":                 true,
			"LoadbalancerBackend machines-api properties.healthCheckType":         "http",
			"LoadbalancerBackend machines-api properties.healthCheckUrl":          "https://:6443/readyz",
			"LoadbalancerBackend machines-api properties.healthCheckTlsVerify":    false,
			"LoadbalancerBackend machines-api properties.tlsEnabled":              false,
			"LoadbalancerBackend machines-api properties.outboundProxyProtocol":   "",
			"LoadbalancerBackend machines-api properties.timeoutServer":           14400.0,
			"LoadbalancerFrontend machines-api properties.timeoutClient":          14400.0,
			"LoadbalancerFrontend machines-api networks[1].name":                  "private",
			"LoadbalancerBackend machines-https properties.outboundProxyProtocol": "v2",
			"LoadbalancerStaticBackendMember machines-https.apps-1 port":          30443.0,
			"LoadbalancerFrontendRule firewall-api matchers.srcIps[0].value":      "172.16.0.0/20",
			"LoadbalancerFrontendRule firewall-api matchers.srcIps[2].value":      p.Output("natAddress") + "/32",
			"Server machines-apps-1 hostname":                                     "slipway-prod-apps-1",
			"Server machines-apps-1 template.encrypt":                             true,
			"Server machines-apps-1 networkInterfaces[0].type":                    "private",
			"Server machines-apps-1 networkInterfaces[1].type":                    nil,
			"Server machines-control-1 serverGroup":                               controlGroup,
		} {
			at := strings.Fields(path)
			assert.Equal(t, want, p.leaf(at[0], at[1], at[2]), path)
		}
		assert.Regexp(t, "^ssh-ed25519 ", p.leaf("Server", "machines-bastion", "login.keys[0]"))
		assert.Contains(t, p.leaf("Server", "machines-bastion", "userData"), "RouteMetric=")
		var protected []string
		for _, r := range p.State() {
			if r.Protect {
				protected = append(protected, r.URN.Name())
			}
		}
		assert.ElementsMatch(t,
			[]string{"machines-ssh-key", "machines-network", "machines-lb", "machines-apps-1.data", "machines-apps-2.data"},
			protected)
	})

	addresses := p.Output("nodeAddresses")
	p.AttachVolume(p.Objects("Server")["machines-apps-1"].ID, "a pod's volume")
	p.Run("refresh")
	p.Run("preview").AssertEmpty(t)

	stack.upcloud = "template: " + account.Debian + ", user: debian, sshKeys: [" + operatorKey + "]"
	assert.Empty(t, p.apply(stack), "keys and template are for new servers")
	stack.apps = strings.Replace(apps, "4xCPU-8GB", "4xCPU-16GB", 1)
	assert.ElementsMatch(t,
		[]string{"restart Server machines-apps-1", "restart Server machines-apps-2"},
		p.apply(stack))
	assert.Equal(t, "a pod's volume", p.leaf("Server", "machines-apps-1", "storageDevices[1].storage"))
	assert.Equal(t, addresses, p.Output("nodeAddresses"))

	p.refuse(t, cloudStack{apps: strings.Replace(apps, "data:", "more: {size: 5}, data:", 1)},
		"would detach the volumes of pods; raise upcloud.generations.apps-1")
	p.refuse(t, cloudStack{apps: apps, upcloud: "access: public, networkCIDR: 172.16.0.0/19"},
		`upcloud.access: cannot change from "private" to "public"`)
	p.refuse(t, cloudStack{apps: apps + ", diskSize: 20, encrypt: false"}, "cannot shrink from 50 to 20")

	stack.upcloud += ", generations: {apps-2: 2}"
	assert.Equal(t, []string{"delete Server machines-apps-2", "create Server machines-apps-2"}, p.apply(stack)[:2])
	assert.Equal(t, account.Debian, p.leaf("Server", "machines-apps-2", "template.storage"))
	assert.Equal(t, operatorKey, p.leaf("Server", "machines-apps-2", "login.keys[1]"))
	disk := p.Objects("Storage")["machines-apps-2.data"].ID
	assert.Equal(t, disk, p.leaf("Server", "machines-apps-2", "storageDevices[0].storage"))
	newAddress := p.leaf("Server", "machines-apps-2", "networkInterfaces[0].ipAddress")
	assert.Equal(t, newAddress, p.leaf("LoadbalancerStaticBackendMember", "machines-http.apps-2", "ip"))

	p.refuse(t, cloudStack{apps: apps}, "upcloud.generations.apps-2: cannot shrink from 2 to 1")

	stack.upcloud += ", gateways: {nat: {features: [nat, vpn]}}"
	events := p.apply(stack)
	assert.Contains(t, events, "delete Gateway machines-gateway-nat")
	assert.LessOrEqual(t, slices.Index(events, "create LoadbalancerFrontendRule firewall-api"),
		slices.Index(events, "delete LoadbalancerFrontendRule firewall-api"), "the API is never without a rule")

	stack.api = "198.18.201.0/24"
	assert.Equal(t,
		[]string{"create LoadbalancerFrontendRule firewall-api", "delete LoadbalancerFrontendRule firewall-api"},
		p.apply(stack))
	p.AssertNoLeak("PRIVATE KEY")

	assert.Contains(t, p.Fail("destroy", "--yes"), "protected")
	assert.Empty(t, p.Events(), "a protected stack loses nothing")
	stack.upcloud += ", protect: false"
	assert.Empty(t, p.apply(stack))
	p.Run("destroy", "--yes")
	assert.Empty(t, p.Objects(""))
}

// everything is the documented example, with addresses that `up` accepts. Its entries are pairs of a text in the
// example and its replacement.
type everything []string

func (replacements everything) String() string {
	data, err := os.ReadFile(filepath.Join(harness.Root, "examples", "upcloud", "Pulumi.everything.yaml"))
	if err != nil {
		panic(err)
	}
	_, config, _ := strings.Cut(string(data), "\nconfig:")
	pairs := append(slices.Clone(replacements),
		"203.0.113.", "198.18.200.",
		"198.51.100.", "198.18.201.",
		"2001:db8::", "2001:2::",
		"192.0.2.53", "198.18.200.53",
		"03000000-0000-4000-8000-000000000001", peerNetwork,
		"{secure: set-me}", harness.Secret("planted_psk"),
		"prefix: shop", "prefix: shop\n    protect: false\n    "+clusterCredentials,
	)
	return strings.NewReplacer(pairs...).Replace(config)
}

func TestARerunConvergesAfterAnyFailure(t *testing.T) {
	t.Parallel()
	p := newMachinesProject(t, everything{}.String())
	failed := map[string]bool{}
	p.FailWhen(func(call string) bool { // each call fails the first time
		first := !failed[call]
		failed[call] = true
		return first
	})
	untilItEnds := func(command string) {
		for tries := 0; ; tries++ {
			out, err := p.Try(command, "--yes")
			if err == nil {
				return
			}
			require.Contains(t, out, "injected failure")
			require.Less(t, tries, 100)
		}
	}
	untilItEnds("up")
	created := p.Objects("")
	assert.Empty(t, p.apply(everything{}))
	p.AssertNoLeak("planted_psk")
	untilItEnds("destroy")
	assert.Empty(t, p.Objects(""))
	// Firewall rules are left out of the count, since they are deleted along with their servers.
	maps.DeleteFunc(failed, func(call string, _ bool) bool {
		return strings.HasPrefix(call, "create ServerFirewallRules")
	})
	maps.DeleteFunc(created, func(name string, _ upcloud.Object) bool {
		return strings.HasPrefix(name, "ServerFirewallRules")
	})
	assert.Len(t, failed, 2*len(created), "every create and every delete failed once")

	// A destroy straight after a failure leaves nothing either.
	p.FailWhen(func(call string) bool { return call == "create ServerFirewallRules firewall-apps-1" })
	p.Fail("up", "--yes")
	p.Run("destroy", "--yes")
	assert.Empty(t, p.Objects(""))
}

// settings returns the cloud's objects without what UpCloud assigns.
func settings(p cloudProject) map[string]any {
	assigned := regexp.MustCompile(`^(id-\d+|ssh-ed25519 |172\.16\.\d+\.\d+$|198\.1[89]\.[01]\.)`)
	all := map[string]any{}
	for name, object := range p.Objects("") {
		leaves := upcloud.Flatten(name, object.Props)
		maps.DeleteFunc(leaves, func(path string, value any) bool {
			return assigned.MatchString(fmt.Sprint(value)) || strings.HasSuffix(path, ".host")
		})
		maps.Copy(all, leaves)
	}
	return all
}

func TestSwitchesTurnOffAsWellAsOn(t *testing.T) {
	t.Parallel()
	edited := newMachinesProject(t, "")
	edited.apply(everything{})
	on := settings(edited)
	privateAddress := edited.leaf("Server", "machines-db-a", "networkInterfaces[1].ipAddress")
	for _, off := range []everything{
		{
			"ipv6: true", "ipv6: false",
			"denyOutbound: true", "denyOutbound: false",
			"proxyProtocol: true", "proxyProtocol: false",
			"public: false, internal: true", "public: true, internal: false",
			"plan: production-small", "proxyProtocol: false",
			", serverGroup: spread", "",
		},
		{
			"plan: production-small", "ingress: false",
			", nodePort: 30222", "",
		},
	} {
		fresh := newMachinesProject(t, "")
		fresh.apply(off)
		edited.apply(off)
		assert.Equal(t, settings(fresh), settings(edited), "an edited stack must equal a new one")
		assert.NotEqual(t, on, settings(edited))
		assert.Equal(t, privateAddress, edited.leaf("Server", "machines-db-a", "networkInterfaces[1].ipAddress"))
	}

	legacy := newMachinesProject(t, "")
	legacy.apply(cloudStack{upcloud: "access: public, loadBalancer: {legacyNetwork: true}"})
	assert.NotNil(t, legacy.leaf("LoadbalancerFrontendRule", "firewall-api", "matchers.srcIps[6].value"),
		"each of five nodes comes by its public address")
	legacy.refuse(t, cloudStack{upcloud: "access: public"}, "legacyNetwork: cannot change")
}

func TestFirewallApplyReplacesTheRuleAndNothingElse(t *testing.T) {
	t.Parallel()
	p := newMachinesProject(t, "")
	p.apply(cloudStack{})

	// An `up` that fails leaves both the old rule and the new, and together they admit only those whom both allow.
	p.FailWhen(func(call string) bool { return strings.HasPrefix(call, "delete") })
	p.Configure(cloudStack{api: "198.18.201.0/24"}.String())
	p.Fail("up", "--yes")
	require.Len(t, p.Objects("LoadbalancerFrontendRule"), 2)

	p.FailWhen(nil)
	p.Events()
	next := cloudStack{api: "198.18.202.0/24", apps: "count: 3, plan: OTHER"}
	p.Configure(strings.Replace(next.String(), "198.18.200.7", "198.18.202.7", 1))
	p.Run("firewall", "apply", "--yes")
	for _, event := range p.Events() {
		assert.Contains(t, event, " firewall-")
	}
	require.Len(t, p.Objects("LoadbalancerFrontendRule"), 1)
	assert.Equal(t, "198.18.202.0/24", p.leaf("LoadbalancerFrontendRule", "firewall-api", "matchers.srcIps[1].value"))
	sshSource := p.leaf("ServerFirewallRules", "firewall-bastion", "firewallRules[0].sourceAddressStart")
	assert.Equal(t, "198.18.202.7", sshSource)
}

func TestManagedKubernetes(t *testing.T) {
	t.Parallel()
	backend := harness.NewProject(t, "sandbox", harness.BareSandbox)
	backend.Run("up")
	stack := managedStack
	p := newCloudProject(t, stack.String())
	p.Serve(backend.Output("kubeconfig"))
	p.Run("preview")
	p.apply(stack)
	p.Run("up", "--yes").AssertEmpty(t)
	assert.Empty(t, p.Objects("Loadbalancer"), "Kubernetes makes the only one")
	cluster := backend.Objects()
	service, err := cluster.Services("ingress").Get(t.Context(), "ingress", metav1.GetOptions{})
	require.NoError(t, err)
	balancerConfig := service.Annotations["service.beta.kubernetes.io/upcloud-load-balancer-config"]
	assert.Contains(t, balancerConfig, `{"name":"https","port":443,"mode":"tcp"`)

	assertParity(t, p.Project, stack.String(), map[string]string{
		"upcloud: {pools: {apps: {count: 1}}}":                    "",
		"upcloud: {pools: {apps: {plan: CLOUDNATIVE-2xCPU-4GB}}}": "",
		"firewall: {apiAllow: [0.0.0.0/0]}":                       "",
		"upcloud: {pools: {apps: {generation: 2}}}":               "",
		`cluster: {version: "1.34"}`:                              "is a downgrade",
		`cluster: {version: "1.37"}`:                              "skips a minor",
	})
	stack.apps = "count: 5, plan: PREMIUM-4xCPU-8GB"
	assert.Equal(t, []string{"update KubernetesNodeGroup cluster-apps"}, p.apply(stack))
	stack.apps = `count: 5, cpu: 4, memory: 8192, encrypt: false, labels: {a: b}, taints: ["a=b:PreferNoSchedule"]`
	createThenDelete := []string{"create KubernetesNodeGroup cluster-apps", "delete KubernetesNodeGroup cluster-apps"}
	assert.Equal(t, createThenDelete, p.apply(stack))
	keyed := stack
	keyed.upcloud += ", sshKeys: [" + operatorKey + "]"
	p.Configure(keyed.String())
	assert.Contains(t, p.Run("up", "--yes"), "accept other keys than upcloud.sshKeys")
	p.refuse(t, stack, "would still accept the removed key")
	stack.apps += ", generation: 2"
	assert.Equal(t, createThenDelete, p.apply(stack))
	replacing := stack
	replacing.upcloud += ", kubernetesPlan: dev-md"
	p.refuse(t, replacing, "upcloud.kubernetesPlan: cannot change")

	// The user is locked out, so the API does not answer. The upgrade in the same edit must wait for a real `up`.
	harness.KillSandbox(t, backend.SandboxDir())
	stack.api = "198.18.202.0/24"
	p.Configure(strings.Replace(stack.String(), "provider: uks", `provider: uks, version: "1.36"`, 1))
	p.Run("firewall", "apply", "--yes")
	assert.Equal(t, "198.18.202.0/24", p.leaf("KubernetesCluster", "cluster", "controlPlaneIpFilters[0]"))
	assert.Equal(t, "1.35", p.leaf("KubernetesCluster", "cluster", "version"))

	backend.Run("up")
	p.AssertNoLeak("client-key-data")
	p.Run("destroy", "--yes")
	assert.Empty(t, p.Objects(""))
	assert.False(t, cluster.Has("v1", "Service", "ingress", "ingress"), "or its load balancer would stay billed")
}
