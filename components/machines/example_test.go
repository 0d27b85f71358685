package machines_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
)

// This makes a network with two servers, and no cluster.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		servers, err := machines.New(ctx, "machines", &machines.Args{
			Settings: config.UpCloud{
				Zone: "fi-hel2",
				Pools: map[string]config.ServerPool{
					"apps": {Count: new(2), Plan: "PREMIUM-2xCPU-4GB"},
				},
			},
		})
		if err != nil {
			return err
		}
		for _, server := range servers.Nodes {
			ctx.Export(server.Name, server.PrivateAddress)
		}
		return nil
	})
}
