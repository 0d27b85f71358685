package fake

import (
	"net/http"
	"slices"
)

type backend struct {
	part
	Members    table[*member]    `json:"members"`
	Properties backendProperties `json:"properties"`

	balancer *balancer
}

func (b *backend) id() string { return b.balancer.UUID + "/" + b.Name }

// backendProperties has every switch, since the plugin reads them all.
type backendProperties struct {
	TimeoutServer             int            `json:"timeout_server"`
	TimeoutTunnel             int            `json:"timeout_tunnel"`
	HealthCheckType           string         `json:"health_check_type"`
	HealthCheckURL            string         `json:"health_check_url"`
	HealthCheckExpectedStatus int            `json:"health_check_expected_status"`
	HealthCheckInterval       int            `json:"health_check_interval"`
	HealthCheckRise           int            `json:"health_check_rise"`
	HealthCheckFall           int            `json:"health_check_fall"`
	HealthCheckTLSVerify      bool           `json:"health_check_tls_verify"`
	OutboundProxyProtocol     resettableText `json:"outbound_proxy_protocol"`
	StickySessionCookieName   resettableText `json:"sticky_session_cookie_name"`
	HTTP2Enabled              bool           `json:"http2_enabled"`
	TLSEnabled                bool           `json:"tls_enabled"`
	TLSUseSystemCA            bool           `json:"tls_use_system_ca"`
	TLSVerify                 bool           `json:"tls_verify"`
}

// Member is a server behind a backend.
type Member struct {
	Name    string `json:"name"`
	IP      string `json:"ip"`
	Port    int    `json:"port"`
	Enabled bool   `json:"enabled"`
}

type member struct {
	Member
	Type        string `json:"type"`
	Weight      int    `json:"weight"`
	MaxSessions int    `json:"max_sessions"`

	backend *backend
}

func (m *member) key() string  { return m.Name }
func (m *member) name() string { return m.Name }
func (m *member) id() string   { return m.backend.id() + "/" + m.Name }

func (a *API) routeBackends() {
	const backendPath = "/load-balancer/{id}/backends/{backend}"
	balancerAt := a.balancers.byID("SERVICE")
	at := below(balancerAt, "backend", func(b *balancer) table[*backend] { return b.Backends })
	a.handle("POST /load-balancer/{id}/backends", http.StatusCreated, on(balancerAt, a.createBackend))
	a.handle("GET "+backendPath, http.StatusOK, on(at, show))
	a.handle("PATCH "+backendPath, http.StatusOK, on(at, update[*backend](a, "LoadbalancerBackend")))
	a.handle("DELETE "+backendPath, http.StatusNoContent, on(at, a.deleteBackend))

	const memberPath = backendPath + "/members/{member}"
	memberAt := below(at, "member", func(b *backend) table[*member] { return b.Members })
	a.handle("POST "+backendPath+"/members", http.StatusCreated, on(at, a.createMember))
	a.handle("GET "+memberPath, http.StatusOK, on(memberAt, show))
	a.handle("PATCH "+memberPath, http.StatusOK, on(memberAt, update[*member](a, "LoadbalancerStaticBackendMember")))
	a.handle("DELETE "+memberPath, http.StatusNoContent, on(memberAt, a.deleteMember))
}

func (a *API) createBackend(c *call, parent *balancer) (any, error) {
	b := &backend{balancer: parent, Properties: backendProperties{
		TimeoutServer:             10,
		TimeoutTunnel:             3600,
		HealthCheckType:           "tcp",
		HealthCheckURL:            "/",
		HealthCheckExpectedStatus: http.StatusOK,
		HealthCheckInterval:       10,
		HealthCheckRise:           3,
		HealthCheckFall:           3,
	}}
	if err := c.decode(b); err != nil {
		return nil, err
	}
	if err := parent.Backends.addUnique(b); err != nil {
		return nil, err
	}
	a.note(Create, "LoadbalancerBackend", b.id())
	return b, nil
}

func (a *API) deleteBackend(_ *call, b *backend) (any, error) {
	// That the API refuses this is a guess.
	if slices.ContainsFunc(b.balancer.Frontends, func(f *frontend) bool { return f.DefaultBackend == b.Name }) {
		return nil, refuse(http.StatusBadRequest, "INVALID_REQUEST", "The backend %s is in use.", b.Name)
	}
	b.balancer.Backends.remove(b)
	a.note(Delete, "LoadbalancerBackend", b.id())
	return nil, nil
}

func (a *API) createMember(c *call, parent *backend) (any, error) {
	m := &member{backend: parent}
	if err := c.decode(m); err != nil {
		return nil, err
	}
	if err := parent.Members.addUnique(m); err != nil {
		return nil, err
	}
	a.note(Create, "LoadbalancerStaticBackendMember", m.id())
	return m, nil
}

func (a *API) deleteMember(_ *call, m *member) (any, error) {
	m.backend.Members.remove(m)
	a.note(Delete, "LoadbalancerStaticBackendMember", m.id())
	return nil, nil
}
