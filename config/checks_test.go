package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

// onFiveHosts is the cluster section of five hosts, with more of its keys and of those under hosts.
func onFiveHosts(cluster, hosts string) string {
	const pools = "pools: {c: {role: control-plane, nodes: {c: {address: 192.0.2.11}}}, w: {nodes: {" +
		"a: {address: 192.0.2.21}, b: {address: 192.0.2.22}, d: {address: 192.0.2.23}, e: {address: 192.0.2.24}}}}"
	const section = "cluster: {provider: hosts, hosts: {privateKey: {secure: v1:x}, %s, %s}, %s}"
	return fmt.Sprintf(section, pools, hosts, cluster)
}

func withNodeMask(podCIDR, mask string) string {
	return "podCIDR: " + podCIDR + ", kubeadm: {controllerManagerArgs: {node-cidr-mask-size: " + mask + "}}"
}

func withAuditPolicy(policy string) string {
	return onFiveHosts(`kubeadm: {auditLog: {enabled: true, policy: "{kind: Policy, `+policy+`}"}}`, "")
}

func atUpCloud(upCloud string) string {
	return "cluster: {provider: upcloud}\nfirewall: {apiAllow: 198.18.0.1, sshAllow: 198.18.0.1}\n" +
		"upcloud: {zone: fi-hel2, pools: {c: {role: control-plane, plan: P}}, " + upCloud + "}"
}

func TestWhatCannotWorkIsRefused(t *testing.T) {
	const (
		mask      = "cluster.kubeadm.controllerManagerArgs.node-cidr-mask-size"
		policy    = "cluster.kubeadm.auditLog.policy"
		recipient = "backup.recipients[0]"
		taint     = "taints: ['node-role.kubernetes.io/control-plane=true:NoSchedule']"
	)
	backupTo := func(key string) string {
		return atUpCloud("") + "\nbackup: {createBucket: true, recipients: " + key + "}"
	}
	letters := strings.Repeat("q", 58)
	assertProblems(t, []problemCase{
		{onFiveHosts(withNodeMask("10.200.0.0/20", "22"), ""), "cluster.podCIDR", "room for 4 nodes, not 5"},
		{onFiveHosts(withNodeMask("10.200.0.0/20", "16"), ""), mask, "from 20 to 32"},
		{onFiveHosts("podCIDR: 127.1.0.0/16", ""), "cluster.podCIDR", "loopback"},
		{onFiveHosts("serviceCIDR: 224.1.0.0/16", ""), "cluster.serviceCIDR", "multicast"},
		{atUpCloud("networkCIDR: 127.0.0.0/24"), "upcloud.networkCIDR", "loopback"},
		{
			onFiveHosts("metallb: {addresses: [192.0.2.132-192.0.2.160, 192.0.2.200, 192.0.2.128/28]}", ""),
			"cluster.metallb.addresses[0]", "overlaps 192.0.2.128-192.0.2.143",
		},
		{onFiveHosts("", "user: root@192.0.2.11"), "cluster.hosts.user", "holds the host's address"},
		{onFiveHosts("", "user: -oProxy"), "cluster.hosts.user", "not a user name"},
		{atUpCloud("user: first.last"), "upcloud.user", "not a user name"},
		{withAuditPolicy("rules: [{level: Everything}]"), policy, `rules[0] has the level "Everything"`},
		{withAuditPolicy("rules: [{level: None, omitStages: [Early]}]"), policy, `omits the stage "Early"`},
		{withAuditPolicy("rules: [{level: None, nonResourceURLs: [healthz]}]"), policy, "start it with /"},
		{withAuditPolicy("rules: [{level: None}]"), policy, "apiVersion: audit.k8s.io/v1"},
		{
			"cluster: {provider: kind, pools: {w: , c: {role: control-plane, " + taint + "}}}",
			"cluster.pools.c.taints[0]", "repeats the taint",
		},
		{`gitops: {url: "https://a.io/r?ref=main"}`, "gitops.url", "has a query"},
		{`gitops: {url: "https://a.io/r#main"}`, "gitops.url", "after #"},
		{`gitops: {url: "https://a.io/r", secrets: {sops: {files: {a: b}}}}`, "gitops.secrets.sops", "makes itself"},
		{backupTo("age1pq1" + letters), recipient, "without -pq"},
		{backupTo("age1yubikey1" + letters), recipient, "needs an age plugin"},
		{backupTo("ssh-ed25519 AAAA"), recipient, "is an SSH key"},
		{backupTo("age1" + letters), recipient, "a character is missing or wrong"},
		{
			"cluster: {provider: kind, kind: {portMappings: [{hostPort: 8443, containerPort: 1, listenAddress: 0.0.0.0}]}}",
			"cluster.kind.portMappings[0].hostPort", "already taken",
		},
	})
}

