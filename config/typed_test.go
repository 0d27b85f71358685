package config_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

func TestTextThatYAMLWouldRespellIsRefused(t *testing.T) {
	var cases []problemCase
	for _, typed := range []string{
		"012345670123", "098765432109", "2.0", "1234e5", "0x1F", "1_000", "+1", "2026-01-01", "NULL", "!abc ",
		"123456789012345678901234567890",
	} {
		cases = append(cases, problemCase{"gitops: {variables: {A: " + typed + "}}", "gitops.variables.A", "quote it"})
	}
	const values = "ingress.traefik.chart.values."
	withValues := func(text string) string { return "ingress: {traefik: {chart: {values: " + text + "}}}" }
	assertProblems(t, append(cases, []problemCase{
		{
			`cluster: {provider: sandbox, pools: {a: {labels: {rack: 010}}}}`,
			"cluster.pools.a.labels.rack",
			`"010" would arrive as "8"; quote it`,
		},
		{`cluster: {provider: sandbox, pools: {a: {names: [007]}}}`, "cluster.pools.a.names[0]", "quote it"},
		{`cluster: {provider: sandbox, pools: {007: {count: 1}}}`, "cluster.pools.7", `the key "007"`},
		{`gitops: {variables: {A: 010}}`, "gitops.variables.A", "to leave a deployed stack as it is"},
		{withValues(`{env: [{value: 1.0}]}`), values + "env[0].value", "quote it"},
		{`ingress: {replicas: 010}`, "ingress.replicas", "in octal, as 8; remove the leading zero"},
		{`gitops: {variables: {<<: {A: 1.0}}}`, "gitops.variables.A", "quote it"},
		{`gitops: {chart: {values: {a: &code 0x1F}}, variables: {A: *code}}`, "gitops.variables.A", "quote it"},
		{withValues(`{image: {tag: 3.10}}`), values + "image.tag", `"3.10" would arrive as "3.1"`},
		{withValues(`{since: 2026-01-01}`), values + "since", "quote it"},
		{withValues(`{account: 012345670123}`), values + "account", "quote it"},
		{withValues(`{id: 1234567890123456789}`), values + "id", "more digits"},
		{withValues(`{codes: {010: a}}`), values + "codes.8", `the key "010"`},
	}...))
}

func TestASpellingThatChangesNothingPasses(t *testing.T) {
	for _, c := range []struct{ typed, clean string }{
		{`ingress: {replicas: 03, enabled: True, service: NULL}`, `ingress: {replicas: 3, enabled: true}`},
		{`tunnel: {resources: {requests: {cpu: 0.50}}}`, `tunnel: {resources: {requests: {cpu: 500m}}}`},
		{`gitops: {chart: {values: {limit: {value: 0.50}}}}`, `gitops: {chart: {values: {limit: {value: 0.5}}}}`},
		{`gitops: {variables: {A: True}}`, `gitops: {variables: {A: "true"}}`},
		{`gitops: {variables: {<<: {A: 1.0}, A: 10, B: !!str 010}}`, `gitops: {variables: {A: "10", B: "010"}}`},
		{
			`gitops: {chart: {values: {defaultMode: 0644, ratio: 1.0, on: True}}}`,
			`gitops: {chart: {values: {defaultMode: 420, ratio: 1, on: true}}}`,
		},
	} {
		got, err := parse(t, c.typed)
		require.NoError(t, err, c.typed)
		want, err := parse(t, c.clean)
		require.NoError(t, err, c.clean)
		assert.Equal(t, want, got, c.typed)
	}
}

func TestLoadRefusesWhatPulumiRespelt(t *testing.T) {
	const stackFile = `config: {"slipway:gitops": {variables: {A: 010}}}`
	_, err := load(t, stackFile, map[string]string{"slipway:gitops": `{"variables": {"A": 8}}`})
	assert.ErrorContains(t, err, `gitops.variables.A: "010" would arrive as "8"`)

	_, err = load(t, stackFile, map[string]string{"slipway:gitops": `{"variables": {"A": 9}}`})
	assert.NoError(t, err, "the value comes from another file")

	_, err = load(t, "config: {}\n---\nconfig: {}", map[string]string{})
	assert.ErrorContains(t, err, "second YAML document")
}

func TestTheProjectsValuesArriveAsTypedToo(t *testing.T) {
	const project = `{name: acme, runtime: go, config: {"slipway:gitops": {value: {variables: {A: 010}}}}}`
	file, err := readInProject(t, project, `config: {"slipway:cluster": {provider: sandbox}}`)
	require.NoError(t, err)
	_, err = file.Stack()
	assert.ErrorContains(t, err, `gitops.variables.A: "010" would arrive as "8"`)
}

