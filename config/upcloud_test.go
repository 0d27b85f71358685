package config_test

import (
	"cmp"
	"fmt"
	"testing"
)

func TestUpCloudProblems(t *testing.T) {
	stack := func(upcloud, pool, firewall string) string {
		const format = "cluster: {provider: upcloud}\n" +
			"upcloud: {zone: fi-hel2, pools: {c: {role: control-plane, %s}}, %s}\n" +
			"firewall: {%s}"
		pool = cmp.Or(pool, "plan: P")
		firewall = cmp.Or(firewall, "apiAllow: 192.0.2.1, sshAllow: 192.0.2.1")
		return fmt.Sprintf(format, pool, upcloud, firewall)
	}
	managed := func(pool string) string {
		return "cluster: {provider: uks}\nupcloud: {zone: fi-hel2, pools: {a: {" + pool + "}}}\n" +
			"firewall: {apiAllow: anywhere}"
	}
	const vpn = "gateways: {g: {features: vpn, connections: {c: {localRoutes: {a: 10.0.0.0/8}, " +
		"tunnels: {t: {remoteAddress: 192.0.2.1, "
	assertProblems(t, []problemCase{
		{`firewall: {apiAllow: anywhere}`, "firewall", `does not apply to provider "sandbox"`},
		{stack("", "", "apiAllow: [], sshAllow: anywhere"), "firewall.apiAllow", "is required"},
		{stack("", "", "apiAllow: anywhere"), "firewall.sshAllow", "is required"},
		{
			stack("", "", "apiAllow: [0.0.0.0/1, 128.0.0.0/1], sshAllow: anywhere"),
			"firewall.apiAllow",
			"write anywhere if you mean that",
		},
		{stack("", "", `apiAllow: "2001:db8::1", sshAllow: anywhere`), "firewall.apiAllow", "has no IPv4 address"},
		{
			stack("", "", "apiAllow: anywhere, sshAllow: anywhere, denyOutbound: true"),
			"firewall.denyOutbound",
			"would have no effect",
		},
		{
			stack("access: public", "", "apiAllow: anywhere, sshAllow: anywhere, ports: {ports: 9-1, from: anywhere}"),
			"firewall.ports[0].ports",
			"not a port or a range",
		},
		{stack("", "plan: P, cpu: 2", ""), "upcloud.pools.c.plan", "keep one or the other"},
		{stack("", "cpu: 2", ""), "upcloud.pools.c.plan", "both cpu and memory"},
		{stack("", "plan: P, serverGroup: x", ""), "upcloud.pools.c.serverGroup", "add it there"},
		{stack("networkCIDR: 10.244.0.0/24", "", ""), "cluster.podCIDR", "overlaps upcloud.networkCIDR"},
		{stack("networkCIDR: 172.16.0.0/29", "", ""), "upcloud.networkCIDR", "too few"},
		{stack("generations: {c-2: 2}", "", ""), "upcloud.generations.c-2", "is not a node"},
		{stack("sshKeys: ssh-rsa public key 1", "", ""), "upcloud.sshKeys[0]", "not one SSH public key"},
		{
			stack("loadBalancer: {frontends: {x: {port: 7443, targetPort: 6443}}}", "", ""),
			"upcloud.loadBalancer.frontends.x.targetPort",
			"open to anyone",
		},
		{
			stack("loadBalancer: {frontends: {x: {port: 443}}}", "", ""),
			"upcloud.loadBalancer.frontends.x.port",
			`frontend "https"`,
		},
		{
			stack("loadBalancer: {legacyNetwork: true, frontends: {x: {port: 1, internal: true}}}", "", ""),
			"upcloud.loadBalancer.frontends.x.internal",
			"legacy network",
		},
		{stack("gateways: {g: {features: vpn, plan: standard}}", "", ""), "upcloud.gateways.g.plan", "NAT only"},
		{stack(vpn+"psk: plain}}}}}}", "", ""), "upcloud.gateways.g.connections.c.tunnels.t.psk", "plain text"},
		{
			stack("", "", "") + "\ningress: {service: {type: LoadBalancer}}",
			"ingress.service.type",
			"stack's own load balancer",
		},
		{managed("plan: P, names: x"), "upcloud.pools.a.names", "UpCloud runs the servers"},
		{managed("plan: P, diskSize: 500"), "upcloud.pools.a.plan", "its own disk"},
		{
			"cluster: {provider: uks}\nupcloud: {zone: fi-hel2, pools: {a: {plan: P}}, loadBalancer: {apiHealthCheck: tcp}}\n" +
				"firewall: {apiAllow: anywhere}",
			"upcloud.loadBalancer.apiHealthCheck", "UpCloud runs the servers",
		},
		{
			"cluster: {provider: uks}\nupcloud: {zone: fi-hel2, pools: {a: {plan: P}}}\n" +
				"firewall: {apiAllow: anywhere, sshAllow: anywhere}",
			"firewall.sshAllow",
			"no effect",
		},
		{managed("cpu: 21, memory: 4096"), "upcloud.pools.a.cpu", "use 1 to 20"},
		{managed("cpu: 2, memory: 1024"), "upcloud.pools.a.memory", "in steps of 1024"},
		{managed("cpu: 2, memory: 4000"), "upcloud.pools.a.memory", "in steps of 1024"},
		{managed("cpu: 2, memory: 132096"), "upcloud.pools.a.memory", "in steps of 1024"},
		{stack(`dnsServers: "2001:db8::53"`, "", ""), "upcloud.dnsServers", "no IPv4 address"},
		{
			stack("access: public", "", "apiAllow: anywhere, sshAllow: anywhere, "+
				"ports: {ports: 9, from: anywhere, pool: c, role: worker}"),
			"firewall.ports[0].role",
			"no node would match",
		},
	})
}
