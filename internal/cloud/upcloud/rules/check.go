package rules

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/config"
)

// Check says, a line for each public address of the stack, what happens to an inbound packet and why.
func Check(cfg *config.Stack, packet Packet) (string, error) {
	if !cfg.Cluster.Provider.OnUpCloud() {
		return "", fmt.Errorf("provider %q has no firewall of ours", cfg.Cluster.Provider)
	}
	p := Policy{Firewall: *cfg.Firewall, UpCloud: *cfg.UpCloud, Tunnel: cfg.Tunnel.On()}
	var b strings.Builder
	say := func(where string, accept bool, why string) {
		verdict := "drop"
		if accept {
			verdict = "accept"
		}
		fmt.Fprintf(&b, "%-7s %s: %s\n", verdict, where, why)
	}
	if cfg.Cluster.Provider == config.ProviderUKS {
		accept, why := allowListVerdict(APINetworks(p.Firewall.APIAllow), packet)
		say("managed API, whatever the port", accept, why)
		if p.UpCloud.LoadBalancer.ServesIngress() {
			say("ingress, on its own ports", true, "its load balancer is public")
		}
		if p.UpCloud.Access == config.AccessPublic {
			say("nodes", true, "a managed cluster's public addresses are not filtered")
		}
		return b.String(), nil
	}
	accept, why := p.frontendVerdict(packet)
	say("load balancer", accept, why)

	servers := map[string]config.Node{config.Bastion: {Name: config.Bastion}}
	if p.UpCloud.Access == config.AccessPublic {
		clear(servers)
		for _, node := range p.UpCloud.Nodes() {
			servers["pool "+node.Pool()] = node
		}
	}
	for _, where := range slices.Sorted(maps.Keys(servers)) {
		list, err := p.Server(servers[where])
		if err != nil {
			return "", err
		}
		rule, number := Decide(list, packet)
		say(where, rule.Accept, fmt.Sprintf("rule %d, %s", number, rule.Why))
	}
	return b.String(), nil
}

func (p Policy) frontendVerdict(packet Packet) (accept bool, why string) {
	if packet.Protocol != "tcp" || packet.Remote.Is6() {
		return false, "it takes only TCP over IPv4"
	}
	for name, frontend := range p.UpCloud.AllFrontends() {
		switch {
		case frontend.Port != packet.LocalPort:
		case name == config.FrontendAPI:
			return allowListVerdict(p.FrontendNetworks(), packet)
		case frontend.IsPublic():
			return true, "frontend " + name + " is public"
		default:
			return p.UpCloud.NetworkCIDR.Contains(packet.Remote), "frontend " + name + " is internal"
		}
	}
	return false, "no frontend has this port"
}

func allowListVerdict(networks []netip.Prefix, packet Packet) (accept bool, why string) {
	for _, network := range networks {
		if network.Contains(packet.Remote) {
			return true, "in " + network.String() + ", by firewall.apiAllow or as the nodes' network"
		}
	}
	return false, "not in firewall.apiAllow"
}
