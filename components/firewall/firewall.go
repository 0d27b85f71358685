// Package firewall is the Firewall component: who may reach the servers and the API at UpCloud.
package firewall

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Args configures a Firewall.
type Args struct {
	// Settings needs its allow-lists.
	Settings config.Firewall
	// Machines is what to guard. Required.
	Machines *machines.Machines
	// Tunnel lets the nodes reach Cloudflare's edge.
	Tunnel bool
}

// Firewall holds the rules of each server with a public address, and of the load balancer's API frontend. Whatever
// sets up a node must wait for its rules.
type Firewall struct {
	pulumi.ResourceState

	// APINetworks may reach the API. A managed cluster enforces the list itself.
	APINetworks []string

	serverRules map[string][]pulumi.Resource
	apiRule     []pulumi.Resource
}

// OfServer returns the rules of a node or the bastion, if it has any.
func (f *Firewall) OfServer(name string) []pulumi.Resource { return f.serverRules[name] }

// OfAPI returns the rule of the API's frontend, if it has one.
func (f *Firewall) OfAPI() []pulumi.Resource { return f.apiRule }

// New registers a Firewall.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Firewall, error) {
	if args == nil || args.Machines == nil {
		return nil, fmt.Errorf("firewall %q: Args.Machines is required", name)
	}
	m := args.Machines
	s, err := config.Resolve("firewall", args.Settings)
	if err == nil {
		err = s.CheckAgainst(m.Settings, len(m.Nodes) == 0)
	}
	if err != nil {
		return nil, err
	}
	f := &Firewall{serverRules: map[string][]pulumi.Resource{}}
	for _, network := range rules.APINetworks(s.APIAllow) {
		f.APINetworks = append(f.APINetworks, network.String())
	}
	if err := ctx.RegisterComponentResource("slipway:index:Firewall", name, f, opts...); err != nil {
		return nil, err
	}
	f.warn(ctx, s, m.Settings)
	if len(m.Nodes) > 0 {
		policy := rules.Policy{Firewall: s, UpCloud: m.Settings, Tunnel: args.Tunnel}
		if err := f.servers(ctx, name, policy, m); err != nil {
			return nil, err
		}
		if err := f.frontend(ctx, name, policy, m); err != nil {
			return nil, err
		}
	}
	return f, ctx.RegisterResourceOutputs(f, pulumi.Map{})
}

func (f *Firewall) warn(ctx *pulumi.Context, s config.Firewall, u config.UpCloud) {
	warn := func(message string) { _ = ctx.Log.Warn(message, &pulumi.LogArgs{Resource: f}) }
	for path, list := range s.Lists() {
		if config.IsWorld(list) {
			warn("firewall." + path + " is open to the whole internet.")
		} else if !u.IPv6 && config.Peers(list).OverlapsPrefix(config.AllIPv6) {
			warn("firewall." + path + " has IPv6 addresses, which have no effect without upcloud.ipv6.")
		}
	}
	if placeholders, ok := errors.AsType[config.Problems](s.Placeholders()); ok {
		for _, p := range placeholders {
			warn(p.Path + ": " + p.Message + protocol.UpRefuses)
		}
	}
}

func (f *Firewall) servers(ctx *pulumi.Context, name string, policy rules.Policy, m *machines.Machines) error {
	servers := m.Nodes
	if m.Bastion != nil {
		servers = []machines.Server{*m.Bastion} // UpCloud filters public interfaces only
	}
	for _, server := range servers {
		list, err := policy.Server(server.Node)
		if err != nil {
			return err
		}
		args := &sdk.ServerFirewallRulesArgs{ServerId: server.ID}
		for _, rule := range list {
			args.FirewallRules = append(args.FirewallRules, ruleArgs(rule))
		}
		// Deleting the rules by themselves would empty them while the server still runs.
		withServer := pulumi.DeletedWith(server.Resource)
		created, err := sdk.NewServerFirewallRules(ctx, name+"-"+server.Name, args, pulumi.Parent(f), withServer)
		if err != nil {
			return err
		}
		f.serverRules[server.Name] = []pulumi.Resource{created}
	}
	return nil
}

// frontend is what guards the API, since the load balancer's traffic arrives on the unfiltered private network.
func (f *Firewall) frontend(ctx *pulumi.Context, name string, policy rules.Policy, m *machines.Machines) error {
	networks := policy.FrontendNetworks()
	if slices.Contains(networks, config.AllIPv4) {
		return nil
	}
	var allowed pulumi.StringArray
	for _, network := range networks {
		allowed = append(allowed, pulumi.String(network.String()))
	}
	// Nodes that use the public name arrive from these.
	var own []pulumi.StringInput
	if m.Bastion != nil {
		own = append(own, m.NATAddress)
	} else if m.Settings.LoadBalancer.LegacyNetwork {
		for _, node := range m.Nodes {
			own = append(own, node.PublicAddress)
		}
	}
	for _, address := range own {
		network, err := detached(ctx, pulumi.Sprintf("%s/32", address))
		if err != nil {
			return err
		}
		allowed = append(allowed, network)
	}
	if len(allowed) > rules.MaxMatchers {
		return fmt.Errorf("firewall.apiAllow: with the nodes' own addresses it makes %d CIDRs, past the load balancer's limit of %d; join them into larger networks",
			len(allowed), rules.MaxMatchers)
	}
	matchers := &sdk.LoadbalancerFrontendRuleMatchersArgs{}
	for _, network := range allowed {
		matchers.SrcIps = append(matchers.SrcIps, &sdk.LoadbalancerFrontendRuleMatchersSrcIpArgs{Value: network, Inverse: pulumi.Bool(true)})
	}
	rule, err := sdk.NewLoadbalancerFrontendRule(ctx, name+"-api", &sdk.LoadbalancerFrontendRuleArgs{
		// A new list gets a new name, so its rule is there before the old one goes, and the API is never open.
		Name: allowed.ToStringArrayOutput().ApplyT(func(list []string) string {
			return names.Hashed("allow", strings.Join(list, " "))
		}).(pulumi.StringOutput),
		Frontend: m.APIFrontendID, Priority: pulumi.Int(100), MatchingCondition: pulumi.String("and"), Matchers: matchers,
		Actions: &sdk.LoadbalancerFrontendRuleActionsArgs{TcpRejects: sdk.LoadbalancerFrontendRuleActionsTcpRejectArray{{Active: pulumi.Bool(true)}}},
	}, pulumi.Parent(f))
	f.apiRule = []pulumi.Resource{rule}
	return err
}

// detached waits for a value and drops its tie to the resource that it came from. With the tie, the engine would
// delete the rule before it replaces that gateway or server, and the API would be open in between.
func detached(ctx *pulumi.Context, value pulumi.StringOutput) (pulumi.StringInput, error) {
	result, err := internals.UnsafeAwaitOutput(ctx.Context(), value)
	if text, ok := result.Value.(string); ok && result.Known {
		return pulumi.String(text), err
	}
	return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput), err
}
