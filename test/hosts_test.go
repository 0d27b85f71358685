package test

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// hostsStack is a stack on simulated hosts. Nodes are named c1, w1 and so on, and may be followed by their settings.
type hostsStack struct {
	nodes                            []string
	version, cluster, hosts, kubeadm string
	workers                          string
}

func (s hostsStack) with(nodes ...string) hostsStack {
	s.nodes = nodes
	return s
}

// addressOf derives an address from the letter and the digit of a node's name.
func addressOf(node string) string { return fmt.Sprintf("192.0.2.%d", node[0]+node[1]-'0') }

type hostsProject struct {
	*harness.Project
	*hosts.World
}

func newHostsProject(t *testing.T) hostsProject {
	t.Helper()
	t.Parallel()
	world := hosts.New(t)
	for _, name := range strings.Fields("c1 c2 c3 c4 c5 w1 w2 w3") {
		world.Add(name, nil, addressOf(name))
	}
	env := world.Proxy(t)
	p := harness.NewProject(t, "prod", "")
	p.Env = append(p.Env, env...)
	return hostsProject{p, world}
}

func (p hostsProject) set(s hostsStack) {
	// The first letter of a node's name picks its pool.
	pools := map[byte]string{}
	for _, node := range s.nodes {
		name, settings := node[:2], node[2:]
		pools[name[0]] += fmt.Sprintf("%s: {address: %s, %s}, ", name, addressOf(name), settings)
	}
	version := cmp.Or(s.version, "1.33.4")
	hostSettings := cmp.Or(s.hosts, "protect: false,")
	p.Configure(fmt.Sprintf(`slipway:cluster: {provider: hosts, cni: none, version: %q, %s
  kubeadm: {approver: false, timeout: 20s, drainTimeout: 2s, %s},
  hosts: {endpoint: %s, user: admin, privateKey: %s, %s
    pools: {control: {role: control-plane, nodes: {%s}}, apps: {nodes: {%s}, %s}}}}
slipway:ingress: {enabled: false}
slipway:certManager: {enabled: false}`,
		version, s.cluster,
		s.kubeadm,
		hosts.Balancer, harness.Secret(p.PrivateKey), hostSettings,
		pools['c'], pools['w'], s.workers))
}

// apply runs up, and returns what the hosts saw.
func (p hostsProject) apply(s hostsStack) []string {
	p.set(s)
	p.Log()
	p.Run("up", "--yes")
	return p.Log()
}

// refuse checks that both `preview` and `up` fail with the message, and that no host is changed.
func (p hostsProject) refuse(t *testing.T, s hostsStack, message string) {
	t.Helper()
	p.set(s)
	p.Log()
	assert.Contains(t, p.Fail("preview"), message)
	assert.Contains(t, p.Fail("up", "--yes"), message)
	assert.Empty(t, p.Log())
}

// only keeps the entries of a log that match.
func only(log []string, pattern string) []string {
	matcher := regexp.MustCompile(pattern)
	return slices.DeleteFunc(slices.Clone(log), func(entry string) bool { return !matcher.MatchString(entry) })
}

func TestBringUpOnHosts(t *testing.T) {
	p := newHostsProject(t)
	stack := hostsStack{nodes: []string{"c1", "c2", "c3", "w1", "w2"}, hosts: " "}
	p.set(stack)
	assert.Contains(t, p.Run("preview"), "This cluster has no backups")
	for _, command := range p.Commands() {
		assert.Regexp(t, " observe$", command, "a preview only looks at hosts")
	}

	log := p.apply(stack)
	assert.Equal(t, []string{"c1 init", "c2 join", "c3 join"}, only(log, "init|join")[:3])
	assert.Len(t, only(log, "prepare"), 5)
	assert.Equal(t, []string{"c1", "c2", "c3"}, p.Voters())
	assert.Len(t, p.Nodes(), 5)
	assert.Zero(t, p.Tokens())
	for _, command := range p.Commands() {
		assert.Regexp(t, `^\w+ sudo -n timeout -k 10 20 bash -s -- [a-z-]+$`, command,
			"a command line holds nothing but the step")
	}
	assert.NotContains(t, fmt.Sprint(p.Files("w1")), "PRIVATE KEY")
	files := p.Files("c1")
	encryptionConfig := files["/etc/kubernetes/slipway/encryption.yaml"]
	encryptionKey := regexp.MustCompile(`secret: (\S+)`).FindStringSubmatch(encryptionConfig)[1]
	lineOfCAKey := strings.Split(files["/etc/kubernetes/pki/ca.key"], "\n")[1]
	p.AssertNoLeak("PRIVATE KEY", "client-key-data", encryptionKey, lineOfCAKey)

	p.Run("up", "--yes").AssertEmpty(t)
	p.Run("refresh")
	p.set(stack.with("w2", "w1", "c3", "c2", "c1"))
	p.Run("up", "--yes").AssertEmpty(t)
	assert.Empty(t, p.Log())

	p.Commands()
	stack = stack.with("c1", "c2", "c3", "w1", "w2", "w3")
	p.set(stack)
	assert.Equal(t,
		[]string{"create Host cluster-w3", "create Node cluster-w3", "update Bootstrap cluster", "update Outline cluster"},
		p.Run("up", "--yes").Steps())
	assert.Empty(t, only(p.Commands(), "^[^w]|^w[12]"), "adding a worker touches no other node")

	// An outage is not a deletion, and does not keep a destroy from ending.
	before := len(p.State())
	assert.Contains(t, p.Fail("destroy", "--yes"), "cluster.hosts.protect")
	stack.hosts = ""
	assert.Empty(t, p.apply(stack))
	p.Kill("c1", "c2", "c3", "w1", "w2", "w3")
	assert.Contains(t, p.Run("refresh"), "kept as it was")
	assert.Len(t, p.State(), before)
	out := p.Run("destroy", "--yes")
	assert.Contains(t, out, "may still be billed")
	assert.Contains(t, out, "w3 was not reset")
	assert.Empty(t, p.State())
}

