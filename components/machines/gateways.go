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

func (b *builder) gateway(name string, s config.Gateway, router, network *sdk.Resource) (*sdk.Gateway, error) {
	gateway, err := sdk.NewGateway(b.ctx, b.id("gateway-"+name), &sdk.GatewayArgs{
		Name: b.title(name), Zone: pulumi.String(b.Settings.Zone), Plan: pulumi.String(s.Plan), Labels: b.Labels(),
		Features: pulumi.ToStringArray(slices.Compact(slices.Sorted(slices.Values(s.Features)))),
		Router:   &sdk.GatewayRouterArgs{Id: router.ID()},
		Address:  &sdk.GatewayAddressArgs{Name: gatewayAddress},
	}, b.child(pulumi.DependsOn([]pulumi.Resource{network})))
	if err != nil {
		return nil, err
	}
	for connectionName, c := range s.Connections {
		args := &sdk.GatewayConnectionArgs{
			Name: pulumi.String(connectionName), Gateway: gateway.ID(), Type: pulumi.String("ipsec"),
			LocalRoutes: sdk.GatewayConnectionLocalRouteArray{}, RemoteRoutes: sdk.GatewayConnectionRemoteRouteArray{},
		}
		for _, route := range slices.Sorted(maps.Keys(c.LocalRoutes)) {
			args.LocalRoutes = append(args.LocalRoutes, &sdk.GatewayConnectionLocalRouteArgs{
				Name: pulumi.String(route), Type: pulumi.String("static"), StaticNetwork: pulumi.String(c.LocalRoutes[route].String()),
			})
		}
		for _, route := range slices.Sorted(maps.Keys(c.RemoteRoutes)) {
			args.RemoteRoutes = append(args.RemoteRoutes, &sdk.GatewayConnectionRemoteRouteArgs{
				Name: pulumi.String(route), Type: pulumi.String("static"), StaticNetwork: pulumi.String(c.RemoteRoutes[route].String()),
			})
		}
		id := b.id(name + "." + connectionName) // no name has a dot, so no two paths join alike
		connection, err := sdk.NewGatewayConnection(b.ctx, id, args, b.child())
		if err != nil {
			return nil, err
		}
		for tunnelName, t := range c.Tunnels {
			_, err := sdk.NewGatewayConnectionTunnel(b.ctx, id+"."+tunnelName, &sdk.GatewayConnectionTunnelArgs{
				Name: pulumi.String(tunnelName), ConnectionId: connection.ID(), LocalAddressName: gatewayAddress,
				RemoteAddress:   pulumi.String(t.RemoteAddress.String()),
				IpsecAuthPsk:    &sdk.GatewayConnectionTunnelIpsecAuthPskArgs{Psk: t.PSK.Output()},
				IpsecProperties: ipsecProperties(t),
			}, b.child(replacedByKey))
			if err != nil {
				return nil, err
			}
		}
	}
	return gateway, nil
}

// usualProposals are what UpCloud gives a phase for which none are sent.
var usualProposals = config.IPsecPhase{
	Algorithms: []string{"aes128", "aes256", "aes128gcm128", "aes256gcm128"},
	Integrity:  []string{"sha256", "sha384", "sha512"},
	DHGroups:   []int{14, 16, 18, 19, 20, 21},
}

// ipsecProperties sends UpCloud's default for each unset key, since the plugin keeps the last value of what is left out.
func ipsecProperties(t config.IPsecTunnel) *sdk.GatewayConnectionTunnelIpsecPropertiesArgs {
	return &sdk.GatewayConnectionTunnelIpsecPropertiesArgs{
		ChildRekeyTime: pulumi.Int(cmp.Or(t.ChildRekeyTime, 1440)),
		RekeyTime:      pulumi.Int(cmp.Or(t.RekeyTime, 14400)),
		IkeLifetime:    pulumi.Int(cmp.Or(t.IKELifetime, 86400)),
		DpdDelay:       pulumi.Int(cmp.Or(t.DPDDelay, 30)),
		DpdTimeout:     pulumi.Int(cmp.Or(t.DPDTimeout, 120)),

		Phase1Algorithms:          pulumi.ToStringArray(orUsual(t.Phase1.Algorithms, usualProposals.Algorithms)),
		Phase1IntegrityAlgorithms: pulumi.ToStringArray(orUsual(t.Phase1.Integrity, usualProposals.Integrity)),
		Phase1DhGroupNumbers:      pulumi.ToIntArray(orUsual(t.Phase1.DHGroups, usualProposals.DHGroups)),
		Phase2Algorithms:          pulumi.ToStringArray(orUsual(t.Phase2.Algorithms, usualProposals.Algorithms)),
		Phase2IntegrityAlgorithms: pulumi.ToStringArray(orUsual(t.Phase2.Integrity, usualProposals.Integrity)),
		Phase2DhGroupNumbers:      pulumi.ToIntArray(orUsual(t.Phase2.DHGroups, usualProposals.DHGroups)),
	}
}

func orUsual[T any](list, usual []T) []T {
	if len(list) == 0 {
		return usual
	}
	return list
}
