// Package late checks settings whose values arrive later, as Pulumi Inputs.
//
// A component first resolves its settings with [config.Deferred] in the place of each such value. Once a value is
// known, its section is resolved again with it, so it meets the rules and the messages of a stack file.
package late

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// Defer marks a setting as arriving later, if input is set.
func Defer[T ~string](setting *T, input pulumi.StringInput) {
	if input != nil {
		*setting = T(config.Deferred)
	}
}

// Setting returns the value of the setting that field selects in a resolved section. If input is set, the value
// comes from there, and the output fails if the section's rules refuse it. path names the section in messages.
func Setting[S any, T ~string](path string, section S, field func(*S) *T, input pulumi.StringInput) pulumi.StringInput {
	if input == nil {
		return pulumi.String(unsealed(*field(&section)))
	}
	return input.ToStringOutput().ApplyT(func(value string) (string, error) {
		filled := section
		*field(&filled) = T(value)
		resolved, err := config.Resolve(path, filled)
		if err != nil {
			return "", err
		}
		return unsealed(*field(&resolved)), nil
	}).(pulumi.StringOutput)
}

// Secret is [Setting] for a value that is always kept secret.
func Secret[S any](
	path string, section S, field func(*S) *config.Secret, input pulumi.StringInput,
) pulumi.StringOutput {
	return pulumi.ToSecret(Setting(path, section, field, input)).(pulumi.StringOutput)
}

// unsealed removes the mark from a secret that an offline command could not decrypt. What remains is harmless text.
func unsealed[T ~string](value T) string {
	return strings.TrimPrefix(string(value), string(config.Deferred))
}
