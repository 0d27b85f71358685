package ingress_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/ingress"
	"github.com/slipway-platform/slipway/config"
)

// This serves *.apps.example.com with a wildcard certificate, and passes a TCP port to a database.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		settings := config.Ingress{
			Domain: "apps.example.com",
			TCP:    []config.RawPort{{Port: 5432, Service: "shop/postgres:5432"}},
		}
		certs, err := certmanager.New(ctx, "cert-manager", &certmanager.Args{
			Cluster: k8s.Info,
			Ingress: settings,
		}, k8s.Inside())
		if err != nil {
			return err
		}
		web, err := ingress.New(ctx, "web", &ingress.Args{
			Settings: settings,
			Cluster:  k8s.Info,
			Issuer:   certs.WildcardIssuer,
		}, k8s.Inside())
		if err != nil {
			return err
		}
		ctx.Export("url", web.URL)
		return nil
	})
}
