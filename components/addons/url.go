package addons

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// fillURL fills in the variables of an add-on's URL. key names that setting.
func (v variables) fillURL(key, text string) (pulumi.StringInput, error) {
	// With stand-ins for the late variables, most mistakes show before anything changes.
	filled, err := renderURL(text, v.with(v.standIns(standIn)))
	if err != nil {
		return nil, err
	}
	used := v.lateIn(text)
	if len(used) == 0 {
		return pulumi.String(filled), nil
	}
	values := used.ToStringMapOutput()
	return values.ApplyT(func(known map[string]string) (string, error) {
		filled, err := renderURL(text, v.with(known))
		if err != nil {
			return "", late.Redact(late.Problem(key, err.Error()), values)
		}
		return filled, nil
	}).(pulumi.StringOutput), nil
}

func renderURL(text string, values map[string]string) (string, error) {
	filled, unset, err := manifests.SubstituteText(text, values)
	if err != nil {
		return "", err
	}
	if len(unset) > 0 {
		return "", fmt.Errorf("%q needs %s, which is not set; use another variable", text, strings.Join(unset, ", "))
	}
	parsed, err := url.Parse(filled)
	if err != nil {
		return "", fmt.Errorf("%q is not a URL; correct it: %w", filled, errors.Unwrap(err))
	}
	parsed.Host = strings.ToLower(parsed.Host)
	if len(validation.IsDNS1123Subdomain(parsed.Hostname())) > 0 {
		return "", fmt.Errorf("%q has no valid host name; write one that the ingress serves", filled)
	}
	return parsed.String(), nil
}
