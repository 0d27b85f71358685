package fake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
)

type router struct {
	identity
	Type         string        `json:"type"`
	StaticRoutes []staticRoute `json:"static_routes"`
}

type staticRoute struct {
	Name    string `json:"name"`
	Route   string `json:"route"`
	Nexthop string `json:"nexthop"`
	Type    string `json:"type"`
}

type network struct {
	identity
	Type       string `json:"type"`
	Zone       string `json:"zone"`
	Router     string `json:"router,omitempty"`
	IPNetworks struct {
		// The array makes a change merge into the one entry.
		IPNetwork [1]ipNetwork `json:"ip_network"`
	} `json:"ip_networks"`

	// last is the address that was handed out last. That a freed one is not used again at once is a guess.
	last netip.Addr
}

type ipNetwork struct {
	Address          netip.Prefix    `json:"address"`
	Family           string          `json:"family"`
	Gateway          string          `json:"gateway"`
	DHCP             string          `json:"dhcp"`
	DHCPDefaultRoute string          `json:"dhcp_default_route"`
	DHCPDNS          []string        `json:"dhcp_dns,omitempty"`
	DHCPRoutes       []string        `json:"dhcp_routes,omitempty"`
	DHCPRouting      json.RawMessage `json:"dhcp_routes_configuration"`
}

func (n *network) subnet() *ipNetwork { return &n.IPNetworks.IPNetwork[0] }

func (n *network) nextAddress() string {
	n.last = n.last.Next()
	return n.last.String()
}

// publicAddress comes from the ranges that are kept for benchmarks.
func (a *API) publicAddress(family string) string {
	a.serial++
	if family == "IPv6" {
		return fmt.Sprintf("2001:2::%x", a.serial)
	}
	return fmt.Sprintf("198.19.%d.%d", a.serial/250, a.serial%250+1)
}

func (a *API) routeNetworks() {
	routerAt := a.routers.byID("ROUTER")
	networkAt := a.networks.byID("NETWORK")
	a.handle("POST /router", http.StatusCreated, a.createRouter)
	a.handle("GET /router", http.StatusOK, a.listRouters)
	a.handle("GET /router/{id}", http.StatusOK, on(routerAt, a.showRouter))
	a.handle("PATCH /router/{id}", http.StatusOK, on(routerAt, a.updateRouter))
	a.handle("DELETE /router/{id}", http.StatusNoContent, on(routerAt, a.deleteRouter))
	a.handle("POST /network", http.StatusCreated, a.createNetwork)
	a.handle("GET /network", http.StatusOK, a.listNetworks)
	a.handle("GET /network/{id}", http.StatusOK, on(networkAt, showNetwork))
	a.handle("PUT /network/{id}", http.StatusOK, on(networkAt, a.updateNetwork))
	a.handle("DELETE /network/{id}", http.StatusNoContent, on(networkAt, a.deleteNetwork))
}

func (a *API) createRouter(c *call) (any, error) {
	r := &router{Type: "normal"}
	if err := c.unwrap("router", r); err != nil {
		return nil, err
	}
	r.UUID = a.newUUID("04")
	a.routers = append(a.routers, r)
	a.note(Create, "Router", r.UUID)
	return a.showRouter(c, r)
}

func (a *API) listRouters(c *call) (any, error) {
	return wrap("routers", wrap("router", selected(c, a.routers))), nil
}

// showRouter guesses, from the client's types, that routes have a type and that a NAT gateway adds one of its own.
func (a *API) showRouter(_ *call, r *router) (any, error) {
	view := struct {
		router
		Networks map[string][]reference `json:"attached_networks"`
	}{*r, wrap("network", a.networksOf(r))}
	view.StaticRoutes = []staticRoute{}
	for _, route := range r.StaticRoutes {
		route.Type = "user"
		view.StaticRoutes = append(view.StaticRoutes, route)
	}
	for _, g := range a.gateways {
		if g.Routers[0].UUID == r.UUID && slices.Contains(g.Features, "nat") {
			nat := staticRoute{Name: "nat-" + g.UUID[:8], Route: "0.0.0.0/0", Nexthop: "100.69.0.1", Type: "service"}
			view.StaticRoutes = append(view.StaticRoutes, nat)
		}
	}
	return wrap("router", view), nil
}

func (a *API) networksOf(r *router) []reference {
	attached := []reference{}
	for _, n := range a.networks {
		if n.Router == r.UUID {
			attached = append(attached, reference{n.UUID})
		}
	}
	return attached
}

func (a *API) updateRouter(c *call, r *router) (any, error) {
	if err := c.unwrap("router", r); err != nil {
		return nil, err
	}
	a.note(Update, "Router", r.UUID)
	return a.showRouter(c, r)
}

func (a *API) deleteRouter(_ *call, r *router) (any, error) {
	hasGateway := slices.ContainsFunc(a.gateways, func(g *gateway) bool { return g.Routers[0].UUID == r.UUID })
	if hasGateway || len(a.networksOf(r)) > 0 { // That the API refuses this is a guess.
		return nil, refuse(http.StatusConflict, "ROUTER_ATTACHED", "The router is in use.")
	}
	a.routers.remove(r)
	a.note(Delete, "Router", r.UUID)
	return nil, nil
}

func (a *API) createNetwork(c *call) (any, error) {
	n := &network{Type: "private"}
	n.subnet().DHCPRouting = json.RawMessage(`{"effective_routes_auto_population": {"enabled": "no"}}`)
	if err := c.unwrap("network", n); err != nil {
		return nil, err
	}
	n.UUID = a.newUUID("03")
	n.last = n.subnet().Address.Addr()
	n.subnet().Gateway = n.nextAddress()
	a.networks = append(a.networks, n)
	a.note(Create, "Network", n.UUID)
	return showNetwork(c, n)
}

func (a *API) listNetworks(c *call) (any, error) {
	return wrap("networks", wrap("network", selected(c, a.networks))), nil
}

func showNetwork(_ *call, n *network) (any, error) { return wrap("network", n), nil }

func (a *API) updateNetwork(c *call, n *network) (any, error) {
	if err := c.unwrap("network", n); err != nil {
		return nil, err
	}
	a.note(Update, "Network", n.UUID)
	return showNetwork(c, n)
}

func (a *API) deleteNetwork(_ *call, n *network) (any, error) {
	inUse := slices.ContainsFunc(a.servers, func(s *server) bool { return s.isOn(n) }) ||
		slices.ContainsFunc(a.balancers, func(b *balancer) bool { return b.isOn(n) }) ||
		slices.ContainsFunc(a.clusters, func(k *cluster) bool { return k.Network == n.UUID }) ||
		slices.ContainsFunc(a.peerings, func(p *peering) bool { return p.Network.UUID == n.UUID })
	if inUse { // That the API refuses this is a guess.
		return nil, refuse(http.StatusConflict, "NETWORK_NOT_EMPTY", "The network is in use.")
	}
	a.networks.remove(n)
	a.note(Delete, "Network", n.UUID)
	return nil, nil
}
