package risk

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// firewall holds the peers for which a server accepts each kind of traffic. All else is dropped, so the order of the
// rules does not matter.
type firewall map[plan.Traffic][]netipx.IPRange

var sshTraffic = plan.Traffic{
	Protocol:         "tcp",
	SourcePorts:      plan.AllPorts,
	DestinationPorts: config.PortRange{First: 22, Last: 22},
}

// compareFirewalls compares each server's rules with its own old ones. A new server's are compared with the old rules
// of all servers together, so that one more server of the same kind is no risk.
func (f *finder) compareFirewalls() {
	oldFirewalls := map[string]firewall{}
	allOldRules := firewall{}
	for _, r := range f.Before {
		old, isFirewall := f.firewallOf(r)
		if !isFirewall {
			continue
		}
		oldFirewalls[r.URN] = old
		for traffic, peers := range old {
			allOldRules[traffic] = setOf(slices.Concat(allOldRules[traffic], peers)).Ranges()
		}
	}

	// opened has the names of the firewalls, by a description of the traffic that they newly accept.
	opened := map[string][]string{}
	var shutOutOfSSH []string
	var ipv6 firstIPv6
	hadIPv6 := allOldRules.acceptsIPv6()
	for _, c := range f.Changes {
		after, isFirewall := f.firewallOf(c.Resource)
		if !isFirewall || c.Action == change.Delete {
			continue
		}
		before, existed := oldFirewalls[c.URN]
		shutOut := describeShutOut(before.peersFor(sshTraffic), after.peersFor(sshTraffic))
		if shutOut != "" {
			shutOutOfSSH = append(shutOutOfSSH, shutOut)
		}
		if !existed {
			before = allOldRules
		}
		for traffic, peers := range after {
			if !hadIPv6 {
				ipv6.add(c.Resource.Name, traffic, describeExtra(onlyFamily(peers, config.AllIPv6), before.peersFor(traffic)))
				peers = onlyFamily(peers, config.AllIPv4)
			}
			admitted := describeExtra(peers, before.peersFor(traffic))
			if admitted != "" {
				description := describeTraffic(traffic, admitted)
				opened[description] = append(opened[description], c.Resource.Name)
			}
		}
	}

	if len(shutOutOfSSH) > 0 {
		// The servers share one allow-list, so one of the descriptions stands for all.
		f.add(Outage, "SSH closes to %s. %s", slices.Min(shutOutOfSSH), lockoutAdvice)
	}
	for _, description := range slices.Sorted(maps.Keys(opened)) {
		f.addList(Exposure, "The firewall now lets "+description, opened[description])
	}
	f.addList(Exposure, "The firewall opens to IPv6 ("+listNames(ipv6.traffic)+")", ipv6.firewalls)
}

// firstIPv6 collects what firewalls accept when they get IPv6. That repeats most of their rules, and is one risk.
type firstIPv6 struct{ traffic, firewalls []string }

func (i *firstIPv6) add(firewall string, traffic plan.Traffic, admitted string) {
	if admitted == "" {
		return
	}
	description := describeTraffic(traffic, admitted)
	if !traffic.Outbound && traffic.SourcePorts != plan.AllPorts {
		description = "replies"
	}
	i.traffic = append(i.traffic, description)
	i.firewalls = append(i.firewalls, firewall)
}

// acceptsIPv6 tells whether any traffic may come in by IPv6.
func (accepted firewall) acceptsIPv6() bool {
	for traffic, peers := range accepted {
		if !traffic.Outbound && len(onlyFamily(peers, config.AllIPv6)) > 0 {
			return true
		}
	}
	return false
}

// firewallOf returns false for a resource that is no server's firewall.
func (f *finder) firewallOf(r plan.Resource) (firewall, bool) {
	rulesOf := f.Tables.Row(r.Type).FirewallRules
	if rulesOf == nil {
		return nil, false
	}
	accepted := firewall{}
	for _, rule := range rulesOf(r) {
		accepted[rule.Traffic] = append(accepted[rule.Traffic], rule.Peers...)
	}
	return accepted, true
}

// peersFor lists the addresses for which the firewall accepts all of the given traffic.
func (accepted firewall) peersFor(traffic plan.Traffic) []netipx.IPRange {
	var peers []netipx.IPRange
	for rule, addresses := range accepted {
		if covers(rule, traffic) {
			peers = append(peers, addresses...)
		}
	}
	return peers
}

// covers tells whether a rule matches all of some traffic.
func covers(rule, traffic plan.Traffic) bool {
	switch {
	case rule.Outbound != traffic.Outbound:
		return false
	case rule.Protocol != "" && rule.Protocol != traffic.Protocol:
		return false
	case rule.ICMPType != "" && rule.ICMPType != traffic.ICMPType:
		return false
	}
	return coversPorts(rule.SourcePorts, traffic.SourcePorts) &&
		coversPorts(rule.DestinationPorts, traffic.DestinationPorts)
}

func coversPorts(outer, inner config.PortRange) bool {
	return outer.Contains(inner.First) && outer.Contains(inner.Last)
}

// describeTraffic returns a text such as "tcp to port 22 in from everyone".
func describeTraffic(traffic plan.Traffic, peers string) string {
	text := cmp.Or(traffic.Protocol, "all traffic")
	text += describePorts("from", traffic.SourcePorts)
	text += describePorts("to", traffic.DestinationPorts)
	if traffic.Outbound {
		return text + " out to " + peers
	}
	return text + " in from " + peers
}

func describePorts(preposition string, ports config.PortRange) string {
	switch {
	case ports == plan.AllPorts:
		return ""
	case ports.First == ports.Last:
		return fmt.Sprintf(" %s port %d", preposition, ports.First)
	}
	return fmt.Sprintf(" %s ports %d-%d", preposition, ports.First, ports.Last)
}
