package late

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// Domain returns the ingress's domain: the checked input if there is one, or else that of the resolved settings.
func Domain(settings config.Ingress, input pulumi.StringInput) (pulumi.StringInput, error) {
	if input == nil {
		return pulumi.String(settings.Domain), nil
	}
	// Settings that were loaded from a stack file always have a domain, so the default counts as unset.
	defaults, err := config.Resolve("ingress", config.Ingress{})
	if err != nil {
		return nil, err
	}
	if settings.Domain != defaults.Domain {
		return nil, GivenTwice("ingress.domain", "Domain")
	}
	return Check("ingress.domain", input, "sealed.invalid", func(domain string) (string, error) {
		filled := settings
		filled.Domain = domain
		resolved, err := config.Resolve("ingress", filled)
		return resolved.Domain, err
	})
}
