package certmanager_test

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/certmanager"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

// This gets certificates from Let's Encrypt by DNS-01. The domain and the token come from another stack.
func Example() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		k8s, err := cluster.New(ctx, "cluster", &cluster.Args{
			Settings: config.Cluster{Provider: config.ProviderKind},
		})
		if err != nil {
			return err
		}
		dns, err := pulumi.NewStackReference(ctx, "example/dns/prod", nil)
		if err != nil {
			return err
		}
		certs, err := certmanager.New(ctx, "cert-manager", &certmanager.Args{
			Settings:        config.CertManager{ACME: &config.ACME{Email: "ops@example.com"}},
			Cluster:         k8s.Info,
			Domain:          dns.GetStringOutput(pulumi.String("domain")),
			CloudflareToken: dns.GetStringOutput(pulumi.String("token")),
		}, k8s.Inside())
		if err != nil {
			return err
		}
		ctx.Export("issuer", certs.DefaultIssuer)
		return nil
	})
}
