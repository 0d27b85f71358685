package certmanager

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// wildcardIssuer chooses between the default issuer and the local CA. An ACME server signs a wildcard only after a
// DNS-01 challenge, and only for a public domain.
func (c *CertManager) wildcardIssuer(ctx *pulumi.Context, args Args, issuers issuerNames) pulumi.StringInput {
	defaultIssuer := args.Settings.DefaultIssuer
	if defaultIssuer == config.IssuerLocal {
		return issuers[config.IssuerLocal]
	}
	fallBack := func() pulumi.StringOutput {
		if args.Ingress.On() && args.Ingress.Certificate == nil {
			message := "The default certificate comes from the local CA, since a public wildcard needs " +
				"certManager.acme.cloudflareToken and a public ingress.domain. " +
				"Hosts that ask for their own certificate get it from " + defaultIssuer + "."
			_ = ctx.Log.Warn(message, &pulumi.LogArgs{Resource: c})
		}
		return issuers[config.IssuerLocal]
	}
	if args.CloudflareToken == nil {
		return fallBack()
	}
	forDomain := func(domain string) pulumi.StringOutput {
		if strings.HasSuffix(domain, ".localhost") {
			return fallBack()
		}
		return issuers[defaultIssuer]
	}
	if domain, known := args.Domain.(pulumi.String); known {
		return forDomain(string(domain))
	}
	return args.Domain.ToStringOutput().ApplyT(forDomain).(pulumi.StringOutput)
}
