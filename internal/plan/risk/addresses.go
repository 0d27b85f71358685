package risk

import (
	"net/netip"

	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
)

const everyone = "everyone"

// parseNetworks skips placeholders, which stand for the stack's own addresses.
func parseNetworks(networks []string) []netipx.IPRange {
	var ranges []netipx.IPRange
	for _, network := range networks {
		prefix, err := netip.ParsePrefix(network)
		if err == nil {
			ranges = append(ranges, netipx.RangeOfPrefix(prefix))
		}
	}
	return ranges
}

// onlyFamily returns the ranges that lie in all of IPv4, or in all of IPv6.
func onlyFamily(ranges []netipx.IPRange, family netip.Prefix) []netipx.IPRange {
	var inFamily []netipx.IPRange
	for _, addresses := range ranges {
		if family.Contains(addresses.From()) {
			inFamily = append(inFamily, addresses)
		}
	}
	return inFamily
}

func setOf(ranges []netipx.IPRange) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, addresses := range ranges {
		builder.AddRange(addresses)
	}
	set, _ := builder.IPSet() // The error only tells that a range was not valid, and was left out.
	return set
}

// describeExtra names the addresses that are in one list and not in the other. It returns "" if there are none.
func describeExtra(list, other []netipx.IPRange) string {
	all := setOf(list)
	var builder netipx.IPSetBuilder
	builder.AddSet(all)
	builder.RemoveSet(setOf(other))
	extra, _ := builder.IPSet() // Valid sets cause no error.

	// Nobody wants to read the internet less an allow-list, network by network.
	for _, internet := range []netip.Prefix{config.AllIPv4, config.AllIPv6} {
		if all.ContainsPrefix(internet) && extra.OverlapsPrefix(internet) {
			return everyone
		}
	}
	var names []string
	for _, addresses := range extra.Ranges() {
		if prefix, isPrefix := addresses.Prefix(); isPrefix {
			names = append(names, prefix.String())
		} else {
			names = append(names, addresses.String())
		}
	}
	return abridge(names)
}

// describeShutOut names the addresses that lose access. It returns "" if there are none.
func describeShutOut(before, after []netipx.IPRange) string {
	shutOut := describeExtra(before, after)
	if shutOut == everyone {
		return "all but the allow-list"
	}
	return shutOut
}
