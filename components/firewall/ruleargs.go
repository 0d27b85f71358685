package firewall

import (
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"go4.org/netipx"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// unset is sent for a field that matches anything, since the plugin keeps the last value of what is left out.
const unset = pulumi.String("")

// ruleArgs writes a rule in UpCloud's terms: source and destination, and each range by both ends, as text.
func ruleArgs(rule rules.Rule) *sdk.ServerFirewallRulesFirewallRuleArgs {
	args := &sdk.ServerFirewallRulesFirewallRuleArgs{
		Action:    pulumi.String("drop"),
		Direction: pulumi.String("out"),
		Protocol:  pulumi.String(rule.Protocol),
		IcmpType:  unset,
		Comment:   unset,
	}
	if rule.Accept {
		args.Action = pulumi.String("accept")
	}
	// The last rule of a direction has no protocol, and UpCloud allows it no comment or family either. The family is
	// then left out, because the plugin refuses an empty one.
	if rule.Protocol != "" {
		args.Comment = pulumi.String(rule.Why)
		args.Family = pulumi.String("IPv4")
	}
	if rule.Remote.From().Is6() {
		args.Family = pulumi.String("IPv6")
	}
	if rule.ICMPType != 0 {
		args.IcmpType = pulumi.String(strconv.Itoa(rule.ICMPType))
	}
	if rule.Inbound {
		args.Direction = pulumi.String("in")
		args.SourceAddressStart, args.SourceAddressEnd = addressEnds(rule.Remote)
		args.SourcePortStart, args.SourcePortEnd = portEnds(rule.RemotePorts)
		args.DestinationAddressStart, args.DestinationAddressEnd = unset, unset
		args.DestinationPortStart, args.DestinationPortEnd = portEnds(rule.LocalPorts)
	} else {
		args.SourceAddressStart, args.SourceAddressEnd = unset, unset
		args.SourcePortStart, args.SourcePortEnd = portEnds(rule.LocalPorts)
		args.DestinationAddressStart, args.DestinationAddressEnd = addressEnds(rule.Remote)
		args.DestinationPortStart, args.DestinationPortEnd = portEnds(rule.RemotePorts)
	}
	return args
}

func addressEnds(addresses netipx.IPRange) (first, last pulumi.String) {
	prefix, isPrefix := addresses.Prefix()
	if addresses.IsZero() || isPrefix && prefix.Bits() == 0 {
		return unset, unset
	}
	return pulumi.String(addresses.From().String()), pulumi.String(addresses.To().String())
}

func portEnds(ports config.PortRange) (first, last pulumi.String) {
	if ports == (config.PortRange{}) {
		return unset, unset
	}
	return pulumi.String(strconv.Itoa(ports.First)), pulumi.String(strconv.Itoa(ports.Last))
}
