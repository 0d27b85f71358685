package keys

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

// The stacks that edits start from, in the form that load takes.
const (
	kindStack     = `cluster.provider: kind; cluster.pools.apps.count: 2`
	existingStack = `cluster: {provider: existing, existing: {kubeconfig: ./config, context: a}}`
	upCloudStack  = `cluster.provider: upcloud; upcloud.zone: fi-hel2
		upcloud.pools.control: {role: control-plane, count: 3, plan: PREMIUM-2xCPU-4GB}
		upcloud.pools.apps: {count: 3, plan: PREMIUM-4xCPU-8GB}
		firewall: {apiAllow: [203.0.113.0/24], sshAllow: [203.0.113.7]}`
	publicStack = upCloudStack + `; upcloud.access: public`
	uksStack    = `cluster.provider: uks; upcloud.zone: fi-hel2; upcloud.pools.apps: {count: 3, plan: PREMIUM-4xCPU-8GB}
		firewall.apiAllow: [203.0.113.0/24]`
	hostsStack = `cluster.provider: hosts; cluster.hosts.privateKey: {secure: a}
		cluster.hosts.pools.control: {role: control-plane, nodes: {c1: {address: 192.0.2.11}}}
		cluster.hosts.pools.apps.nodes: {w1: {address: 192.0.2.21}, w2: {address: 192.0.2.22}}`

	backupStack = upCloudStack + `; backup: {createBucket: true, recipients: [` + ageKey + `]}`
	gitStack    = kindStack + `; gitops: {url: "https://github.com/team/fleet.git", path: ./prod}`
	tunnelStack = kindStack + `; tunnel: {credentials: {secure: a}, routes: [{hostname: "*.example.com"}]}`
	acmeStack   = kindStack + `; certManager.acme: {email: ops@example.com, cloudflareToken: {secure: a}}`
	oidcStack   = upCloudStack + `; cluster.kubeadm.oidc: {issuerURL: "https://id.example.com", clientID: k8s}`
	vpnStack    = upCloudStack + `; upcloud.gateways.vpn.features: [vpn]
		` + office + `: {localRoutes: {a: 172.16.0.0/20}, remoteRoutes: {a: 10.1.0.0/16}}
		` + office + `.tunnels.a: {remoteAddress: 198.51.100.1, psk: {secure: a}}`
	office = "upcloud.gateways.vpn.connections.office"

	ageKey      = "age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"
	otherAgeKey = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p"
	sshKey      = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
)

// load makes a config from assignments "PATH: YAML", with semicolons or line breaks between them. Null unsets a key.
func load(t *testing.T, assignments ...string) *config.Stack {
	t.Helper()
	sections := map[string]any{}
	isSeparator := func(letter rune) bool { return letter == ';' || letter == '\n' }
	for _, assignment := range strings.FieldsFunc(strings.Join(assignments, ";"), isSeparator) {
		path, text, _ := strings.Cut(strings.TrimSpace(assignment), ": ")
		var value any
		require.NoError(t, yaml.Unmarshal([]byte(text), &value), assignment)
		assign(sections, strings.Split(config.Namespace+":"+path, "."), value)
	}
	data, err := yaml.Marshal(map[string]any{"config": sections})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "Pulumi.prod.yaml")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	file, err := config.ReadStackFile(path)
	require.NoError(t, err)
	stack, err := file.Stack()
	require.NoError(t, err)
	return stack
}

func assign(tree map[string]any, path []string, value any) {
	name := path[0]
	switch {
	case len(path) > 1:
		if tree[name] == nil {
			tree[name] = map[string]any{}
		}
		assign(tree[name].(map[string]any), path[1:], value)
	case value == nil:
		delete(tree, name)
	default:
		tree[name] = value
	}
}

// judgeEdit judges the assignments of after, on top of those of before.
func judgeEdit(t *testing.T, before, after string) []edit.Edit {
	t.Helper()
	return Judge("shop", "prod", load(t, before), load(t, before, after))
}

// summarize lists the kinds of risk in alphabetical order, and "unknown" if something was not judged.
func summarize(edits []edit.Edit) string {
	var words []string
	for _, e := range edits {
		for _, found := range e.Risks {
			words = append(words, string(found.Kind))
		}
		if e.Verdict == edit.NotJudged {
			words = append(words, "unknown")
		}
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}