func TestHostKeysAndOtherClustersAreRespected(t *testing.T) {
	p := newHostsProject(t)
	stack := hostsStack{nodes: []string{"c1", "w1"}}
	p.set(stack.with("c1", fmt.Sprintf("w1 hostKey: %q", p.HostKey("w2"))))
	assert.Contains(t, p.Fail("up", "--yes"), "the host key has changed")
	assert.Empty(t, only(p.Commands(), "^w1"))
	p.apply(stack)

	sibling := hostsProject{harness.NewProject(t, "other", ""), p.World}
	sibling.Env = append(sibling.Env, p.Proxy(t)...)
	sibling.set(stack)
	for _, command := range [][]string{{"preview"}, {"up", "--yes"}, {"up", "--yes", "--skip-preview"}} {
		assert.Contains(t, sibling.Fail(command...), "belongs to a cluster that this stack has no keys for")
	}
	sibling.Run("destroy", "--yes")
	assert.Empty(t, only(p.Log(), "init|reset|prepare|join"),
		"a stack with no state neither takes nor resets another's hosts")

	p.ChangeKey("w1")
	p.Commands()
	stack.version = "1.33.5"
	p.set(stack)
	assert.Contains(t, p.Fail("up", "--yes"), "nothing was sent to it. If it was reinstalled, raise its generation")
	assert.Empty(t, only(p.Commands(), "^w1"))

	p.Add("w1", nil, addressOf("w1"))
	stack.version = "" // the upgrade never began, so it can be undone
	log := p.apply(stack.with("c1", "w1 generation: 2"))
	assert.Equal(t, []string{"w1 delete-node", "w1 join"}, only(log, "delete-node|join|reset"))

	p.AddVolume("volume-of-a-pod")
	assert.Contains(t, p.Run("destroy", "--yes"), "volume-of-a-pod")
	assert.ElementsMatch(t, []string{"c1 reset", "w1 reset"}, only(p.Log(), "reset|drain|remove-member"))
	assert.Empty(t, p.Files("c1"))
}

func TestARerunConvergesAfterEachStepFails(t *testing.T) {
	p := newHostsProject(t)
	failed := map[string]bool{}
	p.Inject(func(host, step string) hosts.Fault {
		// Each step fails once for control planes, once for workers and once for etcd, with the faults taking turns.
		call := host[:1] + " " + step
		if failed[call] || host == "api" || step == "start-api" {
			return hosts.None
		}
		failed[call] = true
		return []hosts.Fault{hosts.Half, hosts.CutAfter, hosts.CutBefore}[len(failed)%3]
	})
	nodes := []string{"c1", "c2", "w1"}
	for _, next := range []hostsStack{
		{nodes: nodes},
		{nodes: nodes, version: "1.34.3"},
		{nodes: []string{"c2"}, version: "1.34.3"},
	} {
		p.set(next)
		for tries := 0; ; tries++ {
			out, err := p.Try("up", "--yes")
			if err == nil {
				break
			}
			require.Regexp(t, `host \w+ \([.\d]+\): step \S+ (failed: (?s:.*)injected failure|was cut off)`, string(out))
			require.Less(t, tries, 20)
		}
	}
	assert.Subset(t, slices.Collect(maps.Keys(failed)),
		[]string{"c init", "c join", "w join", "c upgrade", "w upgrade", "c stop-api", "e remove", "c reset"})
	assert.Equal(t, []string{"c2"}, p.Voters())
	assert.Len(t, p.Nodes(), 1)
	assert.Equal(t, "v1.34.3", p.Nodes()["c2"].Status.NodeInfo.KubeletVersion)
	assert.NotRegexp(t, `\b[a-z0-9]{6}\.[a-z0-9]{16}\b`, p.Transcript.String(), "a token")
	p.Run("up", "--yes").AssertEmpty(t)
}

