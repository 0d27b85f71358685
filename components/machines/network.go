package machines

import (
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// These are UpCloud's names for the two types of network.
const (
	publicNetwork  = "public"
	privateNetwork = "private"
)

// registerNetwork registers the private network with its router, gateways and peerings.
func (b *builder) registerNetwork() error {
	settings := b.Settings
	router, err := b.registerRouter()
	if err != nil {
		return err
	}
	network, err := sdk.NewNetwork(b.ctx, b.pulumiName("network"), &sdk.NetworkArgs{
		Name:   b.cloudName("network"),
		Zone:   pulumi.String(settings.Zone),
		Router: router.ID(),
		Labels: b.Labels(),
		IpNetwork: &sdk.NetworkIpNetworkArgs{
			Address: pulumi.String(settings.NetworkCIDR.String()),
			Family:  pulumi.String("IPv4"),
			Dhcp:    pulumi.Bool(true),
			// On a node with a public address, this route would compete with the public default route.
			DhcpDefaultRoute:        pulumi.Bool(settings.Access == config.AccessPrivate),
			DhcpDns:                 pulumi.ToStringArray(b.resolvers()),
			DhcpRoutesConfiguration: dhcpRoutes(settings),
		},
	}, b.child(b.protected()))
	if err != nil {
		return err
	}
	b.NetworkID = network.ID().ToStringOutput()

	for name, gatewaySettings := range settings.AllGateways() {
		gateway, err := b.registerGateway(name, gatewaySettings, router, network)
		if err != nil {
			return err
		}
		if gatewaySettings.Has("nat") {
			b.NATAddress = gateway.Addresses.ApplyT(firstAddress).(pulumi.StringOutput)
			b.natGateway = gateway
		}
	}
	for name, peer := range settings.Peerings {
		_, err := sdk.NewNetworkPeering(b.ctx, b.pulumiName("peering-"+name), &sdk.NetworkPeeringArgs{
			Name:             b.cloudName(name),
			ConfiguredStatus: pulumi.String("active"),
			Labels:           b.Labels(),
			Network:          &sdk.NetworkPeeringNetworkArgs{Uuid: network.ID()},
			PeerNetwork:      &sdk.NetworkPeeringPeerNetworkArgs{Uuid: pulumi.String(peer)},
		}, b.child())
		if err != nil {
			return err
		}
	}
	return nil
}

// registerRouter is unconditional, because a router costs nothing, and gateways, routes and peerings need one.
func (b *builder) registerRouter() (*sdk.Resource, error) {
	routes := sdk.RouterStaticRouteArray{}
	for _, name := range slices.Sorted(maps.Keys(b.Settings.StaticRoutes)) {
		route := b.Settings.StaticRoutes[name]
		routes = append(routes, &sdk.RouterStaticRouteArgs{
			Name:    pulumi.String(name),
			Route:   pulumi.String(route.Route.String()),
			Nexthop: pulumi.String(route.NextHop),
		})
	}
	return sdk.NewRouter(b.ctx, b.pulumiName("router"), &sdk.RouterArgs{
		Name:        b.cloudName("router"),
		Labels:      b.Labels(),
		StaticRoute: routes,
	}, b.child())
}

func firstAddress(addresses []sdk.GatewayAddress) string {
	if len(addresses) == 0 {
		return ""
	}
	return ptr.Deref(addresses[0].Address, "")
}

// Routed makes a resource wait until the network leads to the internet. It is an option, and not part of NetworkID,
// so that replacing a gateway replaces nothing else.
func (m *Machines) Routed() pulumi.ResourceOption {
	after := []pulumi.Resource{m.guard}
	if m.natGateway != nil {
		after = append(after, m.natGateway)
	}
	return pulumi.DependsOn(after)
}

// resolvers leaves out the IPv6 DNS servers, which the private network cannot reach.
func (b *builder) resolvers() []string {
	var addresses []string
	for _, address := range b.Settings.DNSServers {
		if address.Is4() {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}
