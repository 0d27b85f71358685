// Package certmanager is the CertManager component: cert-manager and its ClusterIssuers.
package certmanager

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// namespace is fixed, since a cluster can have one cert-manager. It stays when the add-on is turned off.
const namespace = "cert-manager"

// Args configures a CertManager.
type Args struct {
	// Settings may be empty.
	Settings config.CertManager
	// Cluster describes where it runs.
	Cluster cluster.Info
	// Ingress is the ingress that answers HTTP-01 challenges and serves the wildcard certificate.
	Ingress config.Ingress
}

// CertManager issues and renews certificates. Turned off, it has only the local CA, so that what that signed
// stays trusted.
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
	resolved := *cmp.Or(args, &Args{})
	var settingsErr, ingressErr error
	resolved.Settings, settingsErr = config.Resolve("certManager", resolved.Settings)
	resolved.Ingress, ingressErr = config.Resolve("ingress", resolved.Ingress)
	if err := cmp.Or(settingsErr, ingressErr); err != nil {
		return nil, err
	}
	c := &CertManager{}
	if err := ctx.RegisterComponentResource("slipway:index:CertManager", name, c, opts...); err != nil {
		return nil, err
	}
	if err := c.deploy(ctx, name, resolved); err != nil {
		return nil, fmt.Errorf("certManager %q: %w", name, err)
	}
	return c, ctx.RegisterResourceOutputs(c, pulumi.Map{"caCertificate": c.CACertificate})
}

// Facts returns the substitution variables that describe it.
func (c *CertManager) Facts() pulumi.StringMap {
	if c.DefaultIssuer == nil {
		return nil
	}
	return pulumi.StringMap{config.FactPrefix + "ISSUER": c.DefaultIssuer}
}

func (c *CertManager) deploy(ctx *pulumi.Context, name string, args Args) error {
	authority, err := protocol.NewKey(ctx, protocol.AuthorityType, name+"-"+config.IssuerLocal, pulumi.Parent(c))
	if err != nil {
		return err
	}
	c.CACertificate = authority.Public
	s := args.Settings
	if !s.On() {
		return nil
	}
	release, err := chart.Install(ctx, name, c, args.Cluster.ChartTarget(), chart.Release{
		Pin: chart.CertManager, Override: s.Chart, Values: values(args), Timeout: s.Timeout,
		Name: "cert-manager", Namespace: pulumi.String(namespace), KeepNamespace: true,
	})
	if err != nil {
		return err
	}
	// The release ends with a check that its webhook answers, so what follows it is not refused.
	issuers, err := newIssuers(scope.After(ctx, name, c, namespace, release), args, authority)
	if err != nil {
		return err
	}
	c.DefaultIssuer, c.WildcardIssuer = issuers[s.DefaultIssuer], issuers[s.DefaultIssuer]
	if in := args.Ingress; s.DefaultIssuer != config.IssuerLocal && (s.ACME.CloudflareToken == "" || strings.HasSuffix(in.Domain, ".localhost")) {
		c.WildcardIssuer = issuers[config.IssuerLocal]
		if in.On() && in.Certificate == nil {
			_ = ctx.Log.Warn("The default certificate comes from the local CA, since a public wildcard needs certManager.acme.cloudflareToken "+
				"and a public ingress.domain. Hosts that ask for their own certificate get it from "+s.DefaultIssuer+".", &pulumi.LogArgs{Resource: c})
		}
	}
	return nil
}
