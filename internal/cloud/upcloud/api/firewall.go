package api

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
)

// FirewallRule is one rule of a server. What it does not match on is empty.
type FirewallRule struct {
	Action                  string `json:"action"`
	Direction               string `json:"direction"`
	Family                  string `json:"family,omitempty"`
	Protocol                string `json:"protocol,omitempty"`
	ICMPType                string `json:"icmp_type,omitempty"`
	Comment                 string `json:"comment,omitempty"`
	SourceAddressStart      string `json:"source_address_start,omitempty"`
	SourceAddressEnd        string `json:"source_address_end,omitempty"`
	SourcePortStart         string `json:"source_port_start,omitempty"`
	SourcePortEnd           string `json:"source_port_end,omitempty"`
	DestinationAddressStart string `json:"destination_address_start,omitempty"`
	DestinationAddressEnd   string `json:"destination_address_end,omitempty"`
	DestinationPortStart    string `json:"destination_port_start,omitempty"`
	DestinationPortEnd      string `json:"destination_port_end,omitempty"`
}

// firewall is a list of rules, as the API takes and returns it.
type firewall struct {
	Rules struct {
		List []FirewallRule `json:"firewall_rule"`
	} `json:"firewall_rules"`
}

func firewallPath(server string) string {
	return "/server/" + url.PathEscape(server) + "/firewall_rule"
}

// FirewallRules returns the rules of a server, in order.
func (c *Client) FirewallRules(ctx context.Context, server string) ([]FirewallRule, error) {
	reply, err := get[firewall](ctx, c, firewallPath(server))
	return reply.Rules.List, err
}

// SetFirewallRules replaces a server's whole list in one step.
func (c *Client) SetFirewallRules(ctx context.Context, server string, rules []FirewallRule) error {
	var request firewall
	request.Rules.List = rules
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	_, err = c.call(ctx, http.MethodPut, firewallPath(server), body)
	return err
}
