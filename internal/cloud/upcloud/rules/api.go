package rules

import (
	"net/netip"

	"github.com/slipway-platform/slipway/config"
)

// MaxMatchers is UpCloud's limit for one rule of a load balancer. Two rules intersect, so a list cannot be split.
const MaxMatchers = 100

// APINetworks lists the IPv4 networks that may reach the API: the load balancer has no IPv6 address.
func APINetworks(peers []string) []netip.Prefix {
	var networks []netip.Prefix
	for _, network := range config.Peers(peers).Prefixes() {
		if network.Addr().Is4() {
			networks = append(networks, network)
		}
	}
	return networks
}

// FrontendNetworks is APINetworks with the nodes' own network.
func (p Policy) FrontendNetworks() []netip.Prefix {
	return APINetworks(append([]string{p.UpCloud.NetworkCIDR.String()}, p.Firewall.APIAllow...))
}
