package risk

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// flow is what a rule of a server's firewall accepts, apart from the other side's address.
type flow struct {
	direction, protocol, icmpType string
	source, destination           config.PortRange
}

// flows holds the addresses that each is accepted for. Only the closing rules drop, so order does not matter.
type flows map[flow][]netipx.IPRange

var (
	anyPort = config.PortRange{First: 1, Last: 65535}
	ssh     = flow{direction: "in", protocol: "tcp", source: anyPort, destination: config.PortRange{First: 22, Last: 22}}
)

const firewallRules = "upcloud:ServerFirewallRules"

// serverRules holds a server to its own old rules, and a new one to those of all the others.
func (f *finder) serverRules() {
	own, anywhere := map[string]flows{}, flows{}
	for _, r := range f.Before {
		if r.Class() == firewallRules {
			own[r.URN] = accepted(r)
			for flow, peers := range own[r.URN] {
				anywhere[flow] = merged(slices.Concat(anywhere[flow], peers)).Ranges()
			}
		}
	}
	opened := map[string][]string{}
	var lostSSH []string
	for _, c := range f.Changes {
		if c.Resource.Class() != firewallRules || c.Action == change.Delete {
			continue
		}
		before, existed := own[c.URN]
		if !existed {
			before = anywhere
		}
		after := accepted(c.Resource)
		if fewer := beyond(own[c.URN].covering(ssh), after.covering(ssh)); fewer != "" {
			lostSSH = append(lostSSH, unlisted(fewer))
		}
		for flow, peers := range after {
			if more := beyond(peers, before.covering(flow)); more != "" {
				what := flow.describe(more)
				opened[what] = append(opened[what], c.Resource.Name)
			}
		}
	}
	if len(lostSSH) > 0 {
		f.add(Outage, "SSH closes to %s. %s", slices.Min(lostSSH), lockout)
	}
	for _, what := range slices.Sorted(maps.Keys(opened)) {
		f.list(Exposure, "The firewall now lets "+what, opened[what])
	}
}

func accepted(r plan.Resource) flows {
	all := flows{}
	for _, rule := range plan.Inputs[struct{ FirewallRules []map[string]string }](r).FirewallRules {
		if rule["action"] != "accept" {
			continue
		}
		ports := func(side string) config.PortRange {
			first, _ := strconv.Atoi(cmp.Or(rule[side+"PortStart"], "1"))
			last, _ := strconv.Atoi(cmp.Or(rule[side+"PortEnd"], "65535"))
			return config.PortRange{First: first, Last: last}
		}
		remote := "source"
		if rule["direction"] == "out" {
			remote = "destination"
		}
		first, _ := netip.ParseAddr(rule[remote+"AddressStart"])
		last, _ := netip.ParseAddr(rule[remote+"AddressEnd"])
		key := flow{rule["direction"], rule["protocol"], rule["icmpType"], ports("source"), ports("destination")}
		if first.IsValid() {
			all[key] = append(all[key], netipx.IPRangeFrom(first, last))
			continue
		}
		if rule["family"] != "IPv6" {
			all[key] = append(all[key], allIPv4)
		}
		if rule["family"] != "IPv4" {
			all[key] = append(all[key], allIPv6)
		}
	}
	return all
}

// covering lists the addresses for which all of a flow is accepted.
func (all flows) covering(f flow) (peers []netipx.IPRange) {
	within := func(inner, outer config.PortRange) bool {
		return outer.Contains(inner.First) && outer.Contains(inner.Last)
	}
	for wider, addresses := range all {
		if wider.direction == f.direction && cmp.Or(wider.protocol, f.protocol) == f.protocol && cmp.Or(wider.icmpType, f.icmpType) == f.icmpType &&
			within(f.source, wider.source) && within(f.destination, wider.destination) {
			peers = append(peers, addresses...)
		}
	}
	return peers
}

func (f flow) describe(peers string) string {
	ports := func(word string, r config.PortRange) string {
		switch {
		case r.First == r.Last:
			return fmt.Sprintf(" %s port %d", word, r.First)
		case r == anyPort:
			return ""
		}
		return fmt.Sprintf(" %s ports %d-%d", word, r.First, r.Last)
	}
	way := " in from "
	if f.direction == "out" {
		way = " out to "
	}
	return cmp.Or(f.protocol, "all traffic") + ports("from", f.source) + ports("to", f.destination) + way + peers
}
