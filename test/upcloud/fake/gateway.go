package fake

import (
	"encoding/json"
	"net/http"
	"slices"
)

type gateway struct {
	identity
	Zone             string             `json:"zone"`
	Plan             string             `json:"plan"`
	Features         []string           `json:"features"`
	ConfiguredStatus string             `json:"configured_status"`
	OperationalState string             `json:"operational_state"`
	Routers          [1]reference       `json:"routers"`
	Addresses        [1]gatewayAddress  `json:"addresses"`
	Connections      table[*connection] `json:"connections"`
}

type gatewayAddress struct {
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
}

type connection struct {
	identity
	Type         string          `json:"type"`
	LocalRoutes  json.RawMessage `json:"local_routes"`
	RemoteRoutes json.RawMessage `json:"remote_routes"`
	Tunnels      table[*tunnel]  `json:"tunnels"`

	gateway *gateway
}

func (c *connection) id() string { return c.gateway.UUID + "/" + c.UUID }

type tunnel struct {
	identity
	LocalAddress     part           `json:"local_address"`
	RemoteAddress    gatewayAddress `json:"remote_address"`
	OperationalState string         `json:"operational_state"`
	IPsec            ipsec          `json:"ipsec"`

	connection *connection
}

func (t *tunnel) id() string { return t.connection.id() + "/" + t.UUID }

// ipsec has no field for the key, which the API never returns.
type ipsec struct {
	Authentication struct {
		Authentication string `json:"authentication"`
	} `json:"authentication"`
	ChildRekeyTime   int      `json:"child_rekey_time"`
	RekeyTime        int      `json:"rekey_time"`
	IKELifetime      int      `json:"ike_lifetime"`
	DPDDelay         int      `json:"dpd_delay"`
	DPDTimeout       int      `json:"dpd_timeout"`
	Phase1Algorithms []string `json:"phase1_algorithms"`
	Phase1Integrity  []string `json:"phase1_integrity_algorithms"`
	Phase1DHGroups   []int    `json:"phase1_dh_group_numbers"`
	Phase2Algorithms []string `json:"phase2_algorithms"`
	Phase2Integrity  []string `json:"phase2_integrity_algorithms"`
	Phase2DHGroups   []int    `json:"phase2_dh_group_numbers"`
}

func defaultIPsec() ipsec {
	algorithms := []string{"aes128", "aes256", "aes128gcm128", "aes256gcm128"}
	integrity := []string{"sha256", "sha384", "sha512"}
	groups := []int{14, 16, 18, 19, 20, 21}
	return ipsec{
		ChildRekeyTime:   1440,
		RekeyTime:        14400,
		IKELifetime:      86400,
		DPDDelay:         30,
		DPDTimeout:       120,
		Phase1Algorithms: algorithms,
		Phase1Integrity:  integrity,
		Phase1DHGroups:   groups,
		Phase2Algorithms: slices.Clone(algorithms),
		Phase2Integrity:  slices.Clone(integrity),
		Phase2DHGroups:   slices.Clone(groups),
	}
}

