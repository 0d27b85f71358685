package cli_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

// This program makes a kind cluster, and has all its settings in Go. Beside a Pulumi.yaml and an empty
// Pulumi.dev.yaml, `go run . plan --stack dev` shows what it creates and `go run . up --stack dev` creates it.
func ExampleMain() {
	cli.Main(func(ctx *pulumi.Context) error {
		kind, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", kind.Kubeconfig)
		return nil
	})
}
