package rules_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
)

// generator makes random policies and packets. It draws from few addresses and ports, so that packets often land on
// a boundary.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func testAddress(ipv6 bool, n int) netip.Addr {
	if ipv6 {
		return netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", n))
	}
	return netip.MustParseAddr(fmt.Sprintf("192.0.2.%d", n))
}

// anyOf is a condition that holds when one of its parts does.
type anyOf[T any] []func(T) bool

func (conditions anyOf[T]) holds(value T) bool {
	return slices.ContainsFunc(conditions, func(condition func(T) bool) bool { return condition(value) })
}

// peers returns a list of peers, and a test for membership that shares no code with the compiler.
func (g generator) peers() ([]string, anyOf[netip.Addr]) {
	var list []string
	var members anyOf[netip.Addr]
	for range 1 + g.IntN(3) {
		ipv6, n := g.IntN(4) == 0, g.IntN(32)
		first, last := testAddress(ipv6, n), testAddress(ipv6, n+g.IntN(6))
		network := netip.PrefixFrom(first, first.BitLen()-g.IntN(4)).Masked()
		draw := g.IntN(11)
		switch {
		case draw < 5:
			list = append(list, network.String())
			members = append(members, network.Contains)
		case draw < 10:
			list = append(list, first.String()+"-"+last.String())
			members = append(members, func(a netip.Addr) bool { return a.Compare(first) >= 0 && a.Compare(last) <= 0 })
		default:
			list = append(list, config.Anywhere)
			members = append(members, netip.Addr.IsValid)
		}
	}
	return list, members
}

// expectation is what a policy should mean for one node.
type expectation struct {
	// inbound matches the packets of connections that peers may start, and outbound those that the node may start.
	inbound, outbound anyOf[rules.Packet]
}

func (e expectation) accepts(policy rules.Policy, packet rules.Packet) bool {
	if !packet.Inbound && !policy.Firewall.DenyOutbound {
		return true
	}
	if packet.Remote.Is6() && !policy.UpCloud.IPv6 {
		return false
	}
	return e.inbound.holds(packet) || e.outbound.holds(packet) && packet.LocalPort >= 32768
}

// policy returns a random policy, and what it should mean for a node.
func (g generator) policy(node config.Node) (rules.Policy, expectation) {
	sshAllow, sshPeers := g.peers()
	apiAllow, apiPeers := g.peers()
	policy := rules.Policy{
		Tunnel:   pick(g, true, false),
		UpCloud:  config.UpCloud{IPv6: pick(g, true, false)},
		Firewall: config.Firewall{SSHAllow: sshAllow, APIAllow: apiAllow, DenyOutbound: pick(g, true, false)},
	}
	var want expectation
	want.inbound = append(want.inbound, func(p rules.Packet) bool {
		ssh := p.LocalPort == 22 && sshPeers.holds(p.Remote)
		api := p.LocalPort == 6443 && node.Role == config.ControlPlane && apiPeers.holds(p.Remote)
		return p.Protocol == "tcp" && (ssh || api)
	})
	want.outbound = append(want.outbound, func(p rules.Packet) bool {
		dns := p.RemotePort == 53 && slices.Contains(config.UpCloudResolvers, p.Remote)
		ntp := p.RemotePort == 123 && p.Protocol == "udp"
		web := (p.RemotePort == 80 || p.RemotePort == 443) && p.Protocol == "tcp"
		tunnel := p.RemotePort == 7844 && policy.Tunnel
		return dns || ntp || web || tunnel
	})
	for range g.IntN(4) {
		protocol := pick(g, "tcp", "udp")
		first := pick(g, 8000, 8002, 30000)
		last := first + g.IntN(3)
		ports := fmt.Sprintf("%d-%d", first, last)
		list, peers := g.peers()
		matches := func(p rules.Packet, port int) bool {
			return p.Protocol == protocol && first <= port && port <= last && peers.holds(p.Remote)
		}
		if pick(g, true, false) {
			destination := config.Destination{Ports: ports, Protocol: protocol, To: list}
			policy.Firewall.OutboundAllow = append(policy.Firewall.OutboundAllow, destination)
			want.outbound = append(want.outbound, func(p rules.Packet) bool { return matches(p, p.RemotePort) })
			continue
		}
		opening := config.Opening{
			Ports:    ports,
			Protocol: protocol,
			From:     list,
			Role:     pick(g, "", config.Worker),
			Pool:     pick(g, "", "a", "b"),
		}
		policy.Firewall.Ports = append(policy.Firewall.Ports, opening)
		if (opening.Role == "" || node.Role == config.Worker) && opening.Pool != "b" {
			want.inbound = append(want.inbound, func(p rules.Packet) bool { return matches(p, p.LocalPort) })
		}
	}
	return policy, want
}

