package firewall

import (
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/plan"
)

// Args configures a Firewall.
type Args struct {
	// Settings needs its allow-lists.
	Settings config.Firewall
	// Machines is what to guard. Required.
	Machines *machines.Machines
	// Tunnel lets the nodes reach Cloudflare's edge.
	Tunnel bool
	// Stack has the other sections, which need not be resolved. Nodes with a public address then get replies from the
	// servers that those name, such as Git's. Optional.
	Stack *config.Stack
}

// Firewall holds the rules of each server with a public address, and of the load balancer's API frontend. Whatever
// sets up a node must wait for its rules.
type Firewall struct {
	pulumi.ResourceState

	// APINetworks may reach the API. A managed cluster enforces the list itself.
	APINetworks []string

	serverRules map[string][]pulumi.Resource
	apiRule     []pulumi.Resource
	policy      rules.Policy
	// filtersNodes tells that the nodes have rules, and not only a bastion.
	filtersNodes bool
}

// OfServer returns the rules of a node or the bastion, if it has any.
func (f *Firewall) OfServer(name string) []pulumi.Resource { return f.serverRules[name] }

// OfAPI returns the rule of the API's frontend, if it has one.
func (f *Firewall) OfAPI() []pulumi.Resource { return f.apiRule }

// WarnOfBlocked warns of each server that the given sections name, and whose replies the rules drop. A cluster calls
// it, since a program may leave Args.Stack out.
func (f *Firewall) WarnOfBlocked(ctx *pulumi.Context, stack config.Stack) {
	if !f.filtersNodes {
		return
	}
	for _, need := range f.policy.Unmet(rules.Needs(stack)) {
		if !slices.Contains(f.policy.Needs, need) {
			message := fmt.Sprintf("%s: the firewall drops replies from port %d; add it to firewall.outboundAllow, "+
				"or give the firewall Args.Stack.", need.Key, need.Port)
			_ = ctx.Log.Warn(message, &pulumi.LogArgs{Resource: f})
		}
	}
}

// New registers a Firewall.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Firewall, error) {
	if args == nil || args.Machines == nil {
		return nil, fmt.Errorf("firewall %q: Args.Machines is required", name)
	}
	hasServers := len(args.Machines.Nodes) > 0
	settings, err := config.Resolve("firewall", args.Settings)
	if err != nil {
		return nil, err
	}
	if err := settings.CheckAgainst(args.Machines.Settings, !hasServers); err != nil {
		return nil, err
	}
	related := config.Related{Firewall: &settings}
	if err := related.CheckDeployable(ctx); err != nil {
		return nil, err
	}

	component := &Firewall{
		serverRules:  map[string][]pulumi.Resource{},
		policy:       rules.Policy{Firewall: settings, UpCloud: args.Machines.Settings, Tunnel: args.Tunnel},
		filtersNodes: hasServers && args.Machines.Bastion == nil,
	}
	if args.Stack != nil {
		component.policy.Needs = component.policy.Unmet(rules.Needs(*args.Stack))
	}
	for _, network := range rules.APINetworks(settings.APIAllow) {
		component.APINetworks = append(component.APINetworks, network.String())
	}
	if err := ctx.RegisterComponentResource("slipway:index:Firewall", name, component, opts...); err != nil {
		return nil, err
	}
	b := &builder{Firewall: component, ctx: ctx, name: name, machines: args.Machines}
	b.warnOfLists()
	b.warnOfWaysOut()
	if hasServers {
		if err := b.registerServerRules(); err != nil {
			return nil, err
		}
		if err := b.registerAPIRule(); err != nil {
			return nil, err
		}
	}
	if err := ctx.RegisterResourceOutputs(component, pulumi.Map{}); err != nil {
		return nil, err
	}
	return component, nil
}

// builder registers the children of a Firewall, and fills in the component's fields.
type builder struct {
	*Firewall
	ctx      *pulumi.Context
	name     string
	machines *machines.Machines
}

// warnOfWaysOut names each port that denyOutbound leaves open to any address, though the firewall does not list it.
func (b *builder) warnOfWaysOut() {
	if !b.filtersNodes || !b.policy.Firewall.DenyOutbound {
		return
	}
	const message = "firewall.denyOutbound: %s port %d is open to any address, for %s; " +
		"list that port in firewall.outboundAllow, with the addresses that it needs."
	var warnings advice.Warnings
	for _, need := range b.policy.Needs {
		if !need.Address.IsValid() {
			warnings = append(warnings, fmt.Sprintf(message, need.Protocol, need.Port, need.Key))
		}
	}
	warnings.Log(b.ctx, b.Firewall)
}

// warnOfLists warns of allow-lists that are too wide, have no effect, or still hold an example's addresses.
func (b *builder) warnOfLists() {
	settings := b.policy.Firewall
	advice.Firewall(settings, b.machines.Settings).Log(b.ctx, b.Firewall)
	placeholders, _ := errors.AsType[config.Problems](settings.Placeholders())
	for _, problem := range placeholders {
		plan.WarnOfRefusal(b.ctx, b.Firewall, problem.Path+": "+problem.Message)
	}
}

func (b *builder) registerServerRules() error {
	// UpCloud filters only public interfaces, and where there is a bastion no node has one.
	servers := b.machines.Nodes
	if b.machines.Bastion != nil {
		servers = []machines.Server{*b.machines.Bastion}
	}
	// The nodes of a pool have the same rules.
	rulesByPool := map[string][]rules.Rule{}
	for _, server := range servers {
		if rulesByPool[server.Pool()] == nil {
			list, err := b.policy.Server(server.Node)
			if err != nil {
				return err
			}
			rulesByPool[server.Pool()] = list
		}
		args := &sdk.ServerFirewallRulesArgs{ServerId: server.ID}
		for _, rule := range rulesByPool[server.Pool()] {
			args.FirewallRules = append(args.FirewallRules, ruleArgs(rule))
		}
		// Deleting the rules by themselves would empty them while the server still runs.
		withServer := pulumi.DeletedWith(server.Resource)
		name := b.name + "-" + server.Name
		created, err := sdk.NewServerFirewallRules(b.ctx, name, args, pulumi.Parent(b.Firewall), withServer)
		if err != nil {
			return err
		}
		b.serverRules[server.Name] = []pulumi.Resource{created}
	}
	return nil
}
