package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

// FirewallType is the type of the resource that holds a server's rules.
const FirewallType = "upcloud:index/serverFirewallRules:ServerFirewallRules"

// Firewall is one server's rules, as the state has them and as they are.
type Firewall struct {
	URN  string
	Name string
	// Server is the server's UUID.
	Server   string
	Recorded []api.FirewallRule
	Live     []api.FirewallRule
	// ServerDeleted tells that there is nothing to put rules on.
	ServerDeleted bool
}

// LostRules tells that the live list is shorter. UpCloud's plugin does not see that: it lays the live rules over
// those that it has stored, and keeps the rest.
func (f Firewall) LostRules() bool { return !f.ServerDeleted && len(f.Live) < len(f.Recorded) }

// Differs tells that the live list is not the recorded one.
func (f Firewall) Differs() bool { return !f.ServerDeleted && !slices.Equal(f.Live, f.Recorded) }

// Restore puts the recorded list back. Replacing the resource would not do, as deleting the old one empties the list.
func (f Firewall) Restore(ctx context.Context, client *api.Client) error {
	if err := client.SetFirewallRules(ctx, f.Server, f.Recorded); err != nil {
		return fmt.Errorf("restoring the rules of %s: %w", f.Name, err)
	}
	return nil
}

// recordedRule is an api.FirewallRule without its JSON names, since the plugin has other ones.
type recordedRule struct {
	Action                  string
	Direction               string
	Family                  string
	Protocol                string
	ICMPType                string
	Comment                 string
	SourceAddressStart      string
	SourceAddressEnd        string
	SourcePortStart         string
	SourcePortEnd           string
	DestinationAddressStart string
	DestinationAddressEnd   string
	DestinationPortStart    string
	DestinationPortEnd      string
}

// Firewalls reads the live rules of each firewall in the state. Its error names those that it could not read.
func Firewalls(ctx context.Context, client *api.Client, state []apitype.ResourceV3) ([]Firewall, error) {
	var firewalls []Firewall
	var failures []error
	for _, r := range state {
		if r.Type != FirewallType || r.Delete {
			continue
		}
		firewall := recordedFirewall(r)
		if !firewall.isComplete() {
			continue
		}
		live, err := client.FirewallRules(ctx, firewall.Server)
		if err != nil && !api.IsNotFound(err) {
			failures = append(failures, fmt.Errorf("the live rules of %s could not be checked: %w", firewall.Name, err))
			continue
		}
		firewall.Live = live
		firewall.ServerDeleted = api.IsNotFound(err)
		firewalls = append(firewalls, firewall)
	}
	return firewalls, errors.Join(failures...)
}

func recordedFirewall(r apitype.ResourceV3) Firewall {
	type firewallInputs struct {
		ServerID      string
		FirewallRules []recordedRule
	}
	recorded := decode[firewallInputs](r.Inputs)
	firewall := Firewall{URN: string(r.URN), Name: r.URN.Name(), Server: recorded.ServerID}
	for _, rule := range recorded.FirewallRules {
		firewall.Recorded = append(firewall.Recorded, api.FirewallRule(rule))
	}
	return firewall
}

// isComplete is false where a program of the user's own has no rules, or has made some of the inputs secret.
func (f Firewall) isComplete() bool {
	lacksAction := func(rule api.FirewallRule) bool { return rule.Action == "" }
	return f.Server != "" && len(f.Recorded) > 0 && !slices.ContainsFunc(f.Recorded, lacksAction)
}
