package machines

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// privateRanges hold the networks of peerings, whose addresses the settings do not tell.
var privateRanges = []string{"10.0.0.0/8", "100.64.0.0/10", "172.16.0.0/12", "192.168.0.0/16"}

// dhcpRoutes makes DHCP hand out the router's routes. Without them, a server with a public address would send
// everything outside its own network to the internet. It returns nil if the router has only a default route.
func dhcpRoutes(settings config.UpCloud) *sdk.NetworkIpNetworkDhcpRoutesConfigurationArgs {
	var destinations []string
	hasDefault := false
	for _, network := range routedNetworks(settings) {
		if network.Bits() == 0 {
			hasDefault = true
		} else {
			destinations = append(destinations, network.String())
		}
	}
	if len(settings.Peerings) > 0 {
		destinations = append(destinations, privateRanges...)
	}
	if len(destinations) == 0 {
		return nil
	}
	routes := &sdk.NetworkIpNetworkDhcpRoutesConfigurationEffectiveRoutesAutoPopulationArgs{Enabled: pulumi.Bool(true)}
	// The router's default route would compete with that of the public address, so it is filtered out.
	if hasDefault && settings.Access == config.AccessPublic {
		slices.Sort(destinations)
		routes.FilterByDestination = pulumi.ToStringArray(slices.Compact(destinations))
	}
	return &sdk.NetworkIpNetworkDhcpRoutesConfigurationArgs{EffectiveRoutesAutoPopulation: routes}
}

// routedNetworks lists where the static routes and the gateways lead.
func routedNetworks(settings config.UpCloud) []netip.Prefix {
	var networks []netip.Prefix
	for _, route := range settings.StaticRoutes {
		networks = append(networks, route.Route)
	}
	for _, gateway := range settings.AllGateways() {
		if gateway.Has("nat") {
			networks = append(networks, config.AllIPv4)
		}
		for _, connection := range gateway.Connections {
			networks = slices.AppendSeq(networks, maps.Values(connection.RemoteRoutes))
		}
	}
	return networks
}
