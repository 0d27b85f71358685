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

// Anywhere spells out that a list is open to the world.
const Anywhere = "anywhere"

// Firewall says who may reach the servers and the API. All else that comes in is dropped.
type Firewall struct {
	// Who may reach the Kubernetes API: CIDRs, addresses, FIRST-LAST ranges, or anywhere.
	APIAllow []string `json:"apiAllow" format:"peer" required:"your networks, or to anywhere"`
	// Who may reach SSH, in the same form. Required, but refused on uks.
	SSHAllow []string `json:"sshAllow" format:"peer"`
	// More ports to open on nodes that have a public address.
	Ports []Opening `json:"ports"`
	// Drops what servers send from their public address, except DNS, NTP, HTTP, HTTPS, the tunnel and outboundAllow.
	DenyOutbound bool `json:"denyOutbound"`
	// More that servers may connect to from their public address. The firewall keeps no state, so it lets replies in
	// only for these, even without denyOutbound.
	OutboundAllow []Destination `json:"outboundAllow"`
}

// Opening lets peers reach ports of nodes.
type Opening struct {
	// A port, or a range such as 8000-8100.
	Ports string `json:"ports" format:"ports" required:"a port or a range"`
	// The protocol.
	Protocol string `json:"protocol" default:"tcp" enum:"tcp,udp"`
	// Who may connect, in the form of apiAllow.
	From []string `json:"from" format:"peer" required:"networks, or to anywhere"`
	// Limits it to nodes of one role.
	Role Role `json:"role" enum:"control-plane,worker"`
	// Limits it to one pool.
	Pool string `json:"pool" format:"name"`
}

// Destination lets servers reach ports of peers.
type Destination struct {
	// A port, or a range such as 8000-8100.
	Ports string `json:"ports" format:"ports" required:"a port or a range"`
	// The protocol.
	Protocol string `json:"protocol" default:"tcp" enum:"tcp,udp"`
	// Where to, in the form of apiAllow.
	To []string `json:"to" format:"peer" required:"networks, or to anywhere"`
}

// PortRange includes both ends. The zero value means any port.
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
	return PortRange{first, last}, nil
}

func (p PortRange) String() string {
	if p.First == p.Last {
		return strconv.Itoa(p.First)
	}
	return fmt.Sprintf("%d-%d", p.First, p.Last)
}

func ports(text string) (string, error) {
	p, err := ParsePorts(text)
	return p.String(), err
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

// Peers joins a resolved list of peers, so that order and overlap make no difference.
func Peers(list []string) *netipx.IPSet {
	var b netipx.IPSetBuilder
	for _, text := range list {
		if text == Anywhere {
			b.AddPrefix(AllIPv4)
			b.AddPrefix(AllIPv6)
		} else if first, last, clean := parseAddressRange(text); clean != "" {
			b.AddRange(netipx.IPRangeFrom(first, last))
		}
	}
	set, _ := b.IPSet() // only valid ranges were added
	return set
}

// IsWorld tells whether a list of peers holds a whole address family.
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
		spelledOut := slices.ContainsFunc(list, func(text string) bool { return text == Anywhere || strings.HasSuffix(text, "/0") })
		if IsWorld(list) && !spelledOut {
			r.child(r.path + "." + path).addf("adds up to the whole internet; write anywhere if you mean that")
		}
	}
}

// CheckAgainst reports what does not fit the machines. managed tells that UpCloud runs the nodes.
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
	unfiltered := ""
	if provider == ProviderUKS {
		unfiltered = "UpCloud runs the nodes of a managed cluster; remove it"
	} else if u.Access == AccessPrivate {
		unfiltered = "private nodes have no public address, the only place where UpCloud filters; remove it, or use upcloud.loadBalancer.frontends"
	}
	for key, set := range map[string]bool{"ports": len(f.Ports) > 0, "denyOutbound": f.DenyOutbound, "outboundAllow": len(f.OutboundAllow) > 0} {
		if set && unfiltered != "" {
			r.at(key).addf("would have no effect: %s", unfiltered)
		}
	}
	if provider == ProviderUpCloud && len(f.SSHAllow) == 0 {
		r.at("sshAllow").addf("is required; set it to your networks, or to anywhere")
	}
	if provider == ProviderUKS && len(f.SSHAllow) > 0 {
		r.at("sshAllow").addf("would have no effect: %s", unfiltered)
	}
	hasIPv4 := func(list []string) bool { return Peers(list).OverlapsPrefix(AllIPv4) }
	if r.at("apiAllow").clean() && !hasIPv4(f.APIAllow) {
		r.at("apiAllow").addf("has no IPv4 address, and the load balancer has no other; add one")
	}
	if provider == ProviderUpCloud && r.at("sshAllow").clean() && !hasIPv4(f.SSHAllow) && !u.IPv6 {
		r.at("sshAllow").addf("has no IPv4 address, so nobody could connect; add one, or set upcloud.ipv6")
	}
	for i, opening := range entries(f.Ports) {
		if pool, ok := u.Pools[opening.Pool]; !ok && opening.Pool != "" {
			r.at("ports").index(i).at("pool").addf("%q is not in upcloud.pools; use one of those", opening.Pool)
		} else if ok && opening.Role != "" && opening.Role != pool.Role {
			r.at("ports").index(i).at("role").addf("%q is not the role of pool %q, so no node would match; remove one of them", opening.Role, opening.Pool)
		}
	}
}