var testPorts = []int{
	22, 53, 80, 123, 443, 2379, 6443, 7844, 7999, 8000, 8002, 8004, 10250, 30000, 30002, 32767, 32768, 50000, 65535,
}

func (g generator) packet() rules.Packet {
	resolver := pick(g, config.UpCloudResolvers...)
	return rules.Packet{
		Inbound:    pick(g, true, false),
		Protocol:   pick(g, "tcp", "udp"),
		Remote:     pick(g, testAddress(false, g.IntN(40)), testAddress(true, g.IntN(40)), resolver),
		RemotePort: pick(g, testPorts...),
		LocalPort:  pick(g, testPorts...),
	}
}

func TestAPacketIsAcceptedExactlyWhenThePolicyAllowsIt(t *testing.T) {
	random := generator{rand.New(rand.NewPCG(4, 2))}
	accepted := 0
	for range 500 {
		node := config.Node{
			Role:   pick(random, config.ControlPlane, config.Worker),
			Labels: map[string]string{config.PoolLabel: "a"},
		}
		policy, want := random.policy(node)
		list, err := policy.Server(node)
		require.NoError(t, err)
		for range 400 {
			packet := random.packet()
			rule, _ := rules.Decide(list, packet)
			if rule.Accept != want.accepts(policy, packet) {
				require.Failf(t, "wrong verdict", "%+v\ngot %+v\nunder %+v", packet, rule, policy)
			}
			if rule.Accept && packet.Inbound {
				accepted++
			}
		}
	}
	assert.Greater(t, accepted, 2000, "the packets must exercise both verdicts")
}

func TestNoSourcePortReachesAGuardedPort(t *testing.T) {
	policy := rules.Policy{Tunnel: true, Firewall: config.Firewall{
		APIAllow:      []string{"192.0.2.1"},
		SSHAllow:      []string{"192.0.2.1"},
		OutboundAllow: []config.Destination{{Ports: "1-65535", Protocol: "tcp", To: []string{config.Anywhere}}},
	}}
	list, err := policy.Server(config.Node{Role: config.ControlPlane})
	require.NoError(t, err)
	for _, protocol := range []string{"tcp", "udp"} {
		for _, target := range []int{22, 2379, 6443, 10250, 30000, 32767} {
			packet := rules.Packet{Inbound: true, Protocol: protocol, Remote: config.UpCloudResolvers[0], LocalPort: target}
			for source := 1; source <= 65535; source++ {
				packet.RemotePort = source
				if rule, _ := rules.Decide(list, packet); rule.Accept {
					require.Failf(t, "accepted", "%+v by %+v", packet, rule)
				}
			}
		}
	}
	tooBig := rules.Packet{Inbound: true, Protocol: "icmp", ICMPType: 3, Remote: netip.MustParseAddr("192.0.2.9")}
	rule, _ := rules.Decide(list, tooBig)
	assert.True(t, rule.Accept, "path MTU discovery")
}

func TestRuleLimit(t *testing.T) {
	var policy rules.Policy
	for i := range rules.MaxRules {
		policy.Firewall.SSHAllow = append(policy.Firewall.SSHAllow, fmt.Sprintf("10.%d.%d.1", i/256, i%256))
	}
	_, err := policy.Server(config.Node{Name: "bastion"})
	assert.ErrorContains(t, err, "past UpCloud's limit of 1000")
}