func (a *API) routeGateways() {
	at := a.gateways.byID("GATEWAY")
	a.handle("POST /gateway", http.StatusCreated, a.createGateway)
	a.handle("GET /gateway", http.StatusOK, func(c *call) (any, error) { return selected(c, a.gateways), nil })
	a.handle("GET /gateway/{id}", http.StatusOK, on(at, show))
	a.handle("PATCH /gateway/{id}", http.StatusOK, on(at, a.updateGateway))
	a.handle("DELETE /gateway/{id}", http.StatusNoContent, on(at, a.deleteGateway))

	const connectionPath = "/gateway/{id}/connections/{connection}"
	connectionAt := below(at, "connection", func(g *gateway) table[*connection] { return g.Connections })
	a.handle("POST /gateway/{id}/connections", http.StatusCreated, on(at, a.createConnection))
	a.handle("GET "+connectionPath, http.StatusOK, on(connectionAt, show))
	a.handle("PATCH "+connectionPath, http.StatusOK, on(connectionAt, update[*connection](a, "GatewayConnection")))
	a.handle("DELETE "+connectionPath, http.StatusNoContent, on(connectionAt, a.deleteConnection))

	const tunnelPath = connectionPath + "/tunnels/{tunnel}"
	tunnelAt := below(connectionAt, "tunnel", func(c *connection) table[*tunnel] { return c.Tunnels })
	a.handle("POST "+connectionPath+"/tunnels", http.StatusCreated, on(connectionAt, a.createTunnel))
	a.handle("GET "+tunnelPath, http.StatusOK, on(tunnelAt, show))
	a.handle("PATCH "+tunnelPath, http.StatusOK, on(tunnelAt, update[*tunnel](a, "GatewayConnectionTunnel")))
	a.handle("DELETE "+tunnelPath, http.StatusNoContent, on(tunnelAt, a.deleteTunnel))
}

func (a *API) createGateway(c *call) (any, error) {
	g := &gateway{Plan: "development", OperationalState: pending, Addresses: [1]gatewayAddress{{Name: "public-ip-1"}}}
	if err := c.decode(g); err != nil {
		return nil, err
	}
	if slices.Contains(g.Features, "vpn") && (g.Plan == "development" || g.Plan == "standard") {
		return nil, refuse(http.StatusBadRequest, "INVALID_REQUEST", "The plan %s does not support vpn.", g.Plan)
	}
	if _, err := a.routers.find("ROUTER", g.Routers[0].UUID); err != nil {
		return nil, err
	}
	if err := a.gateways.addUnique(g); err != nil {
		return nil, err
	}
	g.UUID = a.newUUID("10")
	reply := *g // it has no address until it runs
	g.OperationalState = running
	g.Addresses[0].Address = a.publicAddress("IPv4")
	a.note(Create, "Gateway", g.UUID)
	return reply, nil
}

func (a *API) updateGateway(c *call, g *gateway) (any, error) {
	if err := c.decode(g); err != nil {
		return nil, err
	}
	a.note(Update, "Gateway", g.UUID)
	return g, nil
}

func (a *API) deleteGateway(_ *call, g *gateway) (any, error) {
	a.gateways.remove(g)
	a.note(Delete, "Gateway", g.UUID)
	return nil, nil
}

func (a *API) createConnection(c *call, g *gateway) (any, error) {
	created := &connection{gateway: g}
	if err := c.decode(created); err != nil {
		return nil, err
	}
	if err := g.Connections.addUnique(created); err != nil {
		return nil, err
	}
	created.UUID = a.newUUID("10")
	a.note(Create, "GatewayConnection", created.id())
	return created, nil
}

func (a *API) deleteConnection(_ *call, gone *connection) (any, error) {
	gone.gateway.Connections.remove(gone)
	a.note(Delete, "GatewayConnection", gone.id())
	return nil, nil
}

func (a *API) createTunnel(c *call, parent *connection) (any, error) {
	t := &tunnel{connection: parent, OperationalState: "idle", IPsec: defaultIPsec()}
	if err := c.decode(t); err != nil {
		return nil, err
	}
	if t.LocalAddress.Name != parent.gateway.Addresses[0].Name {
		return nil, refuse(http.StatusBadRequest, "INVALID_REQUEST",
			"The gateway has no address %s.", t.LocalAddress.Name)
	}
	if err := parent.Tunnels.addUnique(t); err != nil {
		return nil, err
	}
	t.UUID = a.newUUID("10")
	a.note(Create, "GatewayConnectionTunnel", t.id())
	return t, nil
}

func (a *API) deleteTunnel(_ *call, t *tunnel) (any, error) {
	t.connection.Tunnels.remove(t)
	a.note(Delete, "GatewayConnectionTunnel", t.id())
	return nil, nil
}
