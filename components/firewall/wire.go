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
func ruleArgs(r rules.Rule) *sdk.ServerFirewallRulesFirewallRuleArgs {
	args := &sdk.ServerFirewallRulesFirewallRuleArgs{
		Action: pulumi.String("drop"), Direction: pulumi.String("out"),
		Protocol: pulumi.String(r.Protocol), IcmpType: unset, Comment: unset,
	}
	if r.Accept {
		args.Action = pulumi.String("accept")
	}
	if r.Protocol != "" { // a closing rule may hold nothing else, and the plugin takes no empty family
		args.Comment, args.Family = pulumi.String(r.Why), pulumi.String("IPv4")
	}
	if r.Remote.From().Is6() {
		args.Family = pulumi.String("IPv6")
	}
	if r.ICMPType != 0 {
		args.IcmpType = pulumi.String(strconv.Itoa(r.ICMPType))
	}
	if r.Inbound {
		args.Direction = pulumi.String("in")
		args.SourceAddressStart, args.SourceAddressEnd = addressEnds(r.Remote)
		args.SourcePortStart, args.SourcePortEnd = portEnds(r.RemotePorts)
		args.DestinationAddressStart, args.DestinationAddressEnd = unset, unset
		args.DestinationPortStart, args.DestinationPortEnd = portEnds(r.LocalPorts)
	} else {
		args.SourceAddressStart, args.SourceAddressEnd = unset, unset
		args.SourcePortStart, args.SourcePortEnd = portEnds(r.LocalPorts)
		args.DestinationAddressStart, args.DestinationAddressEnd = addressEnds(r.Remote)
		args.DestinationPortStart, args.DestinationPortEnd = portEnds(r.RemotePorts)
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
