// Package rules compiles the firewall's settings into stateless rules, and says what those do to a packet.
package rules

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
)

// Rule is one line of a server's firewall. Remote is the other side and Local the server, in both directions.
// A zero field matches anything.
type Rule struct {
	Inbound, Accept         bool
	Protocol                string
	Remote                  netipx.IPRange
	RemotePorts, LocalPorts config.PortRange
	ICMPType                int
	// Why names the setting or the need behind the rule.
	Why string
}

// Packet is one packet on a server's public interface.
type Packet struct {
	Inbound               bool
	Protocol              string
	Remote                netip.Addr
	RemotePort, LocalPort int
	ICMPType              int
}

func (r Rule) matches(p Packet) bool {
	return r.Inbound == p.Inbound && (r.Protocol == "" || r.Protocol == p.Protocol) && (r.Remote.IsZero() || r.Remote.Contains(p.Remote)) &&
		r.RemotePorts.Contains(p.RemotePort) && r.LocalPorts.Contains(p.LocalPort) && (r.ICMPType == 0 || r.ICMPType == p.ICMPType)
}

// Decide returns the first rule that matches, and its number from 1. A compiled list always has one.
func Decide(list []Rule, p Packet) (Rule, int) {
	for i, rule := range list {
		if rule.matches(p) {
			return rule, i + 1
		}
	}
	return Rule{}, 0
}

// Policy is all that decides the rules. Its settings are resolved.
type Policy struct {
	Firewall config.Firewall
	UpCloud  config.UpCloud
	// Tunnel lets cloudflared reach Cloudflare.
	Tunnel bool
}

// ReplyPorts are those that a server's own connections come from. Anyone can send from port 443, so replies are let
// in only to these, which lie above every node port and every port of Kubernetes.
var ReplyPorts = config.PortRange{First: 32768, Last: 65535}

// MaxRules is UpCloud's limit for one server.
const MaxRules = 1000

func port(n int) config.PortRange { return config.PortRange{First: n, Last: n} }

// Server compiles the rules of a node, or of the bastion, which has no role.
func (p Policy) Server(node config.Node) ([]Rule, error) {
	c := compiler{Policy: p}
	c.serve("tcp", port(22), p.Firewall.SSHAllow, "firewall.sshAllow")
	if node.Role == config.ControlPlane {
		c.serve("tcp", port(config.APIPort), p.Firewall.APIAllow, "firewall.apiAllow")
	}
	for _, o := range sorted(p.Firewall.Ports) {
		if node.Role != "" && (o.Role == "" || o.Role == node.Role) && (o.Pool == "" || o.Pool == node.Pool()) {
			ports, _ := config.ParsePorts(o.Ports)
			c.serve(o.Protocol, ports, o.From, "firewall.ports "+o.Ports)
		}
	}
	c.essentials(node)
	for _, d := range sorted(p.Firewall.OutboundAllow) {
		ports, _ := config.ParsePorts(d.Ports)
		c.reach(d.Protocol, ports, d.To, "firewall.outboundAllow "+d.Ports)
	}
	c.rules = append(c.rules, Rule{Inbound: true, Why: "nothing allows it"}, Rule{Accept: !p.Firewall.DenyOutbound, Why: "firewall.denyOutbound"})
	if len(c.rules) > MaxRules {
		return nil, fmt.Errorf("firewall: server %s would have %d rules, past UpCloud's limit of %d; join addresses into larger networks", node.Name, len(c.rules), MaxRules)
	}
	return c.rules, nil
}

// sorted keeps the order of the settings from changing the rules.
func sorted[T any](list []T) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

type compiler struct {
	Policy
	rules []Rule
}

// essentials is what a server cannot work without.
func (c *compiler) essentials(node config.Node) {
	anywhere := []string{config.Anywhere}
	var resolvers []string
	for _, address := range append(slices.Clone(config.UpCloudResolvers), c.UpCloud.DNSServers...) {
		resolvers = append(resolvers, address.String())
	}
	c.reach("udp", port(53), resolvers, "DNS")
	c.reach("tcp", port(53), resolvers, "DNS")
	c.reach("udp", port(123), anywhere, "NTP")
	c.reach("tcp", port(80), anywhere, "HTTP, for packages")
	c.reach("tcp", port(443), anywhere, "HTTPS")
	if c.Tunnel && node.Role != "" {
		c.reach("udp", port(7844), anywhere, "the tunnel")
		c.reach("tcp", port(7844), anywhere, "the tunnel")
	}
	if c.UpCloud.LoadBalancer.LegacyNetwork && node.Role != "" {
		c.reach("tcp", port(config.APIPort), anywhere, "the API, by the legacy load balancer's public name")
	}
	v4, v6 := []string{config.AllIPv4.String()}, []string{config.AllIPv6.String()}
	c.both(Rule{Protocol: "udp", RemotePorts: port(67), LocalPorts: port(68), Why: "DHCP"}, v4)
	c.both(Rule{Protocol: "icmp", ICMPType: 3, Why: "ICMP for path MTU"}, v4)
	for _, icmpType := range []int{2, 133, 134, 135, 136} {
		c.both(Rule{Protocol: "icmp", ICMPType: icmpType, Why: "ICMPv6 for path MTU and neighbours"}, v6)
	}
}

// serve lets peers connect to the server.
func (c *compiler) serve(protocol string, ports config.PortRange, peers []string, why string) {
	c.both(Rule{Protocol: protocol, LocalPorts: ports, Why: why}, peers)
}

// reach lets the server connect to peers.
func (c *compiler) reach(protocol string, ports config.PortRange, peers []string, why string) {
	c.both(Rule{Protocol: protocol, RemotePorts: ports, LocalPorts: ReplyPorts, Why: why}, peers)
}

// both accepts a flow in each direction, since no state ties a reply to its request.
func (c *compiler) both(rule Rule, peers []string) {
	rule.Accept = true
	for _, rule.Remote = range config.Peers(peers).Ranges() {
		if rule.Remote.From().Is6() && !c.UpCloud.IPv6 {
			continue
		}
		rule.Inbound = true
		c.rules = append(c.rules, rule)
		if rule.Inbound = false; c.Firewall.DenyOutbound {
			c.rules = append(c.rules, rule)
		}
	}
}
