package gitops_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/gitops"
	"github.com/slipway-platform/slipway/config"
)

// This follows a folder of a private repository, with a generated deploy key.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		flux, err := gitops.New(ctx, "gitops", &gitops.Args{
			Settings: config.GitOps{
				URL:       "git@github.com:example/deployments.git",
				Path:      "clusters/dev",
				Variables: map[string]string{"TIER": "dev"},
			},
			Cluster: k8s.Info,
		}, k8s.Inside())
		if err != nil {
			return err
		}
		// Add this key to the repository, with read access.
		ctx.Export("deployKey", flux.DeployKey)
		return nil
	})
}
