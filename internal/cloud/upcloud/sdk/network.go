package sdk

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// NetworkArgs are the inputs of NewNetwork.
type NetworkArgs struct {
	Name      pulumi.StringInput
	Zone      pulumi.StringInput
	Router    pulumi.StringInput
	Labels    pulumi.StringMapInput
	IpNetwork *NetworkIpNetworkArgs
}

// NewNetwork registers a Network of UpCloud's plugin.
func NewNetwork(ctx *pulumi.Context, name string, args *NetworkArgs, opts ...pulumi.ResourceOption) (*Resource, error) {
	return register[Resource](ctx, "Network", name, args, opts)
}

// NetworkIpNetworkArgs is an object within the inputs of a resource.
type NetworkIpNetworkArgs struct {
	Address          pulumi.StringInput
	Family           pulumi.StringInput
	Dhcp             pulumi.BoolInput
	DhcpDefaultRoute pulumi.BoolInput
	DhcpDns          pulumi.StringArrayInput

	DhcpRoutesConfiguration *NetworkIpNetworkDhcpRoutesConfigurationArgs
}

// NetworkIpNetworkDhcpRoutesConfigurationArgs is an object within the inputs of a resource.
type NetworkIpNetworkDhcpRoutesConfigurationArgs struct {
	EffectiveRoutesAutoPopulation *NetworkIpNetworkDhcpRoutesConfigurationEffectiveRoutesAutoPopulationArgs
}

// NetworkIpNetworkDhcpRoutesConfigurationEffectiveRoutesAutoPopulationArgs says which routes DHCP hands out.
type NetworkIpNetworkDhcpRoutesConfigurationEffectiveRoutesAutoPopulationArgs struct {
	Enabled             pulumi.BoolInput
	FilterByDestination pulumi.StringArrayInput
}

// RouterArgs are the inputs of NewRouter.
type RouterArgs struct {
	Name        pulumi.StringInput
	Labels      pulumi.StringMapInput
	StaticRoute RouterStaticRouteArray
}

// NewRouter registers a Router of UpCloud's plugin.
func NewRouter(ctx *pulumi.Context, name string, args *RouterArgs, opts ...pulumi.ResourceOption) (*Resource, error) {
	return register[Resource](ctx, "Router", name, args, opts)
}

// RouterStaticRouteArgs is one entry of a RouterStaticRouteArray.
type RouterStaticRouteArgs struct {
	Name    pulumi.StringInput
	Route   pulumi.StringInput
	Nexthop pulumi.StringInput
}

// RouterStaticRouteArray is a list input.
type RouterStaticRouteArray []*RouterStaticRouteArgs

// NetworkPeeringArgs are the inputs of NewNetworkPeering.
type NetworkPeeringArgs struct {
	Name             pulumi.StringInput
	ConfiguredStatus pulumi.StringInput
	Labels           pulumi.StringMapInput
	Network          *NetworkPeeringNetworkArgs
	PeerNetwork      *NetworkPeeringPeerNetworkArgs
}

// NewNetworkPeering registers a NetworkPeering of UpCloud's plugin.
func NewNetworkPeering(
	ctx *pulumi.Context, name string, args *NetworkPeeringArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "NetworkPeering", name, args, opts)
}

// NetworkPeeringNetworkArgs is an object within the inputs of a resource.
type NetworkPeeringNetworkArgs struct {
	Uuid pulumi.StringInput
}

// NetworkPeeringPeerNetworkArgs is an object within the inputs of a resource.
type NetworkPeeringPeerNetworkArgs struct {
	Uuid pulumi.StringInput
}
