package machines

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// gatewayAddress names a gateway's one public address, which its tunnels refer to.
const gatewayAddress = pulumi.String("public")

// replacedByKey is for tunnels. The plugin would take a new key as an update, and leave it out of its request.
var replacedByKey = pulumi.ReplaceOnChanges([]string{"ipsecAuthPsk"})

// registerGateway registers a gateway with its VPN connections.
func (b *builder) registerGateway(
	name string, settings config.Gateway, router, network *sdk.Resource,
) (*sdk.Gateway, error) {
	features := slices.Sorted(slices.Values(settings.Features))
	gateway, err := sdk.NewGateway(b.ctx, b.pulumiName("gateway-"+name), &sdk.GatewayArgs{
		Name:     b.cloudName(name),
		Zone:     pulumi.String(b.Settings.Zone),
		Plan:     pulumi.String(settings.Plan),
		Labels:   b.Labels(),
		Features: pulumi.ToStringArray(slices.Compact(features)),
		Router:   &sdk.GatewayRouterArgs{Id: router.ID()},
		Address:  &sdk.GatewayAddressArgs{Name: gatewayAddress},
	}, b.child(pulumi.DependsOn([]pulumi.Resource{network})))
	if err != nil {
		return nil, err
	}
	for connectionName, connection := range settings.Connections {
		// No name has a dot, so joining with dots gives each connection and tunnel a Pulumi name of its own.
		pulumiName := b.pulumiName(name + "." + connectionName)
		args := connectionArgs(connectionName, connection, gateway)
		created, err := sdk.NewGatewayConnection(b.ctx, pulumiName, args, b.child())
		if err != nil {
			return nil, err
		}
		for tunnelName, tunnel := range connection.Tunnels {
			args := tunnelArgs(tunnelName, tunnel, created)
			_, err := sdk.NewGatewayConnectionTunnel(b.ctx, pulumiName+"."+tunnelName, args, b.child(replacedByKey))
			if err != nil {
				return nil, err
			}
		}
	}
	return gateway, nil
}

func connectionArgs(name string, connection config.Connection, gateway *sdk.Gateway) *sdk.GatewayConnectionArgs {
	args := &sdk.GatewayConnectionArgs{
		Name:         pulumi.String(name),
		Gateway:      gateway.ID(),
		Type:         pulumi.String("ipsec"),
		LocalRoutes:  sdk.GatewayConnectionLocalRouteArray{},
		RemoteRoutes: sdk.GatewayConnectionRemoteRouteArray{},
	}
	for _, route := range slices.Sorted(maps.Keys(connection.LocalRoutes)) {
		args.LocalRoutes = append(args.LocalRoutes, &sdk.GatewayConnectionLocalRouteArgs{
			Name:          pulumi.String(route),
			Type:          pulumi.String("static"),
			StaticNetwork: pulumi.String(connection.LocalRoutes[route].String()),
		})
	}
	for _, route := range slices.Sorted(maps.Keys(connection.RemoteRoutes)) {
		args.RemoteRoutes = append(args.RemoteRoutes, &sdk.GatewayConnectionRemoteRouteArgs{
			Name:          pulumi.String(route),
			Type:          pulumi.String("static"),
			StaticNetwork: pulumi.String(connection.RemoteRoutes[route].String()),
		})
	}
	return args
}

func tunnelArgs(name string, tunnel config.IPsecTunnel, connection *sdk.Resource) *sdk.GatewayConnectionTunnelArgs {
	return &sdk.GatewayConnectionTunnelArgs{
		Name:             pulumi.String(name),
		ConnectionId:     connection.ID(),
		LocalAddressName: gatewayAddress,
		RemoteAddress:    pulumi.String(tunnel.RemoteAddress.String()),
		IpsecAuthPsk:     &sdk.GatewayConnectionTunnelIpsecAuthPskArgs{Psk: tunnel.PSK.Output()},
		IpsecProperties:  ipsecProperties(tunnel),
	}
}

// defaultProposals are what UpCloud gives a phase for which none are sent.
var defaultProposals = config.IPsecPhase{
	Algorithms: []string{"aes128", "aes256", "aes128gcm128", "aes256gcm128"},
	Integrity:  []string{"sha256", "sha384", "sha512"},
	DHGroups:   []int{14, 16, 18, 19, 20, 21},
}

// ipsecProperties sends UpCloud's default for each unset key, because the plugin keeps the last value of an input
// that is left out.
func ipsecProperties(tunnel config.IPsecTunnel) *sdk.GatewayConnectionTunnelIpsecPropertiesArgs {
	phase1, phase2 := tunnel.Phase1, tunnel.Phase2
	return &sdk.GatewayConnectionTunnelIpsecPropertiesArgs{
		ChildRekeyTime: pulumi.Int(cmp.Or(tunnel.ChildRekeyTime, 1440)),
		RekeyTime:      pulumi.Int(cmp.Or(tunnel.RekeyTime, 14400)),
		IkeLifetime:    pulumi.Int(cmp.Or(tunnel.IKELifetime, 86400)),
		DpdDelay:       pulumi.Int(cmp.Or(tunnel.DPDDelay, 30)),
		DpdTimeout:     pulumi.Int(cmp.Or(tunnel.DPDTimeout, 120)),

		Phase1Algorithms:          pulumi.ToStringArray(orDefault(phase1.Algorithms, defaultProposals.Algorithms)),
		Phase1IntegrityAlgorithms: pulumi.ToStringArray(orDefault(phase1.Integrity, defaultProposals.Integrity)),
		Phase1DhGroupNumbers:      pulumi.ToIntArray(orDefault(phase1.DHGroups, defaultProposals.DHGroups)),
		Phase2Algorithms:          pulumi.ToStringArray(orDefault(phase2.Algorithms, defaultProposals.Algorithms)),
		Phase2IntegrityAlgorithms: pulumi.ToStringArray(orDefault(phase2.Integrity, defaultProposals.Integrity)),
		Phase2DhGroupNumbers:      pulumi.ToIntArray(orDefault(phase2.DHGroups, defaultProposals.DHGroups)),
	}
}

func orDefault[T any](list, fallback []T) []T {
	if len(list) == 0 {
		return fallback
	}
	return list
}
