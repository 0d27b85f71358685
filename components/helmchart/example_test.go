package helmchart_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/helmchart"
	"github.com/slipway-platform/slipway/config"
)

// This installs a chart in a namespace that the stack owns.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		namespace, err := helmchart.NewNamespace(ctx, "podinfo", &helmchart.NamespaceArgs{
			Cluster: k8s.Info,
		}, k8s.Inside())
		if err != nil {
			return err
		}
		_, err = helmchart.New(ctx, "podinfo", &helmchart.Args{
			Cluster:    k8s.Info,
			Repository: "oci://ghcr.io/stefanprodan/charts",
			Chart:      "podinfo",
			Version:    "6.9.2",
			Namespace:  namespace.Name,
			Images:     map[string]string{"image.repository": "ghcr.io/stefanprodan/podinfo"},
			Values: map[string]any{
				"replicaCount": k8s.Info.Replicas(2),
				"ui":           map[string]any{"message": pulumi.Sprintf("The API is at %s", k8s.Endpoint)},
			},
		}, k8s.Inside())
		return err
	})
}
