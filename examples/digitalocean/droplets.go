package main

import (
	"strconv"

	"github.com/pulumi/pulumi-digitalocean/sdk/v4/go/digitalocean"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// newDroplets makes a private network, and in it one droplet for each name, behind a firewall.
func newDroplets(ctx *pulumi.Context, s settings, names []string) (map[string]*digitalocean.Droplet, error) {
	network, err := digitalocean.NewVpc(ctx, "network", &digitalocean.VpcArgs{
		Region: pulumi.String(s.region),
		// It must not overlap the cluster's networks for pods and Services.
		IpRange: pulumi.String("172.20.0.0/20"),
	})
	if err != nil {
		return nil, err
	}
	key, err := digitalocean.NewSshKey(ctx, "root", &digitalocean.SshKeyArgs{PublicKey: pulumi.String(s.publicKey)})
	if err != nil {
		return nil, err
	}
	tag, err := digitalocean.NewTag(ctx, "nodes", &digitalocean.TagArgs{})
	if err != nil {
		return nil, err
	}
	firewall, err := newFirewall(ctx, tag, s.allow)
	if err != nil {
		return nil, err
	}

	droplets := map[string]*digitalocean.Droplet{}
	for _, name := range names {
		args := &digitalocean.DropletArgs{
			Name:    pulumi.String(name),
			Region:  pulumi.String(s.region),
			Size:    pulumi.String("s-2vcpu-4gb"),
			Image:   pulumi.String("ubuntu-24-04-x64"),
			VpcUuid: network.ID().ToStringOutput(),
			SshKeys: pulumi.StringArray{key.Fingerprint},
			Tags:    pulumi.StringArray{tag.Name},
		}
		droplets[name], err = digitalocean.NewDroplet(ctx, name, args,
			// The firewall applies by tag, so a droplet that is made after it is never open.
			pulumi.DependsOn([]pulumi.Resource{firewall}),
			// A new image or key would replace every droplet at once.
			pulumi.IgnoreChanges([]string{"image", "sshKeys"}),
		)
		if err != nil {
			return nil, err
		}
	}
	return droplets, nil
}

// newFirewall opens SSH and the API to one network, the ingress to anyone, and everything between the nodes.
func newFirewall(ctx *pulumi.Context, tag *digitalocean.Tag, allow string) (*digitalocean.Firewall, error) {
	const everyPort = "1-65535"
	anyone := pulumi.ToStringArray([]string{"0.0.0.0/0", "::/0"})
	nodes := pulumi.StringArray{tag.Name}
	open := func(port int, from pulumi.StringArray) digitalocean.FirewallInboundRuleArgs {
		return digitalocean.FirewallInboundRuleArgs{
			Protocol:        pulumi.String("tcp"),
			PortRange:       pulumi.String(strconv.Itoa(port)),
			SourceAddresses: from,
		}
	}
	inbound := digitalocean.FirewallInboundRuleArray{
		open(22, pulumi.StringArray{pulumi.String(allow)}),
		open(config.APIPort, pulumi.StringArray{pulumi.String(allow)}),
		open(config.HTTPNodePort, anyone),
		open(config.HTTPSNodePort, anyone),
		digitalocean.FirewallInboundRuleArgs{Protocol: pulumi.String("icmp"), SourceTags: nodes},
	}
	outbound := digitalocean.FirewallOutboundRuleArray{
		digitalocean.FirewallOutboundRuleArgs{Protocol: pulumi.String("icmp"), DestinationAddresses: anyone},
	}
	for _, protocol := range []string{"tcp", "udp"} {
		inbound = append(inbound, digitalocean.FirewallInboundRuleArgs{
			Protocol:   pulumi.String(protocol),
			PortRange:  pulumi.String(everyPort),
			SourceTags: nodes,
		})
		outbound = append(outbound, digitalocean.FirewallOutboundRuleArgs{
			Protocol:             pulumi.String(protocol),
			PortRange:            pulumi.String(everyPort),
			DestinationAddresses: anyone,
		})
	}
	return digitalocean.NewFirewall(ctx, "nodes", &digitalocean.FirewallArgs{
		Tags:          nodes,
		InboundRules:  inbound,
		OutboundRules: outbound,
	})
}
