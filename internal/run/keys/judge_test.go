package keys

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/plan/edit"
)

func TestAnEditHasItsKeyValuesAndSentence(t *testing.T) {
	edits := judgeEdit(t, backupStack, `backup.keep: 1; backup.every: 6h; ingress.timeout: 90m
		cluster.cilium.chart.values.hubble.relay.enabled: true
		firewall.apiAllow: [203.0.113.0/24, 203.0.113.9]`)
	assert.Equal(t, []edit.Edit{
		{
			Key: "cluster.cilium.chart.values.hubble.relay.enabled", After: "true",
			Verdict: edit.NotJudged, Unknown: "Slipway does not know what this Helm value does.",
		},
		{Key: "firewall.apiAllow", After: "203.0.113.9/32", Verdict: edit.Harmless},
		{Key: "ingress.timeout", Before: "5m", After: "1h30m", Verdict: edit.Harmless},
		{
			Key: "backup.keep", Before: "28", After: "1", Verdict: edit.Risky,
			Risks: []edit.Risk{{Kind: "data", Message: "The next backup deletes the oldest ones, down to this number."}},
		},
	}, edits)
}

func TestAnotherSpellingIsNoEdit(t *testing.T) {
	for _, c := range []struct{ before, after string }{
		{upCloudStack, `cluster.name: shop-prod; upcloud.prefix: shop-prod; cluster.podCIDR: 10.244.0.0/16`},
		{upCloudStack, `ingress: {className: traefik, service: {type: NodePort, externalTrafficPolicy: Local}}`},
		{upCloudStack, `upcloud.generations.apps-1: 1; upcloud.pools.apps.diskSize: 50`},
		{upCloudStack, `cluster.version: "` + downloads.Kubernetes.Patch("1.35") + `"`},
		{upCloudStack, `ingress.traefik.chart: {name: traefik, version: ` + chart.Traefik.Version + `}`},
		{backupStack, `backup.prefix: prod; backup.every: 360m`},
		{kindStack + `; cluster.pools.db.role: worker`, `cluster.pools.db.count: 1`},
		{upCloudStack + `; firewall.sshAllow: [203.0.113.1, 203.0.113.2]`, `firewall.sshAllow: [203.0.113.2, 203.0.113.1]`},
	} {
		assert.Empty(t, judgeEdit(t, c.before, c.after), c.after)
	}
}

func TestADefaultNameThatHadToBeRespeltIsNoEdit(t *testing.T) {
	name := names.Hashed("shop-prod", "Shop-prod")
	spelt := load(t, upCloudStack, `cluster.name: `+name+`; upcloud.prefix: `+name)
	assert.Empty(t, Judge("Shop", "prod", load(t, upCloudStack), spelt))

	other := load(t, upCloudStack, `cluster.name: shop-prod`)
	assert.Equal(t, "refusal", summarize(Judge("Shop", "prod", load(t, upCloudStack), other)))
}

func TestASectionThatIsSwitchedIsOneEdit(t *testing.T) {
	edits := judgeEdit(t, kindStack, `tunnel: {token: {secure: a}, replicas: 1, namespace: edge}`)
	require.Len(t, edits, 1)
	assert.Equal(t, "tunnel.enabled", edits[0].Key)
}

func TestJudgeLeavesTheConfigsAlone(t *testing.T) {
	const stack = upCloudStack + `; cluster.name: shop-prod; upcloud.generations.apps-1: 1; upcloud.pools.db.plan: A
		ingress.tcp: [{port: 22, service: "a/b:22", nodePort: 30022}]; ingress.traefik.chart.name: traefik`
	judged := load(t, stack)
	Judge("shop", "prod", judged, judged)
	assert.Equal(t, load(t, stack), judged)
}

func TestNoSecretIsShown(t *testing.T) {
	const values = "ingress.traefik.chart.values."
	for _, c := range []struct{ before, after string }{
		{tunnelStack, `tunnel.credentials: {secure: hunter2}`},
		{upCloudStack, `upcloud.clusterCredentials: {username: a, password: {secure: hunter2}}`},
		{vpnStack, office + `.tunnels.b: {remoteAddress: 198.51.100.2, psk: {secure: hunter2}}`},
		{gitStack, `gitops.secrets.hook.data.value: {secure: hunter2}`},
		{gitStack, `gitops.variables: {DB_PASSWORD: hunter2, DB: "postgres://a:hunter2@db/x"}`},
		{kindStack, values + `a: {secure: hunter2}; ` + values + `b: [{secure: hunter2}]`},
		{kindStack, values + `hub.token: hunter2; ` + values + `env: [{name: A, value: hunter2}]`},
		{kindStack, values + `additionalArguments: ["--providers.redis.password=hunter2"]`},
		{kindStack, `addons.a: {path: a, url: "https://a.example.com/?key=hunter2"}`},
		{kindStack, `cluster.kind.containerdPatches: ["[auth]\npassword = 'hunter2'", "password = \"hunter2\""]`},
	} {
		before, after := load(t, c.before), load(t, c.before, c.after)
		for _, edits := range [][]edit.Edit{Judge("a", "b", before, after), Judge("a", "b", after, before)} {
			require.NotEmpty(t, edits, c.after)
			shown, err := json.Marshal(edits)
			require.NoError(t, err)
			assert.NotContains(t, string(shown), "hunter2")
		}
	}
}

func TestASecretThatIsNotAtHandCountsAsUnchanged(t *testing.T) {
	before := load(t, tunnelStack)
	before.Tunnel.Credentials = config.Deferred
	assert.Empty(t, Judge("shop", "prod", before, load(t, tunnelStack)))
}

func TestWhatIsShownIsOneShortPlainLine(t *testing.T) {
	long := strings.Repeat("word ", 100)
	edits := judgeEdit(t, kindStack, `gitops.chart.values: {"a\e[2J": "b\e[2J `+long+`"}`)
	require.Len(t, edits, 1)
	assert.NotContains(t, edits[0].Key+edits[0].After, "\x1b")
	assert.LessOrEqual(t, len(edits[0].After), 160)
}

// A condition must cope with any other stack on either side, since both may lack the sections that it reads.
func TestAnyTwoStacksThatDifferHaveAnEdit(t *testing.T) {
	var stacks []*config.Stack
	for _, c := range slices.Concat(riskyEdits, routineEdits) {
		stacks = append(stacks, load(t, c.before, c.after))
	}
	for i, before := range stacks {
		for j, after := range stacks {
			isSame := reflect.DeepEqual(effective("a", "b", before), effective("a", "b", after))
			assert.Equal(t, isSame, len(Judge("a", "b", before, after)) == 0, "stacks %d and %d", i, j)
		}
	}
}

func BenchmarkJudge(b *testing.B) {
	stack := func(label string) *config.Stack {
		pools := map[string]config.Pool{}
		for i := range config.MaxNodes {
			pools[fmt.Sprint("p", i)] = config.Pool{Role: config.Worker, Taints: []string{label + ":NoExecute"}}
		}
		return &config.Stack{Cluster: config.Cluster{Provider: config.ProviderSandbox, Pools: pools}}
	}
	before, after := stack("a"), stack("b")
	for b.Loop() {
		Judge("shop", "prod", before, after)
	}
}
