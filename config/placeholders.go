package config

import (
	"regexp"

	"go4.org/netipx"
)

// documentationNetworks are reserved for examples, so no real machine has an address in them.
var documentationNetworks = Peers([]string{"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"})

// exampleUUID matches the UUIDs that examples make up, which are all zeros except at their ends.
var exampleUUID = regexp.MustCompile(`^..000000-0000-.000-.000-0000000000..$`)

const exampleAddressMessage = "%s is an example address that belongs to nobody; put your own there"

// Placeholders reports the addresses that are reserved for documentation. With them, nobody could connect.
func (f Firewall) Placeholders() error {
	r := newReport("firewall")
	f.checkPlaceholders(r)
	return r.err()
}

func (f Firewall) checkPlaceholders(r report) {
	for path, list := range f.Lists() {
		for _, text := range list {
			first, last, _ := parseAddressRange(text)
			if documentationNetworks.ContainsRange(netipx.IPRangeFrom(first, last)) {
				r.child(r.path+"."+path).addf(exampleAddressMessage, text)
			}
		}
	}
}

// Placeholders reports the addresses and UUIDs that were copied from an example. With them, the stack cannot work.
func (u UpCloud) Placeholders() error {
	r := newReport("upcloud")
	u.checkPlaceholders(r)
	return r.err()
}

func (u UpCloud) checkPlaceholders(r report) {
	for _, address := range u.DNSServers {
		if documentationNetworks.Contains(address) {
			r.at("dnsServers").addf(exampleAddressMessage, address)
		}
	}
	for gatewayName, gateway := range u.Gateways {
		for connectionName, connection := range gateway.Connections {
			tunnels := r.at("gateways").at(gatewayName).at("connections").at(connectionName).at("tunnels")
			for tunnelName, tunnel := range connection.Tunnels {
				if documentationNetworks.Contains(tunnel.RemoteAddress) {
					tunnels.at(tunnelName).at("remoteAddress").addf(exampleAddressMessage, tunnel.RemoteAddress)
				}
			}
		}
	}
	for name, network := range u.Peerings {
		if exampleUUID.MatchString(network) {
			r.at("peerings").at(name).addf(
				"%s is an example that names no network; put the other network's UUID there", network)
		}
	}
}
