package cluster_test

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

// This makes a cluster on this machine, and puts a ConfigMap in it.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{
				Provider: config.ProviderKind,
				Pools: map[string]config.Pool{
					"control": {Role: config.ControlPlane, Count: new(1)},
					"apps":    {Count: new(2)},
				},
			},
		})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", k8s.Kubeconfig)

		_, err = corev1.NewConfigMap(ctx, "greeting", &corev1.ConfigMapArgs{
			Data: pulumi.StringMap{"text": pulumi.String("hello")},
		}, k8s.Inside())
		return err
	})
}

// This installs Kubernetes on a server whose address and SSH key come from another stack.
func Example_hosts() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		server, err := pulumi.NewStackReference(ctx, "example/server/prod", nil)
		if err != nil {
			return err
		}
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{
				Provider: config.ProviderHosts,
				Hosts: &config.Hosts{
					Pools: map[string]config.HostPool{
						"control": {Role: config.ControlPlane, Nodes: map[string]config.Host{"first": {}}},
					},
				},
			},
			Hosts: cluster.HostInputs{
				PrivateKey: server.GetStringOutput(pulumi.String("privateKey")),
				Nodes: map[string]cluster.NodeInputs{
					"first": {Address: server.GetStringOutput(pulumi.String("address"))},
				},
			},
		})
		if err != nil {
			return err
		}
		ctx.Export("kubeconfig", k8s.Kubeconfig)
		return nil
	})
}
