package config_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

func TestHostsProblems(t *testing.T) {
	stack := func(cluster, hosts, nodes string) string {
		const format = "cluster: {provider: hosts, " +
			"hosts: {privateKey: {secure: x}, pools: {c: {role: control-plane, nodes: {%s}}}, %s}, %s}"
		return fmt.Sprintf(format, cmp.Or(nodes, "a: {address: 192.0.2.1}"), hosts, cluster)
	}
	kubeadm := func(settings string) string { return stack("kubeadm: {"+settings+"}", "", "") }
	const recipients = "recipients: age1yfpmk9tej6j96zr40usysumv6q90p5enkg8k5jl9f96rh5ry549qac7a03"
	const s3 = "s3: {endpoint: a, bucket: b, accessKey: c, secretKey: {secure: d}}"
	const node = "cluster.hosts.pools.c.nodes."
	assertProblems(t, []problemCase{
		{"cluster: {provider: kind, kubeadm: {maxUnavailable: 2}}", "cluster.kubeadm", `does not apply to provider "kind"`},
		{
			stack("", "", "a: {address: 192.0.2.1}, b: {address: 192.0.2.2}"),
			"cluster.hosts.endpoint",
			"is required with 2 control planes",
		},
		{
			stack("", "endpoint: api", "a: {address: 192.0.2.1}, b: {address: b, privateAddress: 192.0.2.1}"),
			node + "b",
			`the address of node "a"`,
		},
		{
			stack("", "endpoint: 192.0.2.1", "a: {address: 192.0.2.1}, b: {address: 192.0.2.2}"),
			"cluster.hosts.endpoint",
			`is node "a" itself`,
		},
		{
			kubeadm("apiServerArgs: {authorization-mode: RBAC}"),
			"cluster.kubeadm.apiServerArgs.authorization-mode",
			"keep Node and RBAC",
		},
		{stack("", "endpoint: 'api:0'", ""), "cluster.hosts.endpoint", "is not an endpoint"},
		{stack("", "", "a: {address: a.example.com}"), node + "a.privateAddress", "must be an IPv4 address"},
		{stack("", "", "a: {address: root@192.0.2.1}"), node + "a.address", "without user"},
		{stack("", "", "a: {address: 192.0.2.300}"), node + "a.address", "is not an IP address"},
		{stack("", "", "a: {address: 10.244.0.9}"), node + "a", "lies in cluster.podCIDR"},
		{stack("", "", `a: {address: 192.0.2.1, hostKey: "SHA256:abc"}`), node + "a.hostKey", "ssh-keyscan"},
		{stack(`version: "1.35.99"`, "", ""), "cluster.version", "dl.k8s.io/release/v1.35.99/bin/linux/amd64/kubelet"},
		{
			stack("", "", "") + "\ningress: {service: {type: LoadBalancer}}",
			"ingress.service.type",
			"never get an address on hosts",
		},
		{kubeadm("apiServerArgs: {--v: 2}"), "cluster.kubeadm.apiServerArgs.--v", `write "v"`},
		{kubeadm("apiServerArgs: {etcd-servers: x}"), "cluster.kubeadm.apiServerArgs.etcd-servers", "the cluster depends on"},
		{kubeadm(`kubeletArgs: {v: "2 --config=$x"}`), "cluster.kubeadm.kubeletArgs.v", "is not one word"},
		{"backup: {keep: 3, createBucket: true, " + recipients + "}", "backup", `does not apply to provider "sandbox"`},
		{stack("", "", "") + "\nbackup: {" + recipients + "}", "backup.s3", "or createBucket must be set"},
		{
			stack("", "", "") + "\nbackup: {recipients: AGE-SECRET-KEY-1ABC, " + s3 + "}",
			"backup.recipients[0]",
			"AGE-SECRET-KEY-***",
		},
		{
			kubeadm("auditLog: {enabled: true, policy: policy.yaml}"),
			"cluster.kubeadm.auditLog.policy",
			"is not an audit policy",
		},
		{
			kubeadm("downloads: {mirror: 'https://me:secret@example.com'}"),
			"cluster.kubeadm.downloads.mirror",
			"***@example.com",
		},
	})
}

func TestHostsAsPeopleTypeThem(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	for typed, want := range map[string]string{
		"":                             "192.0.2.1:6443",
		"API.example.com":              "api.example.com:6443",
		"https://api.example.com:443/": "api.example.com:443",
	} {
		host := config.Host{Address: " 192.0.2.1", HostKey: "192.0.2.1 " + key + "\r\n"}
		hosts, err := config.Resolve("hosts", config.Hosts{
			Endpoint:   typed,
			PrivateKey: config.Deferred,
			Pools:      map[string]config.HostPool{"c": {Role: "Control-Plane", Nodes: map[string]config.Host{"a": host}}},
		})
		require.NoError(t, err)
		private, public := hosts.Endpoints()
		assert.Equal(t, []string{want, want, key}, []string{private, public, hosts.Pools["c"].Nodes["a"].HostKey})
	}
}
