package config

import (
	"cmp"
	"errors"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// StaticRoute is a route of the network's router.
type StaticRoute struct {
	// The destination network.
	Route netip.Prefix `json:"route" required:"a network"`
	// The next hop's address, or no-nexthop.
	NextHop string `json:"nextHop" format:"nextHop" required:"an address"`
}

// Gateway is a managed NAT or VPN gateway.
type Gateway struct {
	// What the gateway does. Changing this replaces the gateway, which then has a new address.
	Features []string `json:"features" enum:"nat,vpn" required:"nat, vpn or both"`
	// The plan. By default production if it has the vpn feature, and standard otherwise.
	Plan string `json:"plan"`
	// IPsec connections, by name.
	Connections map[string]Connection `json:"connections" keys:"name"`
}

// Connection joins networks over IPsec.
type Connection struct {
	// The networks on this side, by name.
	LocalRoutes map[string]netip.Prefix `json:"localRoutes" keys:"name"`
	// The networks on the other side, by name.
	RemoteRoutes map[string]netip.Prefix `json:"remoteRoutes" keys:"name"`
	// The tunnels, by name.
	Tunnels map[string]IPsecTunnel `json:"tunnels" keys:"name"`
}

// IPsecTunnel is one tunnel of a connection. A key that is not set gets UpCloud's default.
type IPsecTunnel struct {
	// The public address of the other side.
	RemoteAddress netip.Addr `json:"remoteAddress" required:"an address"`
	// The pre-shared key. Changing it replaces the tunnel.
	PSK Secret `json:"psk" format:"psk" required:"a key, with --secret"`
	// Seconds until a child SA gets a new key.
	ChildRekeyTime int `json:"childRekeyTime" min:"1" max:"31536000"`
	// Seconds until the IKE SA gets a new key.
	RekeyTime int `json:"rekeyTime" min:"1" max:"31536000"`
	// Seconds that the IKE SA lasts.
	IKELifetime int `json:"ikeLifetime" min:"1" max:"31536000"`
	// Seconds between checks for a dead peer.
	DPDDelay int `json:"dpdDelay" min:"1" max:"86400"`
	// Seconds until a silent peer counts as dead.
	DPDTimeout int `json:"dpdTimeout" min:"1" max:"86400"`
	// The proposals of phase 1.
	Phase1 IPsecPhase `json:"phase1"`
	// The proposals of phase 2.
	Phase2 IPsecPhase `json:"phase2"`
}

// IPsecPhase lists what one phase may agree on.
type IPsecPhase struct {
	// Ciphers.
	Algorithms []string `json:"algorithms" enum:"aes128,aes192,aes256,aes128gcm16,aes192gcm16,aes256gcm16,aes128gcm128,aes192gcm128,aes256gcm128"`
	// Integrity algorithms.
	Integrity []string `json:"integrity" enum:"sha1,sha256,sha384,sha512,aes128gmac,aes256gmac"`
	// Diffie-Hellman groups: 2, 5, 14 to 16, 18 to 21, or 24.
	DHGroups []int `json:"dhGroups" min:"2" max:"24"`
}

// Has tells whether the gateway has a feature.
func (g Gateway) Has(feature string) bool {
	return slices.ContainsFunc(g.Features, func(f string) bool { return strings.EqualFold(f, feature) })
}

func (g *Gateway) defaults() {
	if g.Has("vpn") {
		g.Plan = cmp.Or(g.Plan, "production")
	}
	g.Plan = cmp.Or(g.Plan, "standard")
}

// tunnelsByPlan is how many IPsec tunnels each plan of a gateway allows.
var tunnelsByPlan = map[string]int{"development": 0, "standard": 0, "production": 2, "advanced": 10}

func (g *Gateway) check(r report) {
	tunnels := 0
	for _, connection := range g.Connections {
		tunnels += len(connection.Tunnels)
	}
	limit, known := tunnelsByPlan[g.Plan]
	switch {
	case len(g.Connections) > 0 && !g.Has("vpn"):
		r.at("connections").addf("need the vpn feature; add it to features")
	case known && limit == 0 && g.Has("vpn"):
		r.at("plan").addf("%q does NAT only; use production or advanced", g.Plan)
	case known && tunnels > limit:
		r.at("plan").addf("%q allows %d tunnels, not %d; use a larger plan", g.Plan, limit, tunnels)
	}
}

func (c *Connection) check(r report) {
	if len(c.LocalRoutes)+len(c.RemoteRoutes) == 0 {
		r.addf("has no route; set localRoutes and remoteRoutes")
	}
	checkRoutes(r.at("localRoutes"), c.LocalRoutes)
	checkRoutes(r.at("remoteRoutes"), c.RemoteRoutes)
}

func checkRoutes(r report, routes map[string]netip.Prefix) {
	for name, network := range routes {
		if !network.IsValid() {
			r.at(name).addf("has no network; set one such as 10.1.0.0/16")
		}
	}
}

func (p *IPsecPhase) check(r report) {
	for i, group := range entries(p.DHGroups) {
		if !slices.Contains([]int{2, 5, 14, 15, 16, 18, 19, 20, 21, 24}, group) {
			r.at("dhGroups").index(i).addf("%d is not offered; use 2, 5, 14 to 16, 18 to 21, or 24", group)
		}
	}
}

// defaultNAT names the gateway that private access adds.
const defaultNAT = "nat"

// AllGateways returns the configured gateways, and a NAT gateway if private nodes need one.
func (u UpCloud) AllGateways() map[string]Gateway {
	all := map[string]Gateway{}
	hasNAT := false
	for _, gateway := range u.Gateways {
		if gateway.Has("nat") {
			hasNAT = true
		}
	}
	if u.Access == AccessPrivate && !hasNAT {
		all[defaultNAT] = Gateway{Features: []string{"nat"}, Plan: u.NATPlan}
	}
	maps.Copy(all, u.Gateways)
	return all
}

// checkGateways allows one NAT gateway.
func (u *UpCloud) checkGateways(r report) {
	natGateway := ""
	for _, name := range slices.Sorted(maps.Keys(u.Gateways)) {
		doesNAT := u.Gateways[name].Has("nat")
		switch {
		case doesNAT && natGateway != "":
			r.at(name).at("features").addf("has nat, as has gateway %q; keep one", natGateway)
		case doesNAT:
			natGateway = name
		case name == defaultNAT:
			r.at(name).addf("is the name of the NAT gateway; choose another, or add the nat feature")
		}
	}
}

var pskPattern = regexp.MustCompile(`^[a-zA-Z1-9_.][a-zA-Z0-9_.]{7,63}$`)

func psk(text string) (string, error) {
	if !pskPattern.MatchString(text) {
		return "", errors.New(
			"is not a key that UpCloud takes; use 8 to 64 letters, digits, '_' and '.', not starting with 0")
	}
	return text, nil
}

func nextHop(text string) (string, error) {
	if _, err := netip.ParseAddr(text); err != nil && !strings.EqualFold(text, "no-nexthop") {
		return "", errors.New("is not a next hop; write an IP address, or no-nexthop")
	}
	return strings.ToLower(text), nil
}

func uuidText(text string) (string, error) {
	id, err := uuid.Parse(text)
	if err != nil {
		return "", errors.New("is not a UUID; copy it from UpCloud's control panel")
	}
	return id.String(), nil
}