func TestEditsOfNodes(t *testing.T) {
	p := newHostsProject(t)
	stack := hostsStack{nodes: []string{"c1", "c2", "c3", "w1", "w2"}}
	p.apply(stack)

	for message, unsafe := range map[string]hostsStack{
		`skips a minor, as the cluster runs 1.33.4; go to "1.34" first`: {nodes: stack.nodes, version: "1.35.8"},
		"1.33.3 is a downgrade":                   {nodes: stack.nodes, version: "1.33.3"},
		"cluster.podCIDR: cannot change":          {nodes: stack.nodes, cluster: "podCIDR: 10.200.0.0/16,"},
		"together with a change of nodes (w2)":    {nodes: stack.nodes[:4], version: "1.34.3"},
		"c1, c2 would all be replaced in one run": stack.with("c3", "c4", "c5", "w1", "w2"),
	} {
		p.refuse(t, unsafe, message)
	}

	stack = stack.with("c1 generation: 2", "c2", "c3", "w1", "w2")
	assert.Equal(t,
		[]string{"c1 drain", "c1 stop-api", "c1 remove-member", "c1 reset", "c1 delete-node", "c1 join"},
		only(p.apply(stack), "drain|stop|remove-member|reset|delete-node|join|init"))

	p.Pin("w2", true)
	p.set(stack.with(stack.nodes[:4]...))
	assert.Contains(t, p.Fail("up", "--yes"), "pod shop/app-on-w2 cannot be evicted: The disruption budget app")
	assert.Empty(t, p.Log())
	assert.False(t, p.Nodes()["w2"].Spec.Unschedulable)
	p.Pin("w2", false)

	p.Kill("c2")
	stack = stack.with("c1 generation: 2", "c3", "c4", "w1", "w2")
	assert.Equal(t, []string{"c2 remove-member", "c4 join"}, only(p.apply(stack), "remove-member|join|init"))
	assert.Equal(t, []string{"c1", "c3", "c4"}, p.Voters())

	stack = stack.with("c4")
	p.set(stack)
	previewed := only(p.Run("preview").Steps(), "^delete")
	assert.Equal(t, previewed, only(p.Run("up", "--yes").Steps(), "^delete"))
	assert.Len(t, previewed, 8)
	assert.Empty(t, p.Nodes()["c4"].Spec.Taints, "the last node runs pods")
	p.refuse(t, stack.with("c4 generation: 2"), "c4 is the only control plane")
	p.apply(stack.with("c1", "c3", "c4"))
	assert.Equal(t, []string{"c1", "c3", "c4"}, p.Voters())
}

func TestEditsOfSettings(t *testing.T) {
	p := newHostsProject(t)
	stack := hostsStack{
		nodes:   []string{"c1", "c2", "c3", "w1", "w2"},
		workers: "labels: {old: a}, taints: ['old:NoSchedule']",
	}
	p.apply(stack)

	stack.workers = "labels: {new: b}"
	stack.hosts = "protect: false, sshKeys: [" + operatorKey + "],"
	assert.Empty(t, only(p.apply(stack), "drain|install|configure"))
	assert.Contains(t, p.Keys("c2"), operatorKey)
	w1 := p.Nodes()["w1"]
	assert.Equal(t, "b", w1.Labels["new"])
	assert.NotContains(t, w1.Labels, "old")
	assert.Empty(t, w1.Spec.Taints)

	stack.kubeadm = `auditLog: {enabled: true}, extraSANs: [k8s.example.com], ` +
		`oidc: {issuerURL: 'https://id.example.com', clientID: "it's $(ours)"},`
	assert.Equal(t, []string{"c1 configure", "c2 configure", "c3 configure"}, p.apply(stack))
	assert.Contains(t, p.Files("c3")["/etc/slipway/kubeadm.yaml"], "it's $(ours)")

	// An edit that failed halfway is undone on the nodes that it reached.
	p.Inject(func(host, step string) hosts.Fault {
		if host == "c2" && step == "configure" {
			return hosts.CutAfter
		}
		return hosts.None
	})
	p.set(hostsStack{nodes: stack.nodes, workers: stack.workers, hosts: stack.hosts})
	p.Fail("up", "--yes")
	p.Inject(nil)
	assert.Equal(t, []string{"c1 configure", "c2 configure"}, p.apply(stack))

	stack.kubeadm += "osUpdates: december,"
	p.MostCordoned()
	assert.Len(t, only(p.apply(stack), "reboot"), 5)
	assert.Equal(t, 1, p.MostCordoned())

	stack.version = "1.34.3"
	assert.Equal(t, []string{"c1 upgrade", "c2 upgrade", "c3 upgrade"}, only(p.apply(stack), "upgrade|reboot")[:3])
	assert.Equal(t, 1, p.MostCordoned())

	// Once the kubeconfig is due for renewal, `up` issues a new one.
	kubeconfig := p.Output("kubeconfig")
	renewalYear := regexp.MustCompile(`"renewAfter": "\d{4}`)
	state := renewalYear.ReplaceAllString(p.Pulumi("stack", "export"), `"renewAfter": "2020`)
	p.Pulumi("stack", "import", "--file", p.WriteFile("state.json", state))
	assert.Equal(t,
		[]string{"update Access cluster", "update CoreDNS cluster-coredns", "update kubernetes cluster"},
		p.Run("up", "--yes").Steps())
	assert.NotEqual(t, kubeconfig, p.Output("kubeconfig"))
	p.Run("up", "--yes").AssertEmpty(t)
}
