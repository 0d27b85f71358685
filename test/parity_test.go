package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/test/harness"
)

// edited lays an edit, such as "ingress: {replicas: 2}", over a config. A null takes a key away.
func edited(t testing.TB, config, edit string) string {
	t.Helper()
	before, err := yaml.YAMLToJSON([]byte(config))
	require.NoError(t, err)
	patch, err := yaml.YAMLToJSON([]byte("slipway:" + strings.ReplaceAll(edit, "\n", "\nslipway:")))
	require.NoError(t, err, edit)
	after, err := jsonpatch.MergePatch(before, patch)
	require.NoError(t, err)
	return string(after)
}

func decodeReport(t *testing.T, text string) report.Report {
	t.Helper()
	var r report.Report
	require.NoError(t, json.Unmarshal([]byte(text), &r), text)
	return r
}

func actions(changes []change.Change) []string {
	var all []string
	for _, c := range changes {
		all = append(all, string(c.Action)+" "+c.URN)
	}
	return all
}

// assertParity checks that `plan` and `preview` agree on each edit of a deployed stack. An edit maps to a part of the
// refusal that it must get, or to "" if it must be accepted.
func assertParity(t *testing.T, p *harness.Project, deployed string, edits map[string]string) {
	t.Helper()
	base := p.StackFile(deployed)
	defer p.Configure(deployed)
	for edit, refusal := range edits {
		t.Run(edit[:min(len(edit), 60)], func(t *testing.T) {
			p.Configure(edited(t, deployed, edit))
			out, err := p.Stdout("plan", "--format", "json", "--base-config-file", base)
			require.NoError(t, err)
			planned := decodeReport(t, out)
			out, err = p.Stdout("preview", "--format", "json", "--refresh=false")
			require.Equal(t, refusal != "", err != nil, "%v", err)
			previewed := decodeReport(t, out)
			if refusal != "" {
				for _, r := range []report.Report{planned, previewed} {
					assert.Contains(t, messages(r, risk.Refusal), refusal)
				}
				return
			}
			assert.NotZero(t, len(planned.Changes)+len(planned.Risks), "the edit does nothing")
			assert.Equal(t, actions(previewed.Changes), actions(planned.Changes))
			assert.Equal(t, previewed.Risks, planned.Risks)
			assert.Equal(t, previewed.Edits, planned.Edits)
			assert.Equal(t, previewed.NotJudged, planned.NotJudged)
			assert.Equal(t, previewed.Cost, planned.Cost)
		})
	}
}

// messages returns a report's messages of one kind, each on a line.
func messages(r report.Report, kind risk.Kind) string {
	text := ""
	for _, found := range r.Risks {
		if found.Kind == kind {
			text += found.Message + "\n"
		}
	}
	return text
}

func TestThePlanAgreesWithTheEngineOnTheSandbox(t *testing.T) {
	t.Parallel()
	deployed := platform{charts: harness.StandInCharts(t)}.String()
	p := harness.NewProject(t, "sandbox", deployed)
	p.Run("up")
	assertParity(t, p, deployed, map[string]string{
		"cluster: {pools: {apps: {count: 4}}}":                           "",
		"cluster: {pools: {control: {count: 1}}}":                        "",
		"cluster: {podCIDR: 10.32.0.0/16}":                               "",
		"cluster: {cilium: {chart: {values: {debug: {enabled: true}}}}}": "",
		"cluster: {metricsServer: {enabled: false}}":                     "",
		"cluster: {dnsHosts: {a.example.com: 192.0.2.1}}":                "",
		"ingress: {replicas: 5}":                                         "",
		"ingress: {controller: nginx}":                                   "",
		"ingress: {namespace: edge}":                                     "",
		"ingress: {domain: example.org}":                                 "",
		`ingress: {tcp: [{port: 22, service: "a/b:22"}]}`:                "",
		"certManager: {enabled: false}":                                  "",
		"certManager: {acme: {email: other@example.com}}":                "",
		"tunnel: {replicas: 2}":                                          "",
		"tunnel: {networkPolicy: {enabled: false}}":                      "",
		"tunnel: {token: " + harness.Secret(tunnelToken("other")) + "}":  "",
		"tunnel: null":                           "",
		"gitops: {branch: next}":                 "",
		"gitops: {variables: {REGION: north}}":   "",
		"gitops: null":                           "",
		"charts: {mirror: registry.example.com}": "",
	})

	t.Run("drift", func(t *testing.T) {
		p.Run("preview", "--fail-on", "drift,change")
		client := p.Client()
		_, err := client.AppsV1().Deployments("cloudflared").Patch(t.Context(), "cloudflared", types.MergePatchType,
			[]byte(`{"spec":{"replicas":1}}`), metav1.PatchOptions{})
		require.NoError(t, err)
		budgets := client.PolicyV1().PodDisruptionBudgets("cloudflared")
		require.NoError(t, budgets.Delete(t.Context(), "cloudflared", metav1.DeleteOptions{}))
		out, err := p.Stdout("preview", "--format", "markdown", "--fail-on", "drift")
		require.ErrorContains(t, err, "what --fail-on names: drift")
		assert.Regexp(t, `(?s)^## Preview.*### Drift.*update Deployment tunnel-cloudflared.*`+
			`delete PodDisruptionBudget.*<details>.*spec.replicas`, out)
		assert.Contains(t, p.Fail("up", "--refresh", "--expect-no-changes"), "no changes were expected")
		p.Run("preview", "--fail-on", "drift,change")
	})
	t.Run("without a history, no key explains a change", func(t *testing.T) {
		p.Configure(edited(t, deployed, "tunnel: {replicas: 2}"))
		defer p.Configure(deployed)
		assert.Contains(t, p.Run("preview", "--refresh=false", "--fail-on", "not-judged"), "No risk found.")
		require.NoError(t, os.RemoveAll(filepath.Join(p.Dir, ".pulumi", "history")))
		assert.Regexp(t, `(?s)It is not known which keys were edited.*No edit of a slipway: key explains.*tunnel-cloudflared`,
			p.Fail("preview", "--refresh=false", "--fail-on", "not-judged"))
	})
	p.AssertNoLeak(plantedCloudflare, plantedExtra, tunnelToken("other"), "PRIVATE KEY")
}

