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

// world draws from few addresses and ports, so that packets often land on a boundary.
type world struct{ *rand.Rand }

func pick[T any](w world, choices ...T) T { return choices[w.IntN(len(choices))] }

func (w world) address(v6 bool, n int) netip.Addr {
	if v6 {
		return netip.MustParseAddr(fmt.Sprintf("2001:db8::%x", n))
	}
	return netip.MustParseAddr(fmt.Sprintf("192.0.2.%d", n))
}

// peers returns a list, and a test for it that shares no code with the compiler.
func (w world) peers() (list []string, holds func(netip.Addr) bool) {
	var tests []func(netip.Addr) bool
	for range 1 + w.IntN(3) {
		v6, n := w.IntN(4) == 0, w.IntN(32)
		first, last := w.address(v6, n), w.address(v6, n+w.IntN(6))
		network := netip.PrefixFrom(first, first.BitLen()-w.IntN(4)).Masked()
		switch w.IntN(11) / 5 {
		case 0:
			list, tests = append(list, network.String()), append(tests, network.Contains)
		case 1:
			list = append(list, first.String()+"-"+last.String())
			tests = append(tests, func(a netip.Addr) bool { return a.Compare(first) >= 0 && a.Compare(last) <= 0 })
		default:
			list, tests = append(list, config.Anywhere), append(tests, netip.Addr.IsValid)
		}
	}
	return list, func(a netip.Addr) bool {
		return slices.ContainsFunc(tests, func(test func(netip.Addr) bool) bool { return test(a) })
	}
}

// policy returns a random policy, with what it should mean for a node: service are the flows that peers may start.
func (w world) policy(node config.Node) (p rules.Policy, service, reply func(rules.Packet) bool) {
	p = rules.Policy{Tunnel: pick(w, true, false), UpCloud: config.UpCloud{IPv6: pick(w, true, false)}}
	p.Firewall.DenyOutbound = pick(w, true, false)
	var ssh, api func(netip.Addr) bool
	p.Firewall.SSHAllow, ssh = w.peers()
	p.Firewall.APIAllow, api = w.peers()
	services := []func(rules.Packet) bool{func(k rules.Packet) bool {
		return k.Protocol == "tcp" && (k.LocalPort == 22 && ssh(k.Remote) || k.LocalPort == 6443 && node.Role == config.ControlPlane && api(k.Remote))
	}}
	replies := []func(rules.Packet) bool{func(k rules.Packet) bool {
		return k.RemotePort == 53 && slices.Contains(config.UpCloudResolvers, k.Remote) || k.RemotePort == 123 && k.Protocol == "udp" ||
			(k.RemotePort == 80 || k.RemotePort == 443) && k.Protocol == "tcp" || k.RemotePort == 7844 && p.Tunnel
	}}
	for range w.IntN(4) {
		first, protocol := pick(w, 8000, 8002, 30000), pick(w, "tcp", "udp")
		last := first + w.IntN(3)
		list, holds := w.peers()
		o := config.Opening{Ports: fmt.Sprintf("%d-%d", first, last), Protocol: protocol, From: list, Role: pick(w, "", config.Worker), Pool: pick(w, "", "a", "b")}
		if pick(w, true, false) {
			p.Firewall.Ports = append(p.Firewall.Ports, o)
			services = append(services, func(k rules.Packet) bool {
				return (o.Role == "" || node.Role == config.Worker) && o.Pool != "b" && k.Protocol == protocol && first <= k.LocalPort && k.LocalPort <= last && holds(k.Remote)
			})
		} else {
			p.Firewall.OutboundAllow = append(p.Firewall.OutboundAllow, config.Destination{Ports: o.Ports, Protocol: protocol, To: list})
			replies = append(replies, func(k rules.Packet) bool {
				return k.Protocol == protocol && first <= k.RemotePort && k.RemotePort <= last && holds(k.Remote)
			})
		}
	}
	anyOf := func(tests []func(rules.Packet) bool) func(rules.Packet) bool {
		return func(k rules.Packet) bool {
			return (k.Remote.Is4() || p.UpCloud.IPv6) && slices.ContainsFunc(tests, func(test func(rules.Packet) bool) bool { return test(k) })
		}
	}
	return p, anyOf(services), anyOf(replies)
}

func TestAPacketIsAcceptedExactlyWhenThePolicyAllowsIt(t *testing.T) {
	w := world{rand.New(rand.NewPCG(4, 2))}
	ports := []int{22, 53, 80, 123, 443, 2379, 6443, 7844, 7999, 8000, 8002, 8004, 10250, 30000, 30002, 32767, 32768, 50000, 65535}
	accepted := 0
	for range 500 {
		node := config.Node{Role: pick(w, config.ControlPlane, config.Worker), Labels: map[string]string{config.PoolLabel: "a"}}
		policy, service, reply := w.policy(node)
		list, err := policy.Server(node)
		require.NoError(t, err)
		for range 400 {
			k := rules.Packet{
				Inbound: pick(w, true, false), Protocol: pick(w, "tcp", "udp"), RemotePort: pick(w, ports...), LocalPort: pick(w, ports...),
				Remote: pick(w, w.address(false, w.IntN(40)), w.address(true, w.IntN(40)), pick(w, config.UpCloudResolvers...)),
			}
			want := service(k) || reply(k) && k.LocalPort >= 32768 || !k.Inbound && !policy.Firewall.DenyOutbound
			if rule, _ := rules.Decide(list, k); rule.Accept != want {
				require.Failf(t, "wrong verdict", "%+v\ngot %+v\nunder %+v", k, rule, policy)
			} else if want && k.Inbound {
				accepted++
			}
		}
	}
	assert.Greater(t, accepted, 2000, "the packets must exercise both verdicts")
}

func TestNoSourcePortReachesAGuardedPort(t *testing.T) {
	policy := rules.Policy{Tunnel: true, Firewall: config.Firewall{
		APIAllow: []string{"192.0.2.1"}, SSHAllow: []string{"192.0.2.1"},
		OutboundAllow: []config.Destination{{Ports: "1-65535", Protocol: "tcp", To: []string{config.Anywhere}}},
	}}
	list, err := policy.Server(config.Node{Role: config.ControlPlane})
	require.NoError(t, err)
	for _, protocol := range []string{"tcp", "udp"} {
		for _, target := range []int{22, 2379, 6443, 10250, 30000, 32767} {
			for source := 1; source <= 65535; source++ {
				k := rules.Packet{Inbound: true, Protocol: protocol, Remote: config.UpCloudResolvers[0], RemotePort: source, LocalPort: target}
				if rule, _ := rules.Decide(list, k); rule.Accept {
					require.Failf(t, "reached", "%+v by %+v", k, rule)
				}
			}
		}
	}
	tooBig, _ := rules.Decide(list, rules.Packet{Inbound: true, Protocol: "icmp", ICMPType: 3, Remote: netip.MustParseAddr("192.0.2.9")})
	assert.True(t, tooBig.Accept, "path MTU discovery")
}

func TestRuleLimit(t *testing.T) {
	var policy rules.Policy
	for i := range rules.MaxRules {
		policy.Firewall.SSHAllow = append(policy.Firewall.SSHAllow, fmt.Sprintf("10.%d.%d.1", i/256, i%256))
	}
	_, err := policy.Server(config.Node{Name: "bastion"})
	assert.ErrorContains(t, err, "past UpCloud's limit of 1000")
}
