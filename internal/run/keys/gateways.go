package keys

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

var (
	reroutes     = outage(changed, "Traffic that took the old route goes another way, or nowhere.")
	joinsNetwork = all(
		exposure(added|replaced, "Another network can reach the private network.").inResources(),
		outage(removed|replaced, "Traffic to and from the other network stops."),
	)
	carriesNetworks = all(
		exposure(added|replaced, "More addresses can talk through the VPN.").when(widensVPN).inResources(),
		outage(removed|replaced, "The VPN stops carrying these addresses.").when(narrowsVPN),
	)
	proposes = all(
		// A list that is set takes the place of UpCloud's defaults.
		outage(set|removed, "The tunnel goes down unless the other side accepts a proposal that is left."),
		exposure(added, "The tunnel accepts a weak algorithm.").when(toAnyOf("sha1", "2", "5")),
	)
)

var gatewayKeys = merge(
	table{
		"staticRoutes": all(
			outage(added, "All traffic to the internet takes this route.").when(isDefaultRoute),
			outage(removed, "Traffic that took this route goes another way, or nowhere."),
		),
		"staticRoutes.NAME.route":   reroutes,
		"staticRoutes.NAME.nextHop": reroutes,
		"peerings":                  joinsNetwork,

		"gateways": all(
			exposure(added, "Another network can reach the private network.").when(hasConnections).inResources(),
			outage(added, "It takes the place of the stack's NAT gateway, so the nodes' outside address changes.").
				when(not(hasPublicNodes), isFirstNAT).inResources(),
			outage(removed, "Traffic through the gateway stops.").inResources(),
		),
		"gateways.NAME.features":    outage(changed, "The gateway is replaced, and gets a new address.").inResources(),
		"gateways.NAME.plan":        harmless,
		"gateways.NAME.connections": joinsNetwork,
	}.under("upcloud"),
	table{
		"localRoutes":                carriesNetworks,
		"remoteRoutes":               carriesNetworks,
		"tunnels":                    joinsNetwork,
		"tunnels.NAME.remoteAddress": joinsNetwork,
		"tunnels.NAME.psk": outage(changed, "The tunnel is replaced, and is down until the other side has the key.").
			inResources(),

		"tunnels.NAME.childRekeyTime": harmless,
		"tunnels.NAME.rekeyTime":      harmless,
		"tunnels.NAME.ikeLifetime":    harmless,
		"tunnels.NAME.dpdDelay":       harmless,
		"tunnels.NAME.dpdTimeout":     harmless,

		"tunnels.NAME.phase1.algorithms": proposes,
		"tunnels.NAME.phase1.integrity":  proposes,
		"tunnels.NAME.phase1.dhGroups":   proposes,
		"tunnels.NAME.phase2.algorithms": proposes,
		"tunnels.NAME.phase2.integrity":  proposes,
		"tunnels.NAME.phase2.dhGroups":   proposes,
	}.under("upcloud.gateways.NAME.connections.NAME"),
)

func isDefaultRoute(c change) bool { return c.after.UpCloud.StaticRoutes[c.entry].Route.Bits() == 0 }

func hasConnections(c change) bool { return len(c.after.UpCloud.Gateways[c.entry].Connections) > 0 }

func isFirstNAT(c change) bool {
	for _, gateway := range c.before.UpCloud.Gateways {
		if gateway.Has("nat") {
			return false
		}
	}
	return c.after.UpCloud.Gateways[c.entry].Has("nat")
}

func (c change) connectionIn(s *settings) config.Connection {
	return s.UpCloud.Gateways[c.names["gateways"]].Connections[c.names["connections"]]
}

// vpnRoutes returns the networks of the side of a connection that the change is to.
func (c change) vpnRoutes(s *settings) []string {
	routes := c.connectionIn(s).RemoteRoutes
	if _, isLocal := c.names["localRoutes"]; isLocal {
		routes = c.connectionIn(s).LocalRoutes
	}
	return networkTexts(slices.Collect(maps.Values(routes)))
}

func widensVPN(c change) bool  { return gains(c.vpnRoutes)(c) }
func narrowsVPN(c change) bool { return loses(c.vpnRoutes)(c) }

func networkTexts(networks []netip.Prefix) []string {
	var texts []string
	for _, network := range networks {
		texts = append(texts, network.String())
	}
	return texts
}
