package rules_test

import (
	"net/netip"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
)

func TestNodesGetRepliesFromTheServersThatTheStackNames(t *testing.T) {
	const server, stranger = "198.18.0.1", "198.18.0.2"
	git := func(url string) config.Stack { return config.Stack{GitOps: config.GitOps{URL: url}} }
	backup := config.Stack{Backup: config.Backup{S3: &config.S3{Endpoint: "https://s3.example.com:9000"}}}
	dns01 := config.Stack{CertManager: config.CertManager{ACME: &config.ACME{CloudflareToken: config.Deferred}}}
	pinned := git("git@git.example.com:a/b")
	pinned.Cluster.DNSHosts = map[string]netip.Addr{"git.example.com": netip.MustParseAddr(server)}
	narrowed := []config.Destination{{Ports: "22", Protocol: "tcp", To: []string{server}}}

	tunnel := func(allowTo string) config.Stack {
		return config.Stack{Tunnel: config.Tunnel{
			Routes:        []config.Route{{Hostname: "a.example.com", Service: "ssh://forge.example.com:22"}},
			NetworkPolicy: config.TunnelNetworkPolicy{AllowTo: []netip.Prefix{netip.MustParsePrefix(allowTo)}},
		}}
	}

	type reply struct {
		role     config.Role
		protocol string
		from     string
		port     int
	}
	fromServer, fromStranger := reply{config.Worker, "tcp", server, 22}, reply{config.Worker, "tcp", stranger, 22}
	for name, c := range map[string]struct {
		stack             config.Stack
		outboundAllow     []config.Destination
		accepted, dropped []reply
	}{
		"Git by name": {
			stack:    git("git@github.com:a/b"),
			accepted: []reply{fromServer, fromStranger},
			dropped:  []reply{{"", "tcp", server, 22}, {config.Worker, "udp", server, 22}},
		},
		"Git by address":        {git("ssh://" + server + "/a"), nil, []reply{fromServer}, []reply{fromStranger}},
		"Git by a host entry":   {pinned, nil, []reply{fromServer}, []reply{fromStranger}},
		"Git that is narrowed":  {git("git@github.com:a/b"), narrowed, []reply{fromServer}, []reply{fromStranger}},
		"Git over HTTPS":        {stack: git("https://github.com/a/b"), dropped: []reply{fromServer}},
		"Git in the cluster":    {stack: git("ssh://forge.tools.svc/a"), dropped: []reply{fromServer}},
		"a bootstrapped folder": {config.Stack{GitOps: config.GitOps{KustomizationPath: "f"}}, nil, []reply{fromServer}, nil},
		"Git by a private name": {stack: git("ssh://git.internal/a"), dropped: []reply{fromServer}},
		"a public origin":       {stack: tunnel("198.18.0.0/24"), accepted: []reply{fromServer}},
		"a private origin":      {stack: tunnel("192.168.0.0/24"), dropped: []reply{fromServer}},
		"a registry": {
			stack:    config.Stack{Charts: config.Charts{Mirror: "registry.example.com:5000/mirror"}},
			accepted: []reply{{config.Worker, "tcp", server, 5000}},
		},
		"the backups' store": {
			stack:    backup,
			accepted: []reply{{config.ControlPlane, "tcp", server, 9000}},
			dropped:  []reply{{config.Worker, "tcp", server, 9000}},
		},
		"DNS-01": {stack: dns01, accepted: []reply{{config.ControlPlane, "udp", server, 53}}},
	} {
		t.Run(name, func(t *testing.T) {
			policy := rules.Policy{Firewall: config.Firewall{OutboundAllow: c.outboundAllow}}
			policy.Needs = policy.Unmet(rules.Needs(c.stack))
			accepts := func(r reply, localPort int) bool {
				list, err := policy.Server(config.Node{Role: r.role})
				require.NoError(t, err)
				rule, _ := rules.Decide(list, rules.Packet{
					Inbound:    true,
					Protocol:   r.protocol,
					Remote:     netip.MustParseAddr(r.from),
					RemotePort: r.port,
					LocalPort:  localPort,
				})
				return rule.Accept
			}
			for _, r := range c.accepted {
				assert.True(t, accepts(r, 40000), r)
				assert.False(t, accepts(r, 32767), "%v reaches a node port", r)
			}
			for _, r := range c.dropped {
				assert.False(t, accepts(r, 40000), r)
			}
		})
	}
}
