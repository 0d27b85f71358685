// Command own is a user's program with one namespace, whose resource has the name in $RESOURCE_NAME.
package main

import (
	"os"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

func main() { cli.Main(program) }

func program(ctx *pulumi.Context) error {
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	k8s, err := cluster.New(ctx, "cluster", &cluster.Args{Settings: cfg.Cluster})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", k8s.Kubeconfig)
	shop := &corev1.NamespaceArgs{Metadata: &metav1.ObjectMetaArgs{Name: pulumi.String("shop")}}
	_, err = corev1.NewNamespace(ctx, os.Getenv("RESOURCE_NAME"), shop, k8s.Inside())
	return err
}
