package config

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"
)

// Anywhere is the entry that opens a list of addresses to the whole internet.
const Anywhere = "anywhere"

// Firewall says who may connect to the servers and the API. All other inbound traffic is dropped.
type Firewall struct {
	// Who may connect to the Kubernetes API. Each entry is a CIDR, an address, a range written FIRST-LAST, or anywhere.
	APIAllow []string `json:"apiAllow" format:"peer" required:"your networks, or to anywhere"`
	// Who may connect by SSH, written like apiAllow. It is required on the upcloud provider, and not allowed on uks.
	SSHAllow []string `json:"sshAllow" format:"peer"`
	// More ports to open on nodes that have a public address.
	Ports []Opening `json:"ports"`
	// Drops what servers send from their public address, except for DNS, NTP, HTTP, HTTPS, the tunnel, the servers that
	// other keys name, such as gitops.url, and what outboundAllow lists.
	DenyOutbound bool `json:"denyOutbound"`
	// More destinations that servers may connect to from their public address. You need this even without denyOutbound:
	// the firewall is stateless, so it lets replies in only from destinations that it knows.
	OutboundAllow []Destination `json:"outboundAllow"`
}

// Opening lets the given addresses connect to ports of the nodes.
type Opening struct {
	// A port, or a range such as 8000-8100.
	Ports string `json:"ports" format:"ports" required:"a port or a range"`
	// The protocol.
	Protocol string `json:"protocol" default:"tcp" enum:"tcp,udp"`
	// Who may connect, written like apiAllow.
	From []string `json:"from" format:"peer" required:"networks, or to anywhere"`
	// Opens the ports only on nodes of this role.
	Role Role `json:"role" enum:"control-plane,worker"`
	// Opens the ports only on nodes of this pool.
	Pool string `json:"pool" format:"name"`
}

// Destination lets the servers connect to ports at the given addresses.
type Destination struct {
	// A port, or a range such as 8000-8100.
	Ports string `json:"ports" format:"ports" required:"a port or a range"`
	// The protocol.
	Protocol string `json:"protocol" default:"tcp" enum:"tcp,udp"`
	// The addresses that servers may connect to, written like apiAllow.
	To []string `json:"to" format:"peer" required:"networks, or to anywhere"`
}

// PortRange is a range of ports, both ends included. The zero value means any port.
type PortRange struct{ First, Last int }

// Contains tells whether a port is in the range.
func (p PortRange) Contains(port int) bool {
	return p == PortRange{} || p.First <= port && port <= p.Last
}

// ParsePorts reads a port or FIRST-LAST.
func ParsePorts(text string) (PortRange, error) {
	from, to, isRange := strings.Cut(text, "-")
	if !isRange {
		to = from
	}
	first, _ := strconv.Atoi(strings.TrimSpace(from))
	last, _ := strconv.Atoi(strings.TrimSpace(to))
	if first < 1 || last < first || last > 65535 {
		return PortRange{}, errors.New("is not a port or a range; write one such as 8080 or 8000-8100, from 1 to 65535")
	}
	return PortRange{First: first, Last: last}, nil
}

func (p PortRange) String() string {
	if p.First == p.Last {
		return strconv.Itoa(p.First)
	}
	return fmt.Sprintf("%d-%d", p.First, p.Last)
}

func ports(text string) (string, error) {
	parsed, err := ParsePorts(text)
	return parsed.String(), err
}

func peer(text string) (string, error) {
	if strings.EqualFold(text, Anywhere) {
		return Anywhere, nil
	}
	return addressRange(text)
}

// The whole of each address family.
var (
	AllIPv4 = netip.MustParsePrefix("0.0.0.0/0")
	AllIPv6 = netip.MustParsePrefix("::/0")
)

// Peers returns the addresses in a resolved list such as APIAllow. Order and overlap make no difference.
func Peers(list []string) *netipx.IPSet {
	var builder netipx.IPSetBuilder
	for _, text := range list {
		if text == Anywhere {
			builder.AddPrefix(AllIPv4)
			builder.AddPrefix(AllIPv6)
			continue
		}
		if first, last, clean := parseAddressRange(text); clean != "" {
			builder.AddRange(netipx.IPRangeFrom(first, last))
		}
	}
	set, _ := builder.IPSet() // It fails only on an invalid range, and none was added.
	return set
}

// IsWorld tells whether a resolved list holds every IPv4 address or every IPv6 address.
func IsWorld(list []string) bool {
	set := Peers(list)
	return set.ContainsPrefix(AllIPv4) || set.ContainsPrefix(AllIPv6)
}

// Lists returns each list of who may connect, by its path under firewall.
func (f Firewall) Lists() map[string][]string {
	lists := map[string][]string{"apiAllow": f.APIAllow, "sshAllow": f.SSHAllow}
	for i, opening := range f.Ports {
		lists[fmt.Sprintf("ports[%d].from", i)] = opening.From
	}
	return lists
}

func (f *Firewall) check(r report) {
	for path, list := range f.Lists() {
		spelledOut := slices.ContainsFunc(list, func(text string) bool {
			return text == Anywhere || strings.HasSuffix(text, "/0")
		})
		if IsWorld(list) && !spelledOut {
			r.child(r.path + "." + path).addf("adds up to the whole internet; write anywhere if you mean that")
		}
	}
}

// CheckAgainst reports the resolved settings that do not fit the servers. managed is true for the uks provider.
func (f Firewall) CheckAgainst(u UpCloud, managed bool) error {
	r := newReport("firewall")
	provider := ProviderUpCloud
	if managed {
		provider = ProviderUKS
	}
	f.checkAgainst(r, u, provider)
	return r.err()
}

func (f *Firewall) checkAgainst(r report, u UpCloud, provider Provider) {
	filtersNodes := keysSet{
		"ports":         len(f.Ports) > 0,
		"denyOutbound":  f.DenyOutbound,
		"outboundAllow": len(f.OutboundAllow) > 0,
	}
	if provider == ProviderUKS {
		filtersNodes["sshAllow"] = len(f.SSHAllow) > 0
		r.refuseKeys("would have no effect: UpCloud runs the nodes of a managed cluster; remove it", filtersNodes)
	} else if u.Access == AccessPrivate {
		r.refuseKeys("would have no effect: private nodes have no public address, the only place where UpCloud filters; "+
			"remove it, or use upcloud.loadBalancer.frontends", filtersNodes)
	}
	if apiAllow := r.at("apiAllow"); apiAllow.clean() && !hasIPv4(f.APIAllow) {
		apiAllow.addf("has no IPv4 address, and the load balancer has no other; add one")
	}
	if provider == ProviderUpCloud {
		sshAllow := r.at("sshAllow")
		if len(f.SSHAllow) == 0 {
			sshAllow.addf("is required; set it to your networks, or to anywhere")
		} else if sshAllow.clean() && !hasIPv4(f.SSHAllow) && !u.IPv6 {
			sshAllow.addf("has no IPv4 address, so nobody could connect; add one, or set upcloud.ipv6")
		}
	}
	for i, opening := range entries(f.Ports) {
		at := r.at("ports").index(i)
		pool, exists := u.Pools[opening.Pool]
		switch {
		case !exists && opening.Pool != "":
			at.at("pool").addf("%q is not in upcloud.pools; use one of those", opening.Pool)
		case exists && opening.Role != "" && opening.Role != pool.Role:
			at.at("role").addf("%q is not the role of pool %q, so no node would match; remove one of them",
				opening.Role, opening.Pool)
		}
	}
}

func hasIPv4(list []string) bool { return Peers(list).OverlapsPrefix(AllIPv4) }
