package test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/test/harness"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func assertGolden(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		harness.WriteFiles(t, "testdata", map[string]string{name: got})
	}
	want, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	assert.Equal(t, string(want), got, "if the change is meant, run this test with -update")
}

// production is a stack with backups and real addresses, so that it has no warnings.
var production = cloudStack{apps: "count: 3, plan: PREMIUM-4xCPU-8GB", rest: bucketBackups}.String()

func planEdit(t *testing.T, before, edit string, flags ...string) (string, error) {
	t.Helper()
	after := edited(t, before, edit)
	args := []string{"plan", "--base-config-file", stackFile(t, before), "--config-file", stackFile(t, after)}
	stdout, stderr, err := offline(t, append(args, flags...)...)
	if err != nil {
		err = fmt.Errorf("%w: %s", err, stderr)
	}
	return stdout, err
}

func TestGoldenReports(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(harness.Root, "README.md"))
	require.NoError(t, err)
	for name, c := range map[string]struct{ edit, trips string }{
		"harmless":         {"ingress: {replicas: 4}", ""},
		"resize":           {"upcloud: {pools: {apps: {plan: PREMIUM-4xCPU-16GB}}}", ""},
		"wider-allow-list": {"firewall: {apiAllow: [198.18.200.0/23], sshAllow: [0.0.0.0/0]}", "replace, exposure"},
		"removed-pool":     {"upcloud: {pools: {apps: null}}", "delete"},
		"zone":             {"upcloud: {zone: de-fra1}", "replace"},
	} {
		out, err := planEdit(t, production, c.edit, "--format", "markdown", "--fail-on", "Replace, delete,,exposure")
		assertGolden(t, "reports/"+name+".md", out)
		if c.trips == "" {
			require.NoError(t, err, name)
		} else {
			require.ErrorContains(t, err, "--fail-on names: "+c.trips+"\n", name)
		}
		if name == "resize" {
			out, err = planEdit(t, production, c.edit)
			require.NoError(t, err)
			assert.Contains(t, string(readme), "```text\n"+out+"```")
		}
	}
}

func TestAReorderedConfigPlansNothing(t *testing.T) {
	t.Parallel()
	tidy := `slipway:cluster: {provider: upcloud, version: "1.35", kubeadm: {extraSANs: [a.example.com, b.example.com]}}
slipway:upcloud:
  zone: fi-hel2
  access: public
  pools:
    control: {role: control-plane, count: 3, plan: PREMIUM-2xCPU-4GB}
    apps: {names: [a, b], plan: PREMIUM-4xCPU-8GB, taints: ["a=b:PreferNoSchedule", "c=d:PreferNoSchedule"]}
slipway:ingress:
  tcp: [{port: 22, service: "a/b:22", nodePort: 30022}, {port: 25, service: "a/b:25", nodePort: 30025}]
  proxyProtocolFrom: [10.1.0.0/16, 10.2.0.0/16]
slipway:firewall:
  apiAllow: [198.18.200.0/24, 198.18.100.1/32]
  sshAllow: [198.18.200.7, 198.18.200.9]
  ports: [{ports: 9, from: [anywhere]}, {ports: 7, from: [anywhere]}]`
	shuffled := `# the same, as someone else would type it
slipway:firewall:
  ports: [{ports: 7, from: [anywhere]}, {ports: 9, from: [anywhere]}]
  sshAllow: [198.18.200.9/32, 198.18.200.7]
  apiAllow:
    - 198.18.100.1
    - "198.18.200.0/24"
slipway:tunnel:
slipway:ingress:
  proxyProtocolFrom: [10.2.0.0/16, 10.1.0.0/16]
  tcp: [{port: 25, service: "a/b:25", nodePort: 30025}, {port: "22", service: "a/b:22", nodePort: 30022}]
slipway:upcloud:
  pools:
    apps:
      taints: ["c=d:PreferNoSchedule", "a=b:PreferNoSchedule"]
      plan: PREMIUM-4xCPU-8GB
      role: Worker
      names: [b, a]
    control: {plan: PREMIUM-2xCPU-4GB, count: "3", role: control-plane}
  access: PUBLIC
  zone: fi-hel2
slipway:cluster: {kubeadm: {extraSANs: [b.example.com, a.example.com]}, version: v1.35, provider: UpCloud}`
	shuffled = strings.ReplaceAll(shuffled, "\n", "\r\n")
	out, stderr, err := offline(t, "plan",
		"--base-config-file", stackFile(t, tidy),
		"--config-file", stackFile(t, shuffled),
		"--fail-on", strings.Join(report.Conditions(), ","))
	require.NoError(t, err, "%s\n%s", stderr, out)
	assert.Contains(t, out, "No resource changes.")
}

