package machines

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// network always has a router, which costs nothing, and which gateways, routes and peerings need.
func (b *builder) network() error {
	s := b.Settings
	routes := sdk.RouterStaticRouteArray{}
	for _, name := range slices.Sorted(maps.Keys(s.StaticRoutes)) {
		route := s.StaticRoutes[name]
		routes = append(routes, &sdk.RouterStaticRouteArgs{Name: pulumi.String(name), Route: pulumi.String(route.Route.String()), Nexthop: pulumi.String(route.NextHop)})
	}
	router, err := sdk.NewRouter(b.ctx, b.id("router"), &sdk.RouterArgs{Name: b.title("router"), Labels: b.Labels(), StaticRoute: routes}, b.child())
	if err != nil {
		return err
	}
	network, err := sdk.NewNetwork(b.ctx, b.id("network"), &sdk.NetworkArgs{
		Name: b.title("network"), Zone: pulumi.String(s.Zone), Router: router.ID(), Labels: b.Labels(),
		IpNetwork: &sdk.NetworkIpNetworkArgs{
			Address: pulumi.String(s.NetworkCIDR.String()), Family: pulumi.String("IPv4"), Dhcp: pulumi.Bool(true),
			// On a node with a public address, this route would compete with that one's.
			DhcpDefaultRoute: pulumi.Bool(s.Access == config.AccessPrivate),
			DhcpDns:          pulumi.ToStringArray(b.resolvers()),

			DhcpRoutesConfiguration: dhcpRoutes(s),
		},
	}, b.child(b.protected()))
	if err != nil {
		return err
	}
	b.NetworkID = network.ID().ToStringOutput()

	for name, settings := range s.AllGateways() {
		gateway, err := b.gateway(name, settings, router, network)
		if err != nil {
			return err
		}
		if settings.Has("nat") {
			b.NATAddress = gateway.Addresses.ApplyT(func(addresses []sdk.GatewayAddress) string {
				for _, a := range addresses {
					return ptr.Deref(a.Address, "")
				}
				return ""
			}).(pulumi.StringOutput)
			b.routed = []pulumi.Resource{gateway}
		}
	}
	for name, peer := range s.Peerings {
		_, err := sdk.NewNetworkPeering(b.ctx, b.id("peering-"+name), &sdk.NetworkPeeringArgs{
			Name: b.title(name), ConfiguredStatus: pulumi.String("active"), Labels: b.Labels(),
			Network: &sdk.NetworkPeeringNetworkArgs{Uuid: network.ID()}, PeerNetwork: &sdk.NetworkPeeringPeerNetworkArgs{Uuid: pulumi.String(peer)},
		}, b.child())
		if err != nil {
			return err
		}
	}
	return nil
}

// Routed makes a resource wait until the network leads to the internet. It is an option, and not part of NetworkID,
// so that replacing a gateway replaces nothing else.
func (m *Machines) Routed() pulumi.ResourceOption {
	return pulumi.DependsOn(append([]pulumi.Resource{m.guarded}, m.routed...))
}

// resolvers leaves out IPv6 ones, which the private network cannot reach.
func (b *builder) resolvers() []string {
	var addresses []string
	for _, address := range b.Settings.DNSServers {
		if address.Is4() {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}