func TestThePlanAgreesWithTheEngineAtUpCloud(t *testing.T) {
	t.Parallel()
	p, _, _ := newProductionProject(t)
	charts := harness.StandInCharts(t)
	deployed := cloudStack{
		cluster: "gatewayAPI: " + charts.GatewayAPI,
		apps:    "count: 3, plan: PREMIUM-4xCPU-8GB",
		rest:    charts.Config() + bucketBackups,
	}.String()
	p.Configure(deployed)
	p.Run("up", "--yes")
	assertParity(t, p.Project, deployed, map[string]string{
		"upcloud: {pools: {apps: {plan: PREMIUM-4xCPU-16GB}}}":                         "",
		"upcloud: {pools: {apps: {count: 4}}}":                                         "",
		"upcloud: {pools: {apps: {diskSize: 200, labels: {a: b}}}}":                    "",
		"upcloud: {pools: {apps: null}}":                                               "",
		"upcloud: {pools: {control: {count: 1}}}":                                      "",
		"upcloud: {pools: {db: {cpu: 2, memory: 4096, disks: {d: {size: 9}}}}}":        "",
		"upcloud: {generations: {control-1: 2}}":                                       "",
		"upcloud: {generations: {bastion: 2}}":                                         "",
		"upcloud: {template: Debian, sshKeys: [" + operatorKey + "]}":                  "",
		"upcloud: {protect: false}":                                                    "",
		"upcloud: {loadBalancer: {frontends: {mail: {port: 587, targetPort: 30587}}}}": "",
		"upcloud: {loadBalancer: {proxyProtocol: false}}":                              "",
		"upcloud: {peerings: {other: " + peerNetwork + "}}":                            "",
		"firewall: {apiAllow: [198.18.0.0/16]}":                                        "",
		"firewall: {sshAllow: [198.18.200.7, 198.18.9.0/24]}":                          "",
		`cluster: {version: "1.36"}`:                                                   "",
		"cluster: {kubeadm: {apiServerArgs: {v: \"4\"}}}":                              "",
		"cluster: {kubeadm: {osUpdates: june}}":                                        "",
		"backup: {keep: 7}":                                                            "",
		"backup: null":                                                                 "",

		"upcloud: {zone: de-fra1}":                             `upcloud.zone: cannot change from "fi-hel2" to "de-fra1"`,
		"upcloud: {pools: {apps: {diskSize: 20}}}":             "cannot shrink from 50 to 20",
		"upcloud: {generations: {control-1: 2, control-2: 2}}": "",
		`cluster: {version: "1.34"}`:                           "is a downgrade",
		"cluster: {podCIDR: 10.32.0.0/16}":                     "cluster.podCIDR: cannot change",
	})
	p.AssertNoLeak(plantedPassword, "PRIVATE KEY", "client-key-data")
}
