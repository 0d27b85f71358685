package advice

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
)

var (
	// privateNetworks are not routed on the internet, but can be between machines.
	privateNetworks = []string{"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"}
	// specialNetworks are the unspecified, loopback, link-local, multicast and broadcast addresses.
	specialNetworks = []string{
		"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "255.255.255.255", "::/127", "fe80::/10", "ff00::/8",
	}
	// spareNetworks are reserved for examples, benchmarks and future use, so no server on the internet is in them.
	spareNetworks = []string{"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "198.18.0.0/15", "240.0.0.0/4"}

	special   = config.Peers(specialNetworks)
	notPublic = config.Peers(slices.Concat(privateNetworks, specialNetworks))
	// freeToUse has the addresses that a network of one's own can take without hiding somebody's servers.
	freeToUse = config.Peers(slices.Concat(privateNetworks, spareNetworks))
)

func setOf(networks ...netip.Prefix) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, network := range networks {
		builder.AddPrefix(network)
	}
	set, _ := builder.IPSet() // It leaves out an invalid network.
	return set
}

// without returns the addresses of a set that are not in another.
func without(set, other *netipx.IPSet) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	builder.AddSet(set)
	builder.RemoveSet(other)
	rest, _ := builder.IPSet() // It fails only on an invalid range, and sets have none.
	return rest
}

// isWithin tells whether every address of a set is in another.
func isWithin(set, other *netipx.IPSet) bool {
	for _, addresses := range set.Ranges() {
		if !other.ContainsRange(addresses) {
			return false
		}
	}
	return true
}

// isWide tells whether a set has more public addresses than one organization does: as many as an IPv4 /8, or an
// IPv6 /16.
func isWide(set *netipx.IPSet) bool {
	count := 0
	for _, network := range without(set, notPublic).Prefixes() {
		if network.Addr().Is4() {
			count += 1 << (32 - network.Bits())
		} else if network.Bits() <= 16 {
			return true
		}
	}
	return count >= 1<<24
}

// ownNetwork warns of a network of the stack's that takes addresses which have another use.
func (w *Warnings) ownNetwork(path string, network netip.Prefix) {
	if !freeToUse.ContainsPrefix(network) {
		w.addf(path, "%s is not a private network, so whatever else has those addresses cannot be reached; "+
			"use one inside 10.0.0.0/8, 172.16.0.0/12 or 192.168.0.0/16", network)
	}
}

// hostOf returns the host of a URL, of a HOST:PORT or of a registry with a path. It returns "" for any other text.
func hostOf(text string) string {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

// addressOf returns the IP address that a host is written as. For a name it returns one that no network contains.
func addressOf(host string) netip.Addr {
	address, _ := netip.ParseAddr(host)
	return address
}

// isLoopback tells that a host means whichever machine or pod connects to it.
func isLoopback(host string) bool {
	address := addressOf(host)
	return host == "localhost" || address.IsLoopback() || address.IsUnspecified()
}

// isServiceName tells that only the cluster's DNS knows a host.
func isServiceName(host string) bool {
	return strings.HasSuffix(host, ".svc") || strings.HasSuffix(host, ".cluster.local")
}

// hasPrivateSuffix tells that a name ends as those of a private network do.
func hasPrivateSuffix(host string) bool {
	lastLabel := host[strings.LastIndex(host, ".")+1:]
	return slices.Contains([]string{"local", "localhost", "internal", "lan", "home", "corp", "arpa", "test"}, lastLabel)
}

// unencrypted warns of a URL that crosses the internet without TLS.
func (w *Warnings) unencrypted(path, address, consequence string) {
	host := hostOf(address)
	isPublic := strings.Contains(host, ".") && !isServiceName(host) && !hasPrivateSuffix(host)
	if ip, err := netip.ParseAddr(host); err == nil {
		isPublic = !notPublic.Contains(ip)
	}
	if isPublic && strings.HasPrefix(address, "http://") {
		w.addf(path, "uses plain HTTP, so anyone on the way to %s can %s; use an https URL", host, consequence)
	}
}

// usedByNodes warns of a server that the nodes themselves must reach, but which only pods or one machine can.
func (w *Warnings) usedByNodes(path, address string) {
	const fix = "use an address outside the cluster that every node reaches"
	switch host := hostOf(address); {
	case isLoopback(host):
		w.addf(path, "%s is each node's own address, not this machine's; %s", host, fix)
	case isServiceName(host):
		w.addf(path, "%s is known only to pods, and the nodes do not use the cluster's DNS; %s", host, fix)
	}
}

// guardedPorts names what listens on the ports of a node that should not be open to everyone.
var guardedPorts = map[int]string{
	22:             "SSH",
	2379:           "etcd",
	2380:           "etcd",
	4244:           "Hubble",
	config.APIPort: "the Kubernetes API",
	10250:          "the kubelet",
	10255:          "the kubelet",
	10257:          "the controller manager",
	10259:          "the scheduler",
}
