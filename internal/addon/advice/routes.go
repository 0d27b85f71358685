package advice

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

// This file looks at the private network at UpCloud, and at its ways to other networks.

// otherNetworks returns the destination of each static route and each VPN's remote route, by its path.
func otherNetworks(u config.UpCloud) map[string]netip.Prefix {
	networks := map[string]netip.Prefix{}
	for name, route := range u.StaticRoutes {
		networks["upcloud.staticRoutes."+name+".route"] = route.Route
	}
	for path, connection := range connections(u) {
		for name, network := range connection.RemoteRoutes {
			networks[path+".remoteRoutes."+name] = network
		}
	}
	return networks
}

// connections returns the connections of all VPN gateways, by their path.
func connections(u config.UpCloud) map[string]config.Connection {
	all := map[string]config.Connection{}
	for gatewayName, gateway := range u.Gateways {
		for name, connection := range gateway.Connections {
			all["upcloud.gateways."+gatewayName+".connections."+name] = connection
		}
	}
	return all
}

// isLinked tells that machines of other private networks can reach the nodes.
func isLinked(u config.UpCloud) bool { return len(u.Peerings)+len(otherNetworks(u)) > 0 }

// overlap warns of a route to addresses that are also on this side. A default route is meant to be one.
func (w *Warnings) overlap(path string, route netip.Prefix, ownPath string, own netip.Prefix) {
	if route.Bits() > 0 && route.Overlaps(own) {
		w.addf(path, "%s overlaps %s %s, and those addresses cannot be reached on both sides; move or narrow one of them",
			route, ownPath, own)
	}
}

func (w *Warnings) routesIntoCluster(c config.Cluster, u config.UpCloud) {
	for path, route := range otherNetworks(u) {
		for ownPath, own := range clusterNetworks(c) {
			w.overlap(path, route, ownPath, own)
		}
	}
	for _, address := range u.DNSServers {
		w.insideCluster("upcloud.dnsServers", address, c)
	}
}

func (w *Warnings) privateNetwork(u config.UpCloud) {
	w.ownNetwork("upcloud.networkCIDR", u.NetworkCIDR)
	w.routes(u)
	w.dnsServers(u)
	for name, gateway := range u.Gateways {
		w.unknown("upcloud.gateways."+name+".plan", "plan", gateway.Plan, gatewayPlans)
	}
	local := []netip.Prefix{u.NetworkCIDR}
	for _, route := range u.StaticRoutes {
		local = append(local, route.Route)
	}
	onThisSide := setOf(local...)
	for path, connection := range connections(u) {
		w.connection(path, connection)
		for name, network := range connection.LocalRoutes {
			if !onThisSide.OverlapsPrefix(network) && len(u.Peerings) == 0 {
				w.addf(path+".localRoutes."+name, "%s is not on this side, so it carries no node's traffic; use %s",
					network, u.NetworkCIDR)
			}
		}
	}
	peeringByNetwork := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(u.Peerings)) {
		if other, isPeered := peeringByNetwork[u.Peerings[name]]; isPeered {
			w.addf("upcloud.peerings."+name, "names the same network as %q; keep one", other)
		}
		peeringByNetwork[u.Peerings[name]] = name
	}
}

func (w *Warnings) routes(u config.UpCloud) {
	for path, route := range otherNetworks(u) {
		w.overlap(path, route, "upcloud.networkCIDR", u.NetworkCIDR)
		if route.Addr().Is6() {
			w.addf(path, "%s is IPv6, which the private network does not carry; remove it", route)
		}
		if route == config.AllIPv4 && u.Access == config.AccessPrivate {
			w.addf(path, "%s competes with the NAT gateway for the nodes' way to the internet; name the networks", route)
		}
	}
	nameByRoute := map[netip.Prefix]string{}
	for _, name := range slices.Sorted(maps.Keys(u.StaticRoutes)) {
		route, path := u.StaticRoutes[name], "upcloud.staticRoutes."+name
		if hop := addressOf(route.NextHop); hop.IsValid() && !u.NetworkCIDR.Contains(hop) {
			w.addf(path+".nextHop", "%s is outside upcloud.networkCIDR %s, so the router cannot reach it; "+
				"use the address of a server in that network", hop, u.NetworkCIDR)
		}
		if other, isRouted := nameByRoute[route.Route]; isRouted {
			w.addf(path+".route", "%s is also the destination of %q; keep one", route.Route, other)
		}
		nameByRoute[route.Route] = name
	}
}

func (w *Warnings) dnsServers(u config.UpCloud) {
	routed := setOf(append(slices.Collect(maps.Values(otherNetworks(u))), u.NetworkCIDR)...)
	for _, address := range u.DNSServers {
		isUnrouted := notPublic.Contains(address) && !routed.Contains(address) && len(u.Peerings) == 0
		if special.Contains(address) || isUnrouted {
			w.addf("upcloud.dnsServers", "nothing leads from the servers to %s, so they could look up no name; "+
				"use another, or add a route to it", address)
		}
	}
}

func (w *Warnings) connection(path string, connection config.Connection) {
	if len(connection.Tunnels) == 0 || len(connection.LocalRoutes) == 0 || len(connection.RemoteRoutes) == 0 {
		w.addf(path, "carries nothing unless it has localRoutes, remoteRoutes and tunnels; set all three")
	}
	for name, tunnel := range connection.Tunnels {
		at := path + ".tunnels." + name
		if notPublic.Contains(tunnel.RemoteAddress) || tunnel.RemoteAddress.Is6() {
			w.addf(at+".remoteAddress", "%s cannot be reached from the gateway; use the other side's public IPv4 address",
				tunnel.RemoteAddress)
		}
		if tunnel.IKELifetime != 0 && tunnel.RekeyTime >= tunnel.IKELifetime {
			w.addf(at+".rekeyTime", "is not below ikeLifetime, so the tunnel drops before it gets a new key; lower it")
		}
		if tunnel.DPDTimeout != 0 && tunnel.DPDDelay >= tunnel.DPDTimeout {
			w.addf(at+".dpdDelay", "is not below dpdTimeout, so a quiet peer counts as dead; lower it")
		}
		for key, phase := range map[string]config.IPsecPhase{"phase1": tunnel.Phase1, "phase2": tunnel.Phase2} {
			hasWeakGroup := slices.Contains(phase.DHGroups, 2) || slices.Contains(phase.DHGroups, 5)
			if hasWeakGroup || slices.Contains(phase.Integrity, "sha1") {
				w.addf(at+"."+key, "allows sha1 or group 2 or 5, which are weak; use sha256 and group 14, or higher")
			}
		}
	}
}
