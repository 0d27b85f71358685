package late

import (
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// This file is for a setting that can be checked by resolving its own section again.

// Defer marks a setting as arriving later, if input is set. path and argsField name the two in a message.
func Defer[T ~string](path string, setting *T, argsField string, input pulumi.StringInput) error {
	if input == nil {
		return nil
	}
	if *setting != "" && *setting != T(config.Deferred) {
		return GivenTwice(path, argsField)
	}
	*setting = T(config.Deferred)
	return nil
}

// Section is a resolved section of the settings, with the path that names it in messages.
type Section[S any] struct {
	Path     string
	Settings S
}

// Text returns the setting that key names and field selects. If input is set, the value comes from there, and the
// result fails if the section's rules refuse it.
func (s Section[S]) Text(key string, field func(*S) *string, input pulumi.StringInput) pulumi.StringInput {
	if input == nil {
		return pulumi.String(*field(&s.Settings))
	}
	text := Readable(s.Path+"."+key, input)
	return text.ApplyT(func(value string) (string, error) {
		resolved, err := resolveWith(s, field, value)
		return resolved, Redact(err, text)
	}).(pulumi.StringOutput)
}

// Secret is [Section.Text] for a value that is always kept secret.
func (s Section[S]) Secret(
	key string, field func(*S) *config.Secret, input pulumi.StringInput,
) (pulumi.StringInput, error) {
	return Secret(s.Path+"."+key, *field(&s.Settings), input, func(value config.Secret) (config.Secret, error) {
		return resolveWith(s, field, value)
	})
}

func resolveWith[S any, T ~string](s Section[S], field func(*S) *T, value T) (T, error) {
	filled := s.Settings
	*field(&filled) = value
	resolved, err := config.Resolve(s.Path, filled)
	if err != nil {
		return "", err
	}
	return *field(&resolved), nil
}

// Readable returns an input's value if it can be checked. An empty value is an error. A secret that an offline command
// could not decrypt becomes unknown.
func Readable(path string, input pulumi.StringInput) pulumi.StringOutput {
	return input.ToStringOutput().ApplyT(func(value string) (pulumi.StringOutput, error) {
		if config.Secret(value).Sealed() {
			return pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput), nil
		}
		if strings.TrimSpace(value) == "" {
			const message = "is given as an input, whose value is empty; check where that comes from"
			return pulumi.StringOutput{}, Problem(path, message)
		}
		return pulumi.String(value).ToStringOutput(), nil
	}).(pulumi.StringOutput)
}
