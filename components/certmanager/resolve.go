package certmanager

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/addon/lenient"
)

const tokenPath = "certManager.acme.cloudflareToken"

// resolve checks the arguments and fills in their defaults. In the result, Domain and CloudflareToken hold their
// values whichever way those were given.
func resolve(ctx *pulumi.Context, args Args) (Args, error) {
	settings, err := withPlaceholder(args)
	if err != nil {
		return Args{}, err
	}
	related := args.Cluster.Related
	related.Ingress = new(args.Ingress)
	args.Settings, err = related.ResolveCertManager(settings)
	// A program that did not tell its cluster about the ingress may run an ingress controller of its own for HTTP-01.
	if args.Cluster.Related.Ingress == nil {
		err = lenient.OnlyWarn(ctx, err, "certManager.acme")
	}
	if err != nil {
		return Args{}, err
	}
	args.Ingress, err = config.Resolve("ingress", args.Ingress)
	if err != nil {
		return Args{}, err
	}
	args.Cluster.Charts, err = config.Resolve("charts", args.Cluster.Charts)
	if err != nil {
		return Args{}, err
	}
	args.Domain, err = late.Domain(args.Ingress, args.Domain)
	if err != nil {
		return Args{}, err
	}
	args.CloudflareToken, err = resolveToken(args.Settings.ACME, args.CloudflareToken)
	return args, err
}

// withPlaceholder returns the settings with a placeholder for a token that is given as an input.
func withPlaceholder(args Args) (config.CertManager, error) {
	settings := args.Settings
	if args.CloudflareToken == nil {
		return settings, nil
	}
	var acme config.ACME
	if settings.ACME != nil {
		acme = *settings.ACME
	}
	if acme.CloudflareToken != "" {
		return settings, late.GivenTwice(tokenPath, "CloudflareToken")
	}
	acme.CloudflareToken = config.Deferred
	settings.ACME = &acme
	return settings, nil
}

// resolveToken returns the Cloudflare token as a secret, or nil if there is none.
func resolveToken(acme *config.ACME, input pulumi.StringInput) (pulumi.StringInput, error) {
	if acme == nil {
		return nil, nil
	}
	return late.Secret(tokenPath, acme.CloudflareToken, input, func(token config.Secret) (config.Secret, error) {
		filled := *acme
		filled.CloudflareToken = token
		resolved, err := config.Resolve("certManager.acme", filled)
		return resolved.CloudflareToken, err
	})
}
