// Command localcharts is a user's program that installs two charts by their relative paths.
package main

import (
	"path"

	helm "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/helm/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

func main() { cli.Main(program) }

func program(ctx *pulumi.Context) error {
	settings, err := config.Load(ctx)
	if err != nil {
		return err
	}
	k8s, err := cluster.New(ctx, "cluster", &cluster.Args{Settings: settings.Cluster})
	if err != nil {
		return err
	}
	for _, chart := range []string{"./charts/inside", "../beside"} {
		_, err := helm.NewRelease(ctx, path.Base(chart), &helm.ReleaseArgs{Chart: pulumi.String(chart)}, k8s.Inside())
		if err != nil {
			return err
		}
	}
	return nil
}
