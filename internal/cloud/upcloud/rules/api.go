package rules

import (
	"net/netip"

	"github.com/slipway-platform/slipway/config"
)

// MaxMatchers is UpCloud's limit on the networks in one rule of a load balancer. A longer list cannot be split over two
// rules, since each rule rejects every address that it does not list.
const MaxMatchers = 100

// APINetworks lists the IPv4 networks that may connect to the API. The load balancer has no IPv6 address.
func APINetworks(peers []string) []netip.Prefix {
	var networks []netip.Prefix
	for _, network := range config.Peers(peers).Prefixes() {
		if network.Addr().Is4() {
			networks = append(networks, network)
		}
	}
	return networks
}

// FrontendNetworks lists the networks that the API's frontend admits: firewall.apiAllow and the nodes' own network.
func (p Policy) FrontendNetworks() []netip.Prefix {
	return APINetworks(append([]string{p.UpCloud.NetworkCIDR.String()}, p.Firewall.APIAllow...))
}
