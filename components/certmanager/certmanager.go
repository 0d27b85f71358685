package certmanager

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// namespace is fixed, since a cluster can have one cert-manager. It stays when the add-on is turned off.
const namespace = "cert-manager"

// Args configures a CertManager.
type Args struct {
	// Settings may be empty.
	Settings config.CertManager
	// Cluster describes where it runs.
	Cluster cluster.Info
	// Ingress holds the settings of the ingress that answers HTTP-01 challenges and serves the wildcard certificate.
	Ingress config.Ingress
	// Domain takes the place of Ingress.Domain when another resource supplies the domain. It is the value that the
	// Ingress gets as its Domain.
	Domain pulumi.StringInput
	// CloudflareToken takes the place of Settings.ACME.CloudflareToken when another resource makes the token.
	// Settings.ACME must still be set. The token is always kept secret.
	CloudflareToken pulumi.StringInput
}

// CertManager issues and renews certificates. Turned off, it keeps only the local CA, so that the certificates
// which that CA signed stay trusted.
type CertManager struct {
	pulumi.ResourceState

	// CACertificate is the local CA's certificate, as PEM. It survives a rebuilt cluster.
	CACertificate pulumi.StringOutput
	// DefaultIssuer names the default ClusterIssuer, once that exists. It is nil when the add-on is off.
	DefaultIssuer pulumi.StringInput
	// WildcardIssuer is like DefaultIssuer, for one that can sign a wildcard for the ingress's domain.
	WildcardIssuer pulumi.StringInput
}

// New registers a CertManager. Choose its cluster with the Cluster's Inside option, or with pulumi.Providers.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*CertManager, error) {
	if args == nil {
		args = &Args{}
	}
	resolved, err := resolve(ctx, *args)
	if err != nil {
		return nil, err
	}
	certs := &CertManager{}
	if err := ctx.RegisterComponentResource("slipway:index:CertManager", name, certs, opts...); err != nil {
		return nil, err
	}
	advice.CertManager(resolved.Settings).Log(ctx, certs)
	if err := certs.deploy(ctx, name, resolved); err != nil {
		return nil, fmt.Errorf("certManager %q: %w", name, err)
	}
	if err := ctx.RegisterResourceOutputs(certs, pulumi.Map{"caCertificate": certs.CACertificate}); err != nil {
		return nil, err
	}
	return certs, nil
}

// Facts returns the substitution variables that describe cert-manager, for a GitOps or an Addons.
func (c *CertManager) Facts() pulumi.StringMap {
	if c.DefaultIssuer == nil {
		return nil
	}
	return pulumi.StringMap{config.FactPrefix + "ISSUER": c.DefaultIssuer}
}

func (c *CertManager) deploy(ctx *pulumi.Context, name string, args Args) error {
	authority, err := bindings.NewAuthority(ctx, name+"-"+config.IssuerLocal, pulumi.Parent(c))
	if err != nil {
		return err
	}
	c.CACertificate = authority.Public
	settings := args.Settings
	if !settings.On() {
		return nil
	}
	release, err := chart.Install(ctx, name, c, args.Cluster.ChartTarget(), chart.Release{
		Pin:           chart.CertManager,
		Override:      settings.Chart,
		Values:        values(args),
		Name:          "cert-manager",
		Namespace:     pulumi.String(namespace),
		KeepNamespace: true,
		Timeout:       settings.Timeout,
	})
	if err != nil {
		return err
	}
	// The release ends with a check that its webhook answers, so what follows it is not refused.
	objects := scope.After(ctx, name, c, namespace, release)
	issuers, err := newIssuers(objects, args, authority)
	if err != nil {
		return err
	}
	c.DefaultIssuer = issuers[settings.DefaultIssuer]
	c.WildcardIssuer = c.wildcardIssuer(ctx, args, issuers)
	return nil
}
