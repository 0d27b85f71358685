package keys

import (
	"slices"

	"github.com/slipway-platform/slipway/config"
)

var firewallKeys = merge(
	table{
		"firewall": partOf("cluster.provider"),
		"firewall.apiAllow": all(
			exposure(added, "More addresses can reach the Kubernetes API.").when(gains(apiAllow)),
			outage(removed, "Addresses lose the API. Check that whoever runs up keeps access.").when(loses(apiAllow)),
		).inResources(),
		"firewall.sshAllow": all(
			exposure(added, "More addresses can reach SSH.").when(gains(sshAllow)),
			outage(removed, "Addresses lose SSH. Check that whoever runs up keeps access.").when(loses(sshAllow)),
		).inResources(),
		"firewall.ports": all(
			exposure(added, "More traffic can reach the nodes.").when(gainsRule(inboundRules)).inResources(),
			outage(removed, "Clients of a port are shut out.").when(losesRule(inboundRules)),
		),
		"firewall.denyOutbound": all(
			outage(turnedOn, "Servers can reach only DNS, NTP, HTTP, HTTPS, the tunnel and outboundAllow."),
			exposure(turnedOff, "Servers can send anything to anyone.").inResources(),
		),
		"firewall.outboundAllow": all(
			exposure(added, "Servers can reach more addresses, and replies from those come in.").
				when(gainsRule(outboundRules)).inResources(),
			outage(removed, "Servers get no replies from a destination.").when(losesRule(outboundRules)),
		),
	},
	entryKeys("firewall.ports", "ports", "protocol", "from", "role", "pool"),
	entryKeys("firewall.outboundAllow", "ports", "protocol", "to"),
)

func apiAllow(s *settings) []string { return s.Firewall.APIAllow }
func sshAllow(s *settings) []string { return s.Firewall.SSHAllow }

// rules returns a config's rules for one direction. From holds the peers, whichever side connects.
type rules func(*settings) []config.Opening

func inboundRules(s *settings) []config.Opening { return s.Firewall.Ports }

func outboundRules(s *settings) []config.Opening {
	var list []config.Opening
	for _, destination := range s.Firewall.OutboundAllow {
		list = append(list, config.Opening{Ports: destination.Ports, Protocol: destination.Protocol, From: destination.To})
	}
	return list
}

func gainsRule(list rules) condition {
	return func(c change) bool { return allowsMore(list(c.after), list(c.before)) }
}

func losesRule(list rules) condition {
	return func(c change) bool { return allowsMore(list(c.before), list(c.after)) }
}

// allowsMore tells whether some rules let traffic pass that others do not.
func allowsMore(list, others []config.Opening) bool {
	return slices.ContainsFunc(list, func(rule config.Opening) bool {
		var allowed []string
		for _, other := range others {
			if covers(other, rule) {
				allowed = append(allowed, other.From...)
			}
		}
		return exceeds(rule.From, allowed)
	})
}

// covers tells whether a rule is for all the ports and nodes of another.
func covers(outer, inner config.Opening) bool {
	coversRole := outer.Role == "" || outer.Role == inner.Role
	coversPool := outer.Pool == "" || outer.Pool == inner.Pool
	if outer.Protocol != inner.Protocol || !coversRole || !coversPool {
		return false
	}
	// The config was checked, so both parse.
	outerPorts, _ := config.ParsePorts(outer.Ports)
	innerPorts, _ := config.ParsePorts(inner.Ports)
	return outerPorts.Contains(innerPorts.First) && outerPorts.Contains(innerPorts.Last)
}
