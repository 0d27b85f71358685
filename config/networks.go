package config

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"

	"go4.org/netipx"
)

// This file checks the networks of the pods and the Services, and MetalLB's addresses.

func (c *Cluster) checkNetworks(r report) {
	pods, services := r.at("podCIDR"), r.at("serviceCIDR")
	if c.Provider != ProviderExisting {
		if !isIPv4Network(c.PodCIDR, 8, 24) {
			pods.addf("%s cannot hold pods; use an IPv4 network from /8 to /24, such as 10.244.0.0/16", c.PodCIDR)
		}
		if !isIPv4Network(c.ServiceCIDR, 12, 27) {
			services.addf("%s cannot hold Services; use an IPv4 network from /12 to /27, such as 10.96.0.0/16",
				c.ServiceCIDR)
		}
	}
	if c.Provider == ProviderKind || c.Provider.UsesKubeadm() {
		checkRoutable(pods, c.PodCIDR, "10.244.0.0/16")
		checkRoutable(services, c.ServiceCIDR, "10.96.0.0/16")
	}
	if !pods.failed() && c.PodCIDR.Overlaps(c.ServiceCIDR) {
		services.addf("%s overlaps podCIDR %s; move one of them", c.ServiceCIDR, c.PodCIDR)
	}
}

// isIPv4Network tells whether a network is an IPv4 one with a prefix length in the given range.
func isIPv4Network(network netip.Prefix, fewestBits, mostBits int) bool {
	return network.Addr().Is4() && fewestBits <= network.Bits() && network.Bits() <= mostBits
}

// unroutable has the networks in which Linux gives no machine an address, with what each is for.
var unroutable = map[netip.Prefix]string{
	netip.MustParsePrefix("127.0.0.0/8"): "loopback",
	netip.MustParsePrefix("224.0.0.0/4"): "multicast",
}

func checkRoutable(r report, network netip.Prefix, example string) {
	for reserved, purpose := range unroutable {
		if network.Overlaps(reserved) {
			r.addf("%s is reserved for %s; use a private network, such as %s", network, purpose, example)
		}
	}
}

const (
	// defaultNodeMask is the size of the network that Kubernetes gives each node for its pods.
	defaultNodeMask = 24
	// mostNodeBits limits how many such networks kubeadm allows. It looks only at the flag that ends in -ipv4.
	mostNodeBits = 16
)

// checkRoomForPods checks that the pods' network can be cut into one network for each node.
func (c *Cluster) checkRoomForPods(r report, nodes int) {
	bits := c.PodCIDR.Bits()
	if bits < 0 || bits > defaultNodeMask {
		return // checkNetworks reports such a network.
	}
	mask := c.checkNodeMask(r)
	if room := 1 << (mask - bits); nodes > room {
		r.at("podCIDR").addf("%s has room for %d nodes, not %d, as each gets a /%d; use a larger network",
			c.PodCIDR, room, nodes, mask)
	}
}

// checkNodeMask returns the size of the network that limits each node's pods. For a bad flag it returns the default.
func (c *Cluster) checkNodeMask(r report) int {
	if c.Kubeadm == nil {
		return defaultNodeMask
	}
	flags := c.Kubeadm.ControllerManagerArgs
	name := "node-cidr-mask-size"
	if flags[name] == "" {
		name += "-ipv4"
	}
	if flags[name] == "" || flags["allocate-node-cidrs"] == "false" {
		return defaultNodeMask
	}
	mask, err := strconv.Atoi(flags[name])
	least, most := c.PodCIDR.Bits(), 32
	if name == "node-cidr-mask-size-ipv4" {
		most = min(most, least+mostNodeBits)
	}
	if err != nil || mask < least || mask > most {
		r.at("kubeadm").at("controllerManagerArgs").at(name).addf(
			"%s does not divide podCIDR %s; use a number from %d to %d", show(flags[name]), c.PodCIDR, least, most)
		return defaultNodeMask
	}
	if c.mayAssignItsOwnAddresses() {
		return max(mask, defaultNodeMask)
	}
	return mask
}

// mayAssignItsOwnAddresses tells that the network plugin may ignore the networks that Kubernetes gives the nodes.
func (c *Cluster) mayAssignItsOwnAddresses() bool {
	return c.Cilium == nil || c.Cilium.HelmRelease != "" || c.Cilium.Chart.Values["ipam"] != nil
}

func (c *Cluster) checkMetalLB(r report) {
	at := r.at("addresses")
	isLocal := c.Provider == ProviderKind || c.Provider == ProviderSandbox
	if c.MetalLB.On() && len(c.MetalLB.Addresses) == 0 && !isLocal {
		at.addf("is required on this provider; list free addresses of the nodes' network")
	}
	var ranges []listedRange
	for i, text := range entries(c.MetalLB.Addresses) {
		first, last, _ := parseAddressRange(text)
		addresses := netipx.IPRangeFrom(first, last)
		ranges = append(ranges, listedRange{IPRange: addresses, index: i})
		for _, network := range []netip.Prefix{c.PodCIDR, c.ServiceCIDR} {
			if addresses.Overlaps(netipx.RangeOfPrefix(network)) {
				at.index(i).addf(
					"%s overlaps the cluster's own network %s; use addresses of the nodes' network", show(text), network)
			}
		}
	}
	// MetalLB's webhook refuses such a pool, and a sandbox runs none.
	if c.MetalLB.On() && c.Provider != ProviderSandbox {
		checkRangesAreApart(at, ranges)
	}
}

// listedRange is a range of addresses, with its place in a list.
type listedRange struct {
	netipx.IPRange
	index int
}

func checkRangesAreApart(list report, ranges []listedRange) {
	slices.SortFunc(ranges, func(a, b listedRange) int {
		return cmp.Or(a.From().Compare(b.From()), cmp.Compare(a.index, b.index))
	})
	var furthest listedRange
	for _, next := range ranges {
		if next.Overlaps(furthest.IPRange) {
			list.index(next.index).addf("%s overlaps %s; list each address once", next.IPRange, furthest.IPRange)
		}
		if furthest.To().Less(next.To()) {
			furthest = next
		}
	}
}
