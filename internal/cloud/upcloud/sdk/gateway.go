package sdk

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// GatewayArgs are the inputs of NewGateway.
type GatewayArgs struct {
	Name     pulumi.StringInput
	Zone     pulumi.StringInput
	Plan     pulumi.StringInput
	Features pulumi.StringArrayInput
	Labels   pulumi.StringMapInput
	Router   *GatewayRouterArgs
	Address  *GatewayAddressArgs
}

// NewGateway registers a Gateway of UpCloud's plugin.
func NewGateway(ctx *pulumi.Context, name string, args *GatewayArgs, opts ...pulumi.ResourceOption) (*Gateway, error) {
	return register[Gateway](ctx, "Gateway", name, args, opts)
}

// GatewayRouterArgs is an object within the inputs of a resource.
type GatewayRouterArgs struct {
	Id pulumi.StringInput
}

// GatewayAddressArgs is an object within the inputs of a resource.
type GatewayAddressArgs struct {
	Name pulumi.StringInput
}

// Gateway has the outputs that Slipway reads.
type Gateway struct {
	pulumi.CustomResourceState

	Addresses GatewayAddressArrayOutput `pulumi:"addresses"`
}

// GatewayAddress is one entry of Gateway.Addresses.
type GatewayAddress struct {
	Address *string `pulumi:"address"`
}

// GatewayAddressArrayOutput is a list output.
type GatewayAddressArrayOutput struct{ *pulumi.OutputState }

// ElementType implements pulumi.Output.
func (GatewayAddressArrayOutput) ElementType() reflect.Type {
	return reflect.TypeFor[[]GatewayAddress]()
}

func init() { pulumi.RegisterOutputType(GatewayAddressArrayOutput{}) }

// GatewayConnectionArgs are the inputs of NewGatewayConnection.
type GatewayConnectionArgs struct {
	Name         pulumi.StringInput
	Gateway      pulumi.StringInput
	Type         pulumi.StringInput
	LocalRoutes  GatewayConnectionLocalRouteArray
	RemoteRoutes GatewayConnectionRemoteRouteArray
}

// NewGatewayConnection registers a GatewayConnection of UpCloud's plugin.
func NewGatewayConnection(
	ctx *pulumi.Context, name string, args *GatewayConnectionArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "GatewayConnection", name, args, opts)
}

// GatewayConnectionLocalRouteArgs is one entry of a GatewayConnectionLocalRouteArray.
type GatewayConnectionLocalRouteArgs struct {
	Name          pulumi.StringInput
	Type          pulumi.StringInput
	StaticNetwork pulumi.StringInput
}

// GatewayConnectionLocalRouteArray is a list input.
type GatewayConnectionLocalRouteArray []*GatewayConnectionLocalRouteArgs

// GatewayConnectionRemoteRouteArgs is one entry of a GatewayConnectionRemoteRouteArray.
type GatewayConnectionRemoteRouteArgs struct {
	Name          pulumi.StringInput
	Type          pulumi.StringInput
	StaticNetwork pulumi.StringInput
}

// GatewayConnectionRemoteRouteArray is a list input.
type GatewayConnectionRemoteRouteArray []*GatewayConnectionRemoteRouteArgs

// GatewayConnectionTunnelArgs are the inputs of NewGatewayConnectionTunnel.
type GatewayConnectionTunnelArgs struct {
	Name             pulumi.StringInput
	ConnectionId     pulumi.StringInput
	LocalAddressName pulumi.StringInput
	RemoteAddress    pulumi.StringInput
	IpsecAuthPsk     *GatewayConnectionTunnelIpsecAuthPskArgs
	IpsecProperties  *GatewayConnectionTunnelIpsecPropertiesArgs
}

// NewGatewayConnectionTunnel registers a GatewayConnectionTunnel of UpCloud's plugin.
func NewGatewayConnectionTunnel(
	ctx *pulumi.Context, name string, args *GatewayConnectionTunnelArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "GatewayConnectionTunnel", name, args, opts)
}

// GatewayConnectionTunnelIpsecAuthPskArgs is an object within the inputs of a resource.
type GatewayConnectionTunnelIpsecAuthPskArgs struct {
	Psk pulumi.StringInput
}

// GatewayConnectionTunnelIpsecPropertiesArgs is an object within the inputs of a resource.
type GatewayConnectionTunnelIpsecPropertiesArgs struct {
	ChildRekeyTime            pulumi.IntInput
	RekeyTime                 pulumi.IntInput
	IkeLifetime               pulumi.IntInput
	DpdDelay                  pulumi.IntInput
	DpdTimeout                pulumi.IntInput
	Phase1Algorithms          pulumi.StringArrayInput
	Phase1IntegrityAlgorithms pulumi.StringArrayInput
	Phase1DhGroupNumbers      pulumi.IntArrayInput
	Phase2Algorithms          pulumi.StringArrayInput
	Phase2IntegrityAlgorithms pulumi.StringArrayInput
	Phase2DhGroupNumbers      pulumi.IntArrayInput
}
