package upcloud

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// This file tells reports who can connect to what.

func frontendExposure(r plan.Resource) plan.Exposure {
	type network struct{ Name string }
	type inputs struct {
		Name     string
		Port     int
		Networks []network
	}
	frontend := plan.Inputs[inputs](r)
	if frontend.Name == config.FrontendAPI {
		return plan.OpenToAll(plan.KubernetesAPI)
	}
	// A frontend that names no network listens on all of them.
	if len(frontend.Networks) == 0 || slices.Contains(frontend.Networks, network{Name: "public"}) {
		return plan.OpenToAll(fmt.Sprintf("The load balancer's port %d", frontend.Port))
	}
	return plan.Exposure{}
}

// frontendRuleExposure reads the only rule that Slipway makes, which is the allow-list of the Kubernetes API.
func frontendRuleExposure(r plan.Resource) plan.Exposure {
	type inputs struct {
		Matchers struct {
			SrcIPs []struct{ Value string }
		}
	}
	var allowed []string
	for _, source := range plan.Inputs[inputs](r).Matchers.SrcIPs {
		allowed = append(allowed, source.Value)
	}
	return plan.Exposure{APIAllowList: allowed}
}

func managedClusterExposure(r plan.Resource) plan.Exposure {
	type inputs struct{ ControlPlaneIPFilters []string }
	return plan.Exposure{APIAllowList: plan.Inputs[inputs](r).ControlPlaneIPFilters}
}

func vpnExposure(r plan.Resource) plan.Exposure {
	type inputs struct {
		RemoteRoutes []struct{ StaticNetwork string }
	}
	var remoteNetworks []string
	for _, route := range plan.Inputs[inputs](r).RemoteRoutes {
		remoteNetworks = append(remoteNetworks, route.StaticNetwork)
	}
	return plan.Exposure{Listeners: map[string][]string{"The VPN " + r.Name: remoteNetworks}}
}

// firewallRule is a rule as the plugin takes it. What the rule does not match on is empty.
type firewallRule struct {
	Action    string
	Direction string
	Family    string
	Protocol  string
	ICMPType  string

	SourceAddressStart, SourceAddressEnd           string
	SourcePortStart, SourcePortEnd                 string
	DestinationAddressStart, DestinationAddressEnd string
	DestinationPortStart, DestinationPortEnd       string
}

// acceptingRules may skip the rules that drop, because Slipway puts those only at the end of the list.
func acceptingRules(r plan.Resource) []plan.FirewallRule {
	type inputs struct{ FirewallRules []firewallRule }
	var accepting []plan.FirewallRule
	for _, rule := range plan.Inputs[inputs](r).FirewallRules {
		if rule.Action != "accept" {
			continue
		}
		traffic := plan.Traffic{
			Outbound:         rule.Direction == "out",
			Protocol:         rule.Protocol,
			ICMPType:         rule.ICMPType,
			SourcePorts:      portRange(rule.SourcePortStart, rule.SourcePortEnd),
			DestinationPorts: portRange(rule.DestinationPortStart, rule.DestinationPortEnd),
		}
		accepting = append(accepting, plan.FirewallRule{Traffic: traffic, Peers: rule.peers()})
	}
	return accepting
}

// peers returns the addresses of the other side. A rule without a valid address counts as open to its whole family.
func (rule firewallRule) peers() []netipx.IPRange {
	start, end := rule.SourceAddressStart, rule.SourceAddressEnd
	if rule.Direction == "out" {
		start, end = rule.DestinationAddressStart, rule.DestinationAddressEnd
	}
	first, _ := netip.ParseAddr(start)
	last, _ := netip.ParseAddr(end)
	if first.IsValid() {
		return []netipx.IPRange{netipx.IPRangeFrom(first, last)}
	}
	var peers []netipx.IPRange
	if rule.Family != "IPv6" {
		peers = append(peers, netipx.RangeOfPrefix(config.AllIPv4))
	}
	if rule.Family != "IPv4" {
		peers = append(peers, netipx.RangeOfPrefix(config.AllIPv6))
	}
	return peers
}

// portRange leaves an end open where the rule has no number for it.
func portRange(start, end string) config.PortRange {
	ports := plan.AllPorts
	if first, err := strconv.Atoi(start); err == nil {
		ports.First = first
	}
	if last, err := strconv.Atoi(end); err == nil {
		ports.Last = last
	}
	return ports
}
