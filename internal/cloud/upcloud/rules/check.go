package rules

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

// Check says what happens to an inbound packet and why, in one line for each public address of the stack.
func Check(cfg *config.Stack, packet Packet) (string, error) {
	if !cfg.Cluster.Provider.OnUpCloud() {
		return "", fmt.Errorf("provider %q has no firewall of ours", cfg.Cluster.Provider)
	}
	policy := Policy{Firewall: *cfg.Firewall, UpCloud: *cfg.UpCloud, Tunnel: cfg.Tunnel.On()}
	policy.Needs = policy.Unmet(Needs(*cfg))
	if cfg.Cluster.Provider == config.ProviderUKS {
		return policy.checkManaged(packet), nil
	}
	return policy.checkServers(packet)
}

func verdictLine(where string, accept bool, why string) string {
	verdict := "drop"
	if accept {
		verdict = "accept"
	}
	return fmt.Sprintf("%-7s %s: %s\n", verdict, where, why)
}

func (p Policy) checkManaged(packet Packet) string {
	accept, why := allowListVerdict(APINetworks(p.Firewall.APIAllow), packet)
	lines := verdictLine("managed API, whatever the port", accept, why)
	if p.UpCloud.LoadBalancer.ServesIngress() {
		lines += verdictLine("ingress, on its own ports", true, "its load balancer is public")
	}
	if p.UpCloud.Access == config.AccessPublic {
		lines += verdictLine("nodes", true, "a managed cluster's public addresses are not filtered")
	}
	return lines
}

func (p Policy) checkServers(packet Packet) (string, error) {
	accept, why := p.frontendVerdict(packet)
	lines := verdictLine("load balancer", accept, why)

	// The nodes of a pool have the same rules, so one of them stands for all.
	publicServers := map[string]config.Node{}
	if p.UpCloud.Access == config.AccessPublic {
		for _, node := range p.UpCloud.Nodes() {
			publicServers["pool "+node.Pool()] = node
		}
	} else {
		publicServers[config.Bastion] = config.Node{Name: config.Bastion}
	}
	for _, where := range slices.Sorted(maps.Keys(publicServers)) {
		list, err := p.Server(publicServers[where])
		if err != nil {
			return "", err
		}
		rule, number := Decide(list, packet)
		lines += verdictLine(where, rule.Accept, fmt.Sprintf("rule %d, %s", number, rule.Why))
	}
	return lines, nil
}

func (p Policy) frontendVerdict(packet Packet) (accept bool, why string) {
	if packet.Protocol != "tcp" || packet.Remote.Is6() {
		return false, "it takes only TCP over IPv4"
	}
	for name, frontend := range p.UpCloud.AllFrontends() {
		if frontend.Port != packet.LocalPort {
			continue
		}
		switch {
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