func TestWhatWorksIsAccepted(t *testing.T) {
	for _, sections := range []string{
		onFiveHosts(withNodeMask("10.200.0.0/22", "26"), ""),
		onFiveHosts(withNodeMask("10.200.0.0/20", "22")+", cni: none", ""),
		onFiveHosts("", "user: first.last, bastion: {address: b.example.com, user: First@example.com}"),
		onFiveHosts("", `user: 'CORP\me'`),
		onFiveHosts("metallb: {addresses: [192.0.2.128/28, 192.0.2.144-192.0.2.160]}", ""),
		withAuditPolicy("apiVersion: audit.k8s.io/v1, omitStages: [Panic], rules: [{level: None, nonResourceURLs: [/a*]}]"),
		"gitops: {kustomizationPath: f, secrets: {flux-system: {files: {a: b}}}}",
		"cluster: {provider: kind, kind: {portMappings: [{hostPort: 8443, containerPort: 1, listenAddress: 127.0.0.2}]}}",
	} {
		_, err := parse(t, sections)
		assert.NoError(t, err, sections)
	}
}

func TestAPlaceholderForASecretIsNotDeployable(t *testing.T) {
	stack, err := parse(t, "tunnel: {token: {secure: set-me}}\n"+
		"ingress: {traefik: {chart: {values: {env: [{value: {secure: ...}}]}}}}\n"+
		"gitops: {url: 'https://a.io/r', token: {secure: 'v1:a:b'}, "+
		"sops: {ageKey: {secure: AAABAFyaWdodCBsZW5ndGggb2YgaXQ=}}}")
	require.NoError(t, err)

	var problems config.Problems
	require.ErrorAs(t, stack.Deployable(), &problems)
	require.Len(t, problems, 2)
	assert.Equal(t, "ingress.traefik.chart.values.env[0].value", problems[0].Path)
	assert.Contains(t, problems[1].Message, "--secret --path 'slipway:tunnel.token'")
}

// Ten times the entries should take about ten times as long.
func BenchmarkLongLists(b *testing.B) {
	lists := []struct{ name, sections, entry string }{
		{"tcp", atUpCloud("") + "\ningress: {tcp: [LIST]}", "{port: 1%04[1]d, service: 'a/b:1', nodePort: 3%04[1]d}"},
		{"portMappings", "cluster: {provider: kind, kind: {portMappings: [LIST]}}", "{hostPort: 1%04d, containerPort: 1}"},
		{"metallb", onFiveHosts("metallb: {addresses: [LIST]}", ""), "'fd00::%d'"},
	}
	for _, list := range lists {
		for _, size := range []int{200, 2000} {
			b.Run(fmt.Sprint(list.name, "/", size), func(b *testing.B) {
				var entries []string
				for i := range size {
					entries = append(entries, fmt.Sprintf(list.entry, 500+i))
				}
				sections := strings.Replace(list.sections, "LIST", strings.Join(entries, ", "), 1)
				for b.Loop() {
					_, err := parse(b, sections)
					require.NoError(b, err)
				}
			})
		}
	}
}
