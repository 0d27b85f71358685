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

func (r Rule) matches(packet Packet) bool {
	switch {
	case r.Inbound != packet.Inbound:
		return false
	case r.Protocol != "" && r.Protocol != packet.Protocol:
		return false
	case r.ICMPType != 0 && r.ICMPType != packet.ICMPType:
		return false
	case !r.Remote.IsZero() && !r.Remote.Contains(packet.Remote):
		return false
	}
	return r.RemotePorts.Contains(packet.RemotePort) && r.LocalPorts.Contains(packet.LocalPort)
}

// Decide returns the first rule that matches a packet, and its number, counted from 1. A compiled list ends with rules
// that match everything.
func Decide(list []Rule, p Packet) (Rule, int) {
	for i, rule := range list {
		if rule.matches(p) {
			return rule, i + 1
		}
	}
	return Rule{}, 0
}

// Policy holds the resolved settings that the rules are compiled from.
type Policy struct {
	Firewall config.Firewall
	UpCloud  config.UpCloud
	// Tunnel lets cloudflared reach Cloudflare.
	Tunnel bool
	// Needs are the servers that the nodes get replies from, besides those of Firewall.OutboundAllow.
	Needs []Need
}

// ReplyPorts are the ports that a server's own connections come from. Anyone can send a packet from port 443, so
// replies are let in only to these ports, which lie above every node port and every port of Kubernetes.
var ReplyPorts = config.PortRange{First: 32768, Last: 65535}

// MaxRules is UpCloud's limit for one server.
const MaxRules = 1000

func port(n int) config.PortRange { return config.PortRange{First: n, Last: n} }

// Server compiles the rules of a node or of the bastion. The bastion is passed as a node without a role.
func (p Policy) Server(node config.Node) ([]Rule, error) {
	c := compiler{Policy: p}
	c.allowInbound("tcp", port(22), p.Firewall.SSHAllow, "firewall.sshAllow")
	if node.Role == config.ControlPlane {
		c.allowInbound("tcp", port(config.APIPort), p.Firewall.APIAllow, "firewall.apiAllow")
	}
	for _, opening := range sorted(p.Firewall.Ports) {
		if appliesTo(opening, node) {
			ports, _ := config.ParsePorts(opening.Ports) // Resolved settings hold only valid ranges.
			c.allowInbound(opening.Protocol, ports, opening.From, "firewall.ports "+opening.Ports)
		}
	}
	c.allowEssentials(node)
	for _, destination := range sorted(p.Firewall.OutboundAllow) {
		ports, _ := config.ParsePorts(destination.Ports)
		c.allowOutbound(destination.Protocol, ports, destination.To, "firewall.outboundAllow "+destination.Ports)
	}
	for _, need := range sorted(p.Needs) {
		if !isBastion(node) && (node.Role == config.ControlPlane || !need.ControlPlanes) {
			c.allowOutbound(need.Protocol, port(need.Port), need.peers(), need.Key)
		}
	}
	c.rules = append(c.rules,
		Rule{Inbound: true, Accept: false, Why: "nothing allows it"},
		Rule{Inbound: false, Accept: !p.Firewall.DenyOutbound, Why: "firewall.denyOutbound"},
	)
	if len(c.rules) > MaxRules {
		return nil, fmt.Errorf(
			"firewall: server %s would have %d rules, past UpCloud's limit of %d; join addresses into larger networks",
			node.Name, len(c.rules), MaxRules)
	}
	return c.rules, nil
}

func isBastion(node config.Node) bool { return node.Role == "" }

func appliesTo(opening config.Opening, node config.Node) bool {
	roleMatches := opening.Role == "" || opening.Role == node.Role
	poolMatches := opening.Pool == "" || opening.Pool == node.Pool()
	return !isBastion(node) && roleMatches && poolMatches
}

// sorted returns a sorted copy, so that reordering the settings does not change the rules.
func sorted[T any](list []T) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int { return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
}

// compiler collects the rules of one server.
type compiler struct {
	Policy
	rules []Rule
}

// The ICMP types that a server needs.
const (
	icmpDestinationUnreachable  = 3
	icmp6PacketTooBig           = 2
	icmp6RouterSolicitation     = 133
	icmp6RouterAdvertisement    = 134
	icmp6NeighbourSolicitation  = 135
	icmp6NeighbourAdvertisement = 136
)

// allowEssentials allows the traffic that a server cannot work without.
func (c *compiler) allowEssentials(node config.Node) {
	anywhere := []string{config.Anywhere}
	var resolvers []string
	for _, address := range slices.Concat(config.UpCloudResolvers, c.UpCloud.DNSServers) {
		resolvers = append(resolvers, address.String())
	}
	c.allowOutbound("udp", port(53), resolvers, "DNS")
	c.allowOutbound("tcp", port(53), resolvers, "DNS")
	c.allowOutbound("udp", port(123), anywhere, "NTP")
	c.allowOutbound("tcp", port(80), anywhere, "HTTP, for packages")
	c.allowOutbound("tcp", port(443), anywhere, "HTTPS")
	if c.Tunnel && !isBastion(node) {
		c.allowOutbound("udp", port(7844), anywhere, "the tunnel")
		c.allowOutbound("tcp", port(7844), anywhere, "the tunnel")
	}
	if c.UpCloud.LoadBalancer.LegacyNetwork && !isBastion(node) {
		c.allowOutbound("tcp", port(config.APIPort), anywhere, "the API, by the legacy load balancer's public name")
	}

	allIPv4 := []string{config.AllIPv4.String()}
	c.allowBothWays(Rule{Protocol: "udp", RemotePorts: port(67), LocalPorts: port(68), Why: "DHCP"}, allIPv4)
	c.allowBothWays(Rule{Protocol: "icmp", ICMPType: icmpDestinationUnreachable, Why: "ICMP for path MTU"}, allIPv4)

	allIPv6 := []string{config.AllIPv6.String()}
	for _, icmpType := range []int{
		icmp6PacketTooBig,
		icmp6RouterSolicitation,
		icmp6RouterAdvertisement,
		icmp6NeighbourSolicitation,
		icmp6NeighbourAdvertisement,
	} {
		c.allowBothWays(Rule{Protocol: "icmp", ICMPType: icmpType, Why: "ICMPv6 for path MTU and neighbours"}, allIPv6)
	}
}

// allowInbound lets peers connect to the server.
func (c *compiler) allowInbound(protocol string, ports config.PortRange, peers []string, why string) {
	c.allowBothWays(Rule{Protocol: protocol, LocalPorts: ports, Why: why}, peers)
}

// allowOutbound lets the server connect to peers.
func (c *compiler) allowOutbound(protocol string, ports config.PortRange, peers []string, why string) {
	c.allowBothWays(Rule{Protocol: protocol, RemotePorts: ports, LocalPorts: ReplyPorts, Why: why}, peers)
}

// allowBothWays accepts a flow's packets in both directions, since no state ties a reply to its request.
func (c *compiler) allowBothWays(rule Rule, peers []string) {
	rule.Accept = true
	for _, addresses := range config.Peers(peers).Ranges() {
		if addresses.From().Is6() && !c.UpCloud.IPv6 {
			continue
		}
		rule.Remote = addresses
		rule.Inbound = true
		c.rules = append(c.rules, rule)
		// Without denyOutbound, the last rule accepts all that goes out.
		if c.Firewall.DenyOutbound {
			rule.Inbound = false
			c.rules = append(c.rules, rule)
		}
	}
}
