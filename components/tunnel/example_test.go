package tunnel_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/tunnel"
	"github.com/slipway-platform/slipway/config"
)

// This publishes one Service. The tunnel's credentials and the host name come from another stack.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		cloudflare, err := pulumi.NewStackReference(ctx, "example/cloudflare/prod", nil)
		if err != nil {
			return err
		}
		_, err = tunnel.New(ctx, "edge", &tunnel.Args{
			Cluster:     k8s.Info,
			Credentials: cloudflare.GetStringOutput(pulumi.String("credentials")),
			Routes: []tunnel.Route{{
				Hostname: cloudflare.GetStringOutput(pulumi.String("hostname")),
				Service:  "shop/web:80",
			}},
		}, k8s.Inside())
		return err
	})
}
