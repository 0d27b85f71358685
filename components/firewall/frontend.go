package firewall

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
)

// registerAPIRule guards the API at the load balancer. The servers' rules cannot, because the load balancer's traffic
// reaches them on the unfiltered private network.
func (b *builder) registerAPIRule() error {
	networks := b.policy.FrontendNetworks()
	if slices.Contains(networks, config.AllIPv4) {
		return nil
	}
	var allowed pulumi.StringArray
	for _, network := range networks {
		allowed = append(allowed, pulumi.String(network.String()))
	}
	for _, address := range b.nodeSourceAddresses() {
		allowed = append(allowed, withoutDependencies(b.ctx, pulumi.Sprintf("%s/32", address)))
	}
	if len(allowed) > rules.MaxMatchers {
		return fmt.Errorf("firewall.apiAllow: with the nodes' own addresses it makes %d CIDRs, past the load "+
			"balancer's limit of %d; join them into larger networks", len(allowed), rules.MaxMatchers)
	}

	// The rule rejects a connection that comes from none of the allowed networks.
	matchers := &sdk.LoadbalancerFrontendRuleMatchersArgs{}
	for _, network := range allowed {
		matchers.SrcIps = append(matchers.SrcIps, &sdk.LoadbalancerFrontendRuleMatchersSrcIpArgs{
			Value:   network,
			Inverse: pulumi.Bool(true),
		})
	}
	// A new list gets a new name, so its rule exists before the old one goes, and the API is never open.
	ruleName := allowed.ToStringArrayOutput().ApplyT(func(list []string) string {
		return names.Hashed("allow", strings.Join(list, " "))
	}).(pulumi.StringOutput)
	rule, err := sdk.NewLoadbalancerFrontendRule(b.ctx, b.name+"-api", &sdk.LoadbalancerFrontendRuleArgs{
		Name:              ruleName,
		Frontend:          b.machines.APIFrontendID,
		Priority:          pulumi.Int(100),
		MatchingCondition: pulumi.String("and"),
		Matchers:          matchers,
		Actions: &sdk.LoadbalancerFrontendRuleActionsArgs{
			TcpRejects: sdk.LoadbalancerFrontendRuleActionsTcpRejectArray{{Active: pulumi.Bool(true)}},
		},
	}, pulumi.Parent(b.Firewall))
	if err != nil {
		return err
	}
	b.apiRule = []pulumi.Resource{rule}
	return nil
}

// nodeSourceAddresses lists the addresses from which nodes arrive when they use the load balancer's public name.
func (b *builder) nodeSourceAddresses() []pulumi.StringInput {
	if b.machines.Bastion != nil {
		return []pulumi.StringInput{b.machines.NATAddress}
	}
	var addresses []pulumi.StringInput
	if b.machines.Settings.LoadBalancer.LegacyNetwork {
		for _, node := range b.machines.Nodes {
			addresses = append(addresses, node.PublicAddress)
		}
	}
	return addresses
}

// withoutDependencies returns the same value, but not as an output of the resource that it came from. With that
// dependency, the engine would delete the rule before it replaces the gateway or the server, and the API would be open
// in between.
func withoutDependencies(ctx *pulumi.Context, value pulumi.StringOutput) pulumi.StringOutput {
	output, resolve, reject := ctx.NewOutput()
	go func() {
		result, err := internals.UnsafeAwaitOutput(ctx.Context(), value)
		switch {
		case err != nil:
			reject(err)
		case !result.Known:
			resolve(pulumi.UnsafeUnknownOutput(nil))
		default:
			resolve(result.Value)
		}
	}()
	return output.ApplyT(func(value any) string { return value.(string) }).(pulumi.StringOutput)
}