func TestAnUnreadableFileIsToldItsCause(t *testing.T) {
	const start = "config:\n  slipway:cluster:\n"
	for text, cause := range map[string]string{
		start + "    provider: kind\n---\nconfig: {}\n":          "second YAML document on line 5",
		start + "\tprovider: kind\n":                             "line 3 is indented with a tab",
		start + "    provider: kind\n    # why\n\tname: a\n":     "line 5 is indented with a tab",
		start + "\u00a0\u00a0\u00a0\u00a0provider: kind\n":       "line 3 has a no-break space",
		start + "    provider:\u00a0kind\n":                      "line 3 has a no-break space",
		start + "    name: a\n    provider:\u00a0kind\n    a: b": "line 4 has a no-break space",
		start + "    provider\u200b: kind\n":                     "line 3 has an invisible character (U+200B)",
		start + "    name: *.example.com\n":                      "quote it",
		start + "    name: >=1.0.0\n":                            "quote it",
		start + "    name: {{ name }}\n":                         "quote it",
		"```yaml\n" + start + "```\n":                            "line 1 is the fence",
		start + "  cluster: {}\n":                                `sets both "cluster" and "slipway:cluster"`,
		start + "<<<<<<< HEAD\n    name: a\n=======\n":           "line 3 is a mark of a merge conflict",
		start + "    name: .inf\n":                               "quote it",
		start + "    name: caf\xe9\n":                            "save the file as UTF-8",
	} {
		_, err := config.ReadStackFile(writeFile(t, text))
		assert.ErrorContains(t, err, cause, text)
	}
	_, err := parseFile(t, "---\n"+start+"    provider:\tkind # a\u00a0comment\n---\n# nothing more\n")
	assert.NoError(t, err)
}

// checkArrival fails unless a variable that was typed in this way arrives as want, or is refused.
func checkArrival(t *testing.T, typed, want string) (arrived bool) {
	t.Helper()
	const start = "config:\n  slipway:cluster: {provider: sandbox}\n  slipway:gitops:\n    variables:\n      A: "
	file, err := config.ReadStackFile(writeFile(t, start+typed+"\n"))
	if err != nil {
		return false
	}
	stack, err := file.Stack()
	if err != nil {
		return false
	}
	require.Equal(t, want, stack.GitOps.Variables["A"], "typed as %s", typed)
	return true
}

// lowerIfSwitch returns a word as it arrives. A switch in capitals gets only a warning.
func lowerIfSwitch(word string) string {
	if slices.Contains([]string{"True", "TRUE", "False", "FALSE"}, word) {
		return strings.ToLower(word)
	}
	return word
}

func TestFlagsTakeSwitchesAndRates(t *testing.T) {
	const cluster = `cluster: {provider: cloud, pools: {c: {role: control-plane}}, podCIDR: 10.0.0.0/8, ` +
		`serviceCIDR: 172.20.0.0/16, kubeadm: {controllerManagerArgs: {%s}}}`
	for typed, want := range map[string]string{
		"profiling: False":         "false",
		"kube-api-qps: 50.0":       "50",
		"node-eviction-rate: 0.05": "0.05",
		"node-cidr-mask-size: 26":  "26",
	} {
		stack, err := parse(t, fmt.Sprintf(cluster, typed))
		require.NoError(t, err, typed)
		name, _, _ := strings.Cut(typed, ":")
		assert.Equal(t, want, stack.Cluster.Kubeadm.ControllerManagerArgs[name])
	}
	for typed, want := range map[string]string{
		"emulated-version: 1.40":       "quote it",
		"node-cidr-mask-size-ipv4: 26": "from 8 to 24",
	} {
		_, err := parse(t, fmt.Sprintf(cluster, typed))
		assert.ErrorContains(t, err, want)
	}
}

func TestAnyWordArrivesAsTypedOrPassesOnceQuoted(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	parts := strings.Fields("0 0 1 7 9 10 . e E x o b _ + - : 2026-01-01 T true False NULL inf yes")
	for range 500 {
		word := ""
		for range 1 + random.IntN(4) {
			word += parts[random.IntN(len(parts))]
		}
		checkArrival(t, word, lowerIfSwitch(word))
		require.True(t, checkArrival(t, fmt.Sprintf("%q", word), word), word)
	}
}

func FuzzTextArrivesAsTyped(f *testing.F) {
	for _, seed := range []string{"010", "1e3", "2026-01-01", " a\n\n b\n", "\ttrue", "1:30"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		quoted, err := json.Marshal(text)
		require.NoError(t, err)
		if !strings.ContainsAny(text, "\u0085") { // YAML folds this line break, and JSON does not escape it.
			checkArrival(t, string(quoted), text)
		}
		isWord := strings.Trim(text, "0123456789abcdefinotxzABCDEFINOTXZ.+-_:") == ""
		if isWord {
			checkArrival(t, text, lowerIfSwitch(text))
		}
	})
}

// Whatever a file holds, the answer is a stack or an error that is fit for a terminal.
func FuzzStackFile(f *testing.F) {
	f.Add("config:\n  slipway:cluster: {provider: sandbox, pools: {a: &a {count: 2, taints: [b]}, c: {<<: *a}}}\n")
	f.Add("config:\n  slipway:cluster: {provider: kind}\n  slipway:ingress:\n    resources: {requests: {cpu: 1e3}}\n" +
		"    tcp: [{port: 22, service: a/b:22}]\n    traefik: {chart: {values: {a: [010, {secure: x}]}}}\n")
	f.Add("config:\n  slipway:cluster: {provider: upcloud}\n  slipway:firewall: {apiAllow: 10.0.0.1-10.0.0.9}\n" +
		"  slipway:upcloud: {zone: fi-hel1, pools: {a: {role: control-plane, plan: P, disks: {b: {size: 1}}}}}\n")
	f.Add("environment: [a/b]\nconfig:\n  slipway:gitops: {url: git@a.io:b, variables: {A: 2026-01-01}}\n" +
		"  slipway:tunnel: {routes: [{hostname: a.io, path: ^/a, service: a/b:1}]}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := config.ReadStackFile(writeFile(t, text))
		if err != nil {
			return
		}
		stack, err := file.Stack()
		require.NotEqual(t, stack == nil, err == nil)
		if err != nil {
			require.NotContains(t, err.Error(), "\x1b")
			return
		}
		require.NoError(t, file.CheckValues())
	})
}
