// Command library is a Pulumi program of its own that uses two Slipway components: an ingress with no public
// address, and a tunnel that leads to it. It reads its own config, and has no slipway: keys.
package main

import (
	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/components/tunnel"
	"github.com/slipway-platform/slipway/config"
)

// cli.Main adds commands such as plan and status. With pulumi.Run in its place, `pulumi up` works just the same.
func main() { cli.Main(program) }

func program(ctx *pulumi.Context) error {
	settings := pulumiconfig.New(ctx, "")
	kubeconfig := settings.RequireSecret("kubeconfig")
	token := settings.RequireSecret("token")

	provider, err := kubernetes.NewProvider(ctx, "cluster", &kubernetes.ProviderArgs{Kubeconfig: kubeconfig})
	if err != nil {
		return err
	}
	// Without a Cluster component, the program itself describes the cluster to the add-ons.
	info := cluster.Info{
		Nodes:      3,
		Kubeconfig: kubeconfig,
		Charts:     config.Charts{Dir: settings.Get("chartsDir")},
	}

	web, err := ingress.New(ctx, "web", &ingress.Args{
		Settings: config.Ingress{Service: config.IngressService{Type: "ClusterIP"}},
		Cluster:  info,
	}, pulumi.Providers(provider))
	if err != nil {
		return err
	}

	_, err = tunnel.New(ctx, "edge", &tunnel.Args{
		Token:   token,
		Cluster: info,
	}, pulumi.Providers(provider))
	if err != nil {
		return err
	}

	// This is the origin to enter in Cloudflare's dashboard.
	ctx.Export("origin", web.InternalURL)
	return nil
}