func TestExposure(t *testing.T) {
	t.Parallel()
	public := edited(t, production, `upcloud: {access: public}
firewall: {denyOutbound: true, ports: [{ports: 9000-9100, from: [198.18.1.0/24], role: worker}]}`)
	const kind = "slipway:cluster: {provider: kind}"
	for _, c := range []struct{ base, edit, want string }{
		{production, "firewall: {apiAllow: [198.18.200.0/25]}", ""},
		{production, "firewall: {apiAllow: [198.18.200.0/25, 198.18.200.128/25], sshAllow: [198.18.200.7]}", ""},
		{production, "firewall: {apiAllow: [198.18.201.0/25]}", "The Kubernetes API opens to 198.18.201.0/25."},
		{production, "firewall: {apiAllow: [0.0.0.0/0]}", "The Kubernetes API opens to everyone."},
		{production, "upcloud: {loadBalancer: {frontends: {db: {port: 5432, public: false, internal: true}}}}", ""},
		{
			base: production,
			edit: "upcloud: {loadBalancer: {frontends: {db: {port: 5432}}}}",
			want: "The load balancer's port 5432 opens to everyone.",
		},
		{production, "upcloud: {sshKeys: [" + operatorKey + "]}", "More SSH keys get access"},
		{production, "tunnel: {token: {secure: x}}", "New ways lead in"},
		{public, "upcloud: {pools: {apps: {count: 9}}, generations: {apps-1: 2}}", ""},
		{public, "firewall: {ports: [{ports: 9050, from: [198.18.1.5], role: worker}]}", ""},
		{
			base: public,
			edit: "firewall: {ports: [{ports: 9000-9101, from: [198.18.1.0/24], role: worker}]}",
			want: "tcp to ports 9000-9101 in from 198.18.1.0/24",
		},
		{public, "firewall: {ports: [{ports: 9000-9100, from: [198.18.1.0/24]}]}", "198.18.1.0/24: firewall-control-1"},
		{public, "firewall: {denyOutbound: false}", "all traffic out to everyone"},
		{kind, "cluster: {kind: {portMappings: [{containerPort: 30022, hostPort: 2222}]}}", ""},
		{
			base: kind,
			edit: "cluster: {kind: {portMappings: [{containerPort: 30022, hostPort: 2222, listenAddress: 0.0.0.0}]}}",
			want: "TCP port 2222 opens to everyone",
		},
	} {
		out, err := planEdit(t, c.base, c.edit, "--format", "json")
		require.NoError(t, err, c.edit)
		got := messages(decodeReport(t, out), risk.Exposure)
		if c.want == "" {
			assert.Empty(t, got, c.edit)
		} else {
			assert.Contains(t, got, c.want, c.edit)
		}
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	t.Parallel()
	base := edited(t, production, "cluster: {podCIDR: 10.128.0.0/12}\nupcloud: {pools: {apps: {count: 300}}}")
	for _, limit := range []int{report.MaxBytes, report.MinBytes} {
		const edit = "upcloud: {zone: de-fra1, pools: {apps: {diskSize: 20}}}"
		out, err := planEdit(t, base, edit, "--format", "markdown", "--max-bytes", fmt.Sprint(limit))
		require.NoError(t, err)
		assert.LessOrEqual(t, len(out), limit)
		assert.Contains(t, out, "more lines do not fit")
		assert.Contains(t, out, "up will refuse this")
		assert.Zero(t, strings.Count(out, "\n```")%2, "each code block ends")
	}
}

func TestASecretsChangeShowsWithoutIt(t *testing.T) {
	t.Parallel()
	for _, format := range report.Formats {
		const edit = "upcloud: {clusterCredentials: {password: {secure: planted-ciphertext}}}"
		out, err := planEdit(t, production, edit, "--format", format)
		require.NoError(t, err)
		assert.NotRegexp(t, `planted|\[secret\][0-9a-f]`, out)
		assert.Regexp(t, `update Secret|"action": "update"`, out)
	}
}

func TestWhatAnEditTrips(t *testing.T) {
	t.Parallel()
	const resize = "upcloud: {pools: {apps: {plan: PREMIUM-4xCPU-16GB}}}"
	for _, c := range []struct {
		base, edit string
		want       []risk.Kind
	}{
		{base: `gitops: {url: "https://github.com/a/b.git"}`, edit: `gitops: {url: "git@github.com:a/b.git"}`},
		{edit: "upcloud: {pools: {apps: {labels: {team: a}}}}"},
		{base: "upcloud: {sshKeys: [" + operatorKey + "]}", edit: "upcloud: {sshKeys: [" + operatorKey + " comment]}"},
		{edit: resize, want: []risk.Kind{risk.Drain}},
		{base: "cluster: {kubeadm: {maxUnavailable: 3}}", edit: resize, want: []risk.Kind{risk.Outage, risk.Drain}},
		{base: "upcloud: {access: public}", edit: "upcloud: {ipv6: true}", want: []risk.Kind{risk.Exposure, risk.Drain}},
		{edit: "ingress: {traefik: {chart: {values: {a: b}}}}", want: []risk.Kind{"not-judged"}},
	} {
		base := production
		if c.base != "" {
			base = edited(t, production, c.base)
		}
		out, err := planEdit(t, base, c.edit, "--format", "json")
		require.NoError(t, err, c.edit)
		result := decodeReport(t, out)
		require.NotEmpty(t, result.Changes, c.edit)
		var got []risk.Kind
		for _, found := range result.Risks {
			got = append(got, found.Kind)
		}
		for range result.NotJudged {
			got = append(got, "not-judged")
		}
		assert.Equal(t, c.want, got, "%s: %v %v", c.edit, result.Risks, result.NotJudged)
	}
}

func TestRisksInPlainWords(t *testing.T) {
	t.Parallel()
	base := edited(t, production, `gitops: {url: "https://example.com/fleet"}
tunnel: {token: {secure: x}}
upcloud: {pools: {more: {plan: PREMIUM-2xCPU-4GB}}}`)
	base = edited(t, base,
		"upcloud: {gateways: {g: {features: [vpn], connections: {c: {remoteRoutes: {r: 10.60.0.0/16}}}}}}")
	for _, c := range []struct{ edit, want string }{
		{
			edit: "firewall: {apiAllow: [198.18.200.0/25]}",
			want: "[outage] The Kubernetes API closes to 198.18.200.128/25.",
		},
		{
			edit: "firewall: {sshAllow: [198.18.200.8]}",
			want: "[outage] SSH closes to 198.18.200.7/32.",
		},
		{
			edit: "firewall: {sshAllow: [192.0.2.1]}",
			want: "[refusal] up will refuse this: firewall.sshAllow: 192.0.2.1/32 is an example",
		},
		{
			edit: `upcloud: {pools: {apps: {taints: ["a=b:NoExecute"]}}}`,
			want: "[outage] A NoExecute taint evicts",
		},
		{
			edit: "upcloud: {pools: {control: {count: 1}}}",
			want: "[quorum] The control planes go from 3 to 1, so the cluster survives the loss of 0 instead of 1.",
		},
		{
			edit: "upcloud: {pools: {apps: {plan: PREMIUM-8xCPU-32GB}}}",
			want: "Estimated cost: unknown, as unpriced items change.",
		},
		{
			edit: "upcloud: {protect: false}",
			want: "[protection] Deletion protection is turned off",
		},
		{
			edit: "upcloud: {gateways: {g: {connections: {c: {remoteRoutes: {r: 10.60.0.0/15}}}}}}",
			want: "[exposure] The VPN machines-g.c opens to 10.61.0.0/16.",
		},
		{
			edit: "gitops: {path: ./other}",
			want: "[data] Flux follows another place",
		},
		{
			edit: "tunnel: {namespace: other}",
			want: "everything in the old ones is deleted: cloudflared.",
		},
		{
			edit: "backup: null",
			want: "[protection] Backups are turned off.",
		},
	} {
		out, err := planEdit(t, base, c.edit)
		require.NoError(t, err, c.edit)
		assert.Contains(t, out, c.want)
	}
}
