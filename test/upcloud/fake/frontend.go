package fake

import (
	"encoding/json"
	"net/http"
	"slices"
)

type frontend struct {
	part
	Mode           string               `json:"mode"`
	Port           int                  `json:"port"`
	DefaultBackend string               `json:"default_backend"`
	Networks       []part               `json:"networks"`
	Rules          table[*frontendRule] `json:"rules"`
	Properties     struct {
		TimeoutClient        int  `json:"timeout_client"`
		InboundProxyProtocol bool `json:"inbound_proxy_protocol"`
		HTTP2Enabled         bool `json:"http2_enabled"`
	} `json:"properties"`

	balancer *balancer
}

func (f *frontend) id() string { return f.balancer.UUID + "/" + f.Name }

type frontendRule struct {
	part
	Priority          int             `json:"priority"`
	MatchingCondition string          `json:"matching_condition"`
	Matchers          json.RawMessage `json:"matchers"`
	Actions           json.RawMessage `json:"actions"`

	frontend *frontend
}

func (r *frontendRule) id() string { return r.frontend.id() + "/" + r.Name }

func (a *API) routeFrontends() {
	const frontendPath = "/load-balancer/{id}/frontends/{frontend}"
	balancerAt := a.balancers.byID("SERVICE")
	at := below(balancerAt, "frontend", func(b *balancer) table[*frontend] { return b.Frontends })
	a.handle("POST /load-balancer/{id}/frontends", http.StatusCreated, on(balancerAt, a.createFrontend))
	a.handle("GET "+frontendPath, http.StatusOK, on(at, show))
	a.handle("PATCH "+frontendPath, http.StatusOK, on(at, update[*frontend](a, "LoadbalancerFrontend")))
	a.handle("DELETE "+frontendPath, http.StatusNoContent, on(at, a.deleteFrontend))

	const rulePath = frontendPath + "/rules/{rule}"
	ruleAt := below(at, "rule", func(f *frontend) table[*frontendRule] { return f.Rules })
	a.handle("POST "+frontendPath+"/rules", http.StatusCreated, on(at, a.createRule))
	a.handle("GET "+rulePath, http.StatusOK, on(ruleAt, show))
	a.handle("PATCH "+rulePath, http.StatusOK, on(ruleAt, update[*frontendRule](a, "LoadbalancerFrontendRule")))
	a.handle("DELETE "+rulePath, http.StatusNoContent, on(ruleAt, a.deleteRule))
}

func (a *API) createFrontend(c *call, parent *balancer) (any, error) {
	f := &frontend{balancer: parent}
	f.Properties.TimeoutClient = 10
	if err := c.decode(f); err != nil {
		return nil, err
	}
	if _, err := parent.Backends.find("RESOURCE", f.DefaultBackend); err != nil {
		return nil, err
	}
	// That the API refuses this is a guess.
	if slices.ContainsFunc(parent.Frontends, func(other *frontend) bool { return other.Port == f.Port }) {
		return nil, refuse(http.StatusBadRequest, "DUPLICATE_RESOURCE", "The port %d is already in use.", f.Port)
	}
	if len(f.Networks) == 0 {
		f.Networks = parent.publicNetworks()
	}
	if err := parent.Frontends.addUnique(f); err != nil {
		return nil, err
	}
	a.note(Create, "LoadbalancerFrontend", f.id())
	return f, nil
}

func (b *balancer) publicNetworks() []part {
	var public []part
	for _, n := range b.Networks {
		if n.Type == "public" {
			public = append(public, part{n.Name})
		}
	}
	return public
}

func (a *API) deleteFrontend(_ *call, f *frontend) (any, error) {
	f.balancer.Frontends.remove(f)
	a.note(Delete, "LoadbalancerFrontend", f.id())
	return nil, nil
}

func (a *API) createRule(c *call, parent *frontend) (any, error) {
	r := &frontendRule{frontend: parent, MatchingCondition: "and"}
	if err := c.decode(r); err != nil {
		return nil, err
	}
	if err := parent.Rules.addUnique(r); err != nil {
		return nil, err
	}
	a.note(Create, "LoadbalancerFrontendRule", r.id())
	return r, nil
}

func (a *API) deleteRule(_ *call, r *frontendRule) (any, error) {
	r.frontend.Rules.remove(r)
	a.note(Delete, "LoadbalancerFrontendRule", r.id())
	return nil, nil
}
