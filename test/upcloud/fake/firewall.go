package fake

import "net/http"

// FirewallRule is one rule of a server. What is unset comes back as "".
type FirewallRule struct {
	Position                int    `json:"position,string"`
	Action                  string `json:"action"`
	Direction               string `json:"direction"`
	Family                  string `json:"family"`
	Protocol                string `json:"protocol"`
	ICMPType                string `json:"icmp_type"`
	Comment                 string `json:"comment"`
	SourceAddressStart      string `json:"source_address_start"`
	SourceAddressEnd        string `json:"source_address_end"`
	SourcePortStart         string `json:"source_port_start"`
	SourcePortEnd           string `json:"source_port_end"`
	DestinationAddressStart string `json:"destination_address_start"`
	DestinationAddressEnd   string `json:"destination_address_end"`
	DestinationPortStart    string `json:"destination_port_start"`
	DestinationPortEnd      string `json:"destination_port_end"`
}

type ruleList struct {
	Rules []FirewallRule `json:"firewall_rule"`
}

func (a *API) routeFirewalls() {
	at := a.servers.byID("SERVER")
	a.handle("GET /server/{id}/firewall_rule", http.StatusOK, on(at, showRules))
	a.handle("PUT /server/{id}/firewall_rule", http.StatusNoContent, on(at, a.setRules))
}

func showRules(_ *call, s *server) (any, error) {
	return wrap("firewall_rules", ruleList{append([]FirewallRule{}, s.rules...)}), nil
}

// setRules is also how the plugin creates rules and, with null, deletes them.
func (a *API) setRules(c *call, s *server) (any, error) {
	if err := s.need(started, stopped); err != nil {
		return nil, err
	}
	var list ruleList
	if err := c.unwrap("firewall_rules", &list); err != nil {
		return nil, err
	}
	for i := range list.Rules {
		list.Rules[i].Position = i + 1
	}
	verb := Update
	switch {
	case len(list.Rules) == 0:
		verb = Delete
	case len(s.rules) == 0:
		verb = Create
	}
	s.rules = list.Rules
	a.note(verb, "ServerFirewallRules", s.UUID)
	return nil, nil
}
