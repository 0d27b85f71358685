package test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan/risk"
)

// These edits change little or nothing that the rules about resources read, so the declarations of the keys must reach
// the report. Package keys tests many more without running the program.
func TestAPlanSaysWhatAnEditOfAKeyRisks(t *testing.T) {
	t.Parallel()
	const (
		oneKey   = "age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"
		otherKey = "age1ql3z7hjy54pw3hyww5ayyfg7zqgvc7w3j2elw8zmrj2kg5sfn9aqmcac8p"
		sshKey   = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"

		backups = "backup: {createBucket: true, recipients: [" + oneKey + "]}"
		public  = "upcloud: {access: public}"
		flux    = "gitops: {url: 'https://github.com/team/fleet.git', variables: {NAMESPACE: shop}}"
		metalLB = "cluster: {metallb: {addresses: [192.0.2.96/28]}}"
		hosts   = `{"slipway:cluster": {provider: hosts, hosts: {privateKey: {secure: a}, pools: {
			all: {role: control-plane, nodes: {one: {address: 192.0.2.11}}}}}}}`
	)
	servers := cloudStack{apps: "count: 3, plan: PREMIUM-4xCPU-8GB"}.String()
	managed := cloudStack{provider: "uks", apps: "count: 3, plan: PREMIUM-4xCPU-8GB"}.String()
	for _, c := range []struct{ stack, before, edit, want string }{
		{servers, "certManager: {acme: {email: a@example.com}}", "certManager: null", "outage"},
		{servers, backups, "backup: {keep: 1}", "data"},
		{servers, backups, "backup: {recipients: [" + otherKey + "]}", "exposure protection"},
		{servers, "", "cluster: {kubeadm: {apiServerArgs: {authorization-mode: 'Node,RBAC,AlwaysAllow'}}}", "exposure"},
		{servers, "", "cluster: {kubeadm: {apiServerArgs: {etcd-prefix: /other}}}", "data"},
		{servers, "", "cluster: {kubeadm: {extraSANs: [k8s.example], downloads: {mirror: 'https://example.com'}}}", ""},
		{servers, "cluster: {kubeadm: {oidc: {issuerURL: 'https://id.example.com', clientID: a}}}",
			"cluster: {kubeadm: {oidc: {issuerURL: 'https://id.example.net'}}}", "exposure outage"},
		{servers, "cluster: {kubeadm: {maxUnavailable: 3}}", "upcloud: {pools: {apps: {plan: PREMIUM-4xCPU-16GB}}}",
			"drain outage"},
		{servers, "upcloud: {pools: {db: {plan: PREMIUM-4xCPU-8GB, taints: ['a=b:NoExecute']}}}",
			"upcloud: {pools: {db: {taints: ['z=b:NoExecute']}}}", "outage"},
		{servers, public, "firewall: {denyOutbound: true}", "outage"},
		{servers, public, "upcloud: {ipv6: true}", "drain exposure"},
		{servers, "upcloud: {loadBalancer: {frontends: {a: {port: 81}}}}",
			"upcloud: {loadBalancer: {frontends: {a: {public: false, internal: true}}}}", "outage"},
		{servers, "", "cluster: {gatewayAPI: {enabled: false}}", "outage"},
		{servers, "", "ingress: {className: web}", "outage"},
		{servers, "", "ingress: {proxyProtocolFrom: [10.9.0.0/16]}", "outage"},
		{servers, "ingress: {controller: nginx}", "ingress: {controller: traefik}", "outage"},
		{servers, "ingress: {tcp: [{port: 2222, service: 'a/b:22', nodePort: 30222}]}",
			"ingress: {tcp: [{port: 2222, service: 'default/kubernetes:443', nodePort: 30222}]}", "exposure outage"},
		{servers, "tunnel: {credentials: {secure: a}, routes: [{hostname: a.example.com}]}",
			"tunnel: {routes: [{hostname: a.example.com}, {hostname: db.example.com, service: 'tcp://db.data:5432'}]}",
			"exposure"},
		{servers, flux, "gitops: {url: 'git@github.com:team/fleet.git'}", ""},
		{servers, flux, "gitops: {variables: null}", "data outage"},
		{servers, "gitops: {url: 'https://example.com/fleet', prune: false}", "gitops: {prune: true}", "data"},
		{hosts, "", metalLB, "exposure"},
		{hosts, metalLB, "cluster: {metallb: {addresses: [192.0.2.192/28]}}", "outage"},
		{hosts, "", "cluster: {cilium: {chart: {values: {kubeProxyReplacement: false}}}}", "outage"},
		{managed, "", "upcloud: {pools: {apps: {count: 0}}}", "drain outage"},
		{managed, "", "cluster: {version: '1.34'}", "drain refusal"},
		{managed, "", "ingress: {service: {type: ClusterIP}}", "outage"},
		{managed, "upcloud: {sshKeys: [" + sshKey + "]}", "upcloud: {sshKeys: null}", "refusal"},
	} {
		t.Run(c.edit, func(t *testing.T) {
			before := c.stack
			if c.before != "" {
				before = edited(t, before, c.before)
			}
			out, err := planEdit(t, before, c.edit, "--format", "json")
			require.NoError(t, err)
			var planned struct {
				Risks     []risk.Risk
				NotJudged []json.RawMessage
			}
			require.NoError(t, json.Unmarshal([]byte(out), &planned))

			var kinds []string
			for _, found := range planned.Risks {
				kinds = append(kinds, string(found.Kind))
			}
			slices.Sort(kinds)
			assert.Equal(t, c.want, strings.Join(slices.Compact(kinds), " "), "%+v", planned.Risks)
			assert.Empty(t, planned.NotJudged)
		})
	}
}
