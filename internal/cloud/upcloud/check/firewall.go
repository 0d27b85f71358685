package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
)

// FirewallType is the resource that holds a server's rules.
const FirewallType = "upcloud:index/serverFirewallRules:ServerFirewallRules"

// Firewall is one server's rules, as the state has them and as they are.
type Firewall struct {
	URN            string
	Name, Server   string
	Recorded, Live []api.FirewallRule
	// ServerDeleted tells that there is nothing to put rules on.
	ServerDeleted bool
}

// LostRules tells that the live list is shorter. UpCloud's plugin does not see that: it lays the live rules over
// those that it has stored, and keeps the rest.
func (f Firewall) LostRules() bool { return !f.ServerDeleted && len(f.Live) < len(f.Recorded) }

// Differs tells that the live list is another in any way.
func (f Firewall) Differs() bool { return !f.ServerDeleted && !slices.Equal(f.Live, f.Recorded) }

// Restore puts the recorded list back. Replacing the resource would not do, as the old one's delete empties the list.
func (f Firewall) Restore(ctx context.Context, client *api.Client) error {
	if err := client.SetFirewallRules(ctx, f.Server, f.Recorded); err != nil {
		return fmt.Errorf("restoring the rules of %s: %w", f.Name, err)
	}
	return nil
}

// recordedRule is an api.FirewallRule under the plugin's names.
type recordedRule struct {
	Action, Direction, Family, Protocol, ICMPType, Comment                                   string
	SourceAddressStart, SourceAddressEnd, SourcePortStart, SourcePortEnd                     string
	DestinationAddressStart, DestinationAddressEnd, DestinationPortStart, DestinationPortEnd string
}

// Firewalls reads the live rules of each firewall in the state. Its error names those that it leaves out.
func Firewalls(ctx context.Context, client *api.Client, state []apitype.ResourceV3) ([]Firewall, error) {
	var (
		all      []Firewall
		failures []error
	)
	for _, r := range state {
		if r.Type != FirewallType || r.Delete {
			continue
		}
		in := plan.Inputs[struct {
			ServerID      string
			FirewallRules []recordedRule
		}](plan.Resource{Inputs: r.Inputs})
		f := Firewall{URN: string(r.URN), Name: r.URN.Name(), Server: in.ServerID}
		for _, rule := range in.FirewallRules {
			f.Recorded = append(f.Recorded, api.FirewallRule(rule))
		}
		if f.Server == "" || len(f.Recorded) == 0 || slices.ContainsFunc(f.Recorded, lacksAction) {
			continue // a program of the user's own made them secret, or has none
		}
		var err error
		f.Live, err = client.FirewallRules(ctx, f.Server)
		f.ServerDeleted = api.IsNotFound(err)
		if err != nil && !f.ServerDeleted {
			failures = append(failures, fmt.Errorf("the live rules of %s could not be checked: %w", f.Name, err))
			continue
		}
		all = append(all, f)
	}
	return all, errors.Join(failures...)
}

func lacksAction(rule api.FirewallRule) bool { return rule.Action == "" }
