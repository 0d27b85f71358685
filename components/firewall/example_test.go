package firewall_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
)

// This builds a cluster at UpCloud that only one network can reach. Put your own addresses in the allow-lists, since
// `up` refuses these, which are reserved for examples.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		password, _ := ctx.GetConfig("example:upcloudPassword")
		settings := config.Cluster{Provider: config.ProviderUpCloud}
		gate := cluster.NewGate("cluster", &cluster.Args{Settings: settings})

		servers, err := machines.New(ctx, "machines", &machines.Args{
			Settings: config.UpCloud{
				Zone: "fi-hel2",
				Pools: map[string]config.ServerPool{
					"control": {Role: config.ControlPlane, Count: new(3), Plan: "PREMIUM-2xCPU-4GB"},
					"apps":    {Count: new(3), Plan: "PREMIUM-4xCPU-8GB"},
				},
				ClusterCredentials: &config.Credentials{Username: "controllers", Password: config.Secret(password)},
			},
			Gate: gate,
		})
		if err != nil {
			return err
		}
		rules, err := firewall.New(ctx, "firewall", &firewall.Args{
			Settings: config.Firewall{
				APIAllow: []string{"203.0.113.0/24"},
				SSHAllow: []string{"203.0.113.7"},
			},
			Machines: servers,
		})
		if err != nil {
			return err
		}
		_, err = cluster.New(ctx, "cluster", &cluster.Args{
			Settings: settings,
			Cloud:    &upcloud.Cloud{Machines: servers, Firewall: rules},
			Gate:     gate,
		})
		return err
	})
}
