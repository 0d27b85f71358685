package upcloud_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
)

// This has UpCloud run a managed cluster of three workers.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		network, err := machines.New(ctx, "machines", &machines.Args{
			Settings: config.UpCloud{
				Zone:  "fi-hel2",
				Pools: map[string]config.ServerPool{"apps": {Count: new(3), Plan: "PREMIUM-2xCPU-4GB"}},
			},
			NetworkOnly: true,
		})
		if err != nil {
			return err
		}
		rules, err := firewall.New(ctx, "firewall", &firewall.Args{
			// Put your own address here. `up` refuses this one, which is reserved for examples.
			Settings: config.Firewall{APIAllow: []string{"203.0.113.7"}},
			Machines: network,
		})
		if err != nil {
			return err
		}
		_, err = cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderUKS},
			Cloud:    &upcloud.Cloud{Machines: network, Firewall: rules},
		})
		return err
	})
}
