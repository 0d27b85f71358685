package addons_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/addons"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

// This deploys the manifests in apps/shop, with a value for ${REPLICAS}, and waits for their pods.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		_, err = addons.New(ctx, "addons", &addons.Args{
			Settings:  map[string]config.Addon{"shop": {Path: "apps/shop"}},
			Cluster:   k8s.Info,
			Variables: map[string]string{"REPLICAS": "2"},
		}, k8s.Inside())
		return err
	})
}
