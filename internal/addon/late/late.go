// Package late lets a Pulumi input take the place of a setting. Such a value may come from another resource, so it
// can be checked only once it is known.
package late

import (
	"errors"
	"strconv"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// Resolver puts a value into a copy of the settings, runs [config.Resolve], and returns the value as that left it.
// An input thus gets the checks, the messages and the usual spelling that the stack file would give it.
type Resolver[T ~string] func(value T) (T, error)

// Check passes an input through resolve. path names the setting whose place the input takes. Commands that work
// offline cannot decrypt a program's secrets, and placeholder is the result for such a value.
//
// A [pulumi.String] is checked at once, before anything changes, and stays one. Any other input is checked when it
// becomes known, and a problem then fails the resources that use the result.
func Check(
	path string, input pulumi.StringInput, placeholder string, resolve Resolver[string],
) (pulumi.StringInput, error) {
	return apply(path, input, func(value string) (string, error) {
		if config.Secret(value).Sealed() {
			return placeholder, nil
		}
		return resolve(value)
	})
}

// Secret returns a secret that is given either as an input or as a resolved setting, or nil if it is not given at
// all. An input is checked as [Check] does, and becomes secret whether or not the caller marked it.
func Secret(
	path string, setting config.Secret, input pulumi.StringInput, resolve Resolver[config.Secret],
) (pulumi.StringInput, error) {
	if input == nil && setting == "" {
		return nil, nil
	}
	if input == nil {
		return setting.Output(), nil
	}
	checked, err := apply(path, input, func(value string) (string, error) {
		resolved, err := resolve(config.Secret(value))
		return string(resolved), err
	})
	if err != nil {
		return nil, err
	}
	// Output also turns a value that is still encrypted into harmless text.
	output := checked.ToStringOutput().ApplyT(func(value string) pulumi.StringOutput {
		return config.Secret(value).Output()
	})
	return pulumi.ToSecret(output).(pulumi.StringOutput), nil
}

// apply runs resolve as soon as the value is known.
func apply(path string, input pulumi.StringInput, resolve Resolver[string]) (pulumi.StringInput, error) {
	check := func(value string) (string, error) {
		// Resolve would take an empty value for an unset one, and put the default in its place.
		if strings.TrimSpace(value) == "" {
			return "", Problem(path, "is given as an input, whose value is empty; check where that comes from")
		}
		return resolve(value)
	}
	if plain, known := input.(pulumi.String); known {
		checked, err := check(string(plain))
		return pulumi.String(checked), err
	}
	output := input.ToStringOutput()
	checked := output.ApplyT(func(value string) (string, error) {
		checked, err := check(value)
		return checked, Redact(err, output)
	})
	return checked.(pulumi.StringOutput), nil
}

// Redact takes the quoted value out of each problem if that value came from a secret output. Call it only from that
// output's ApplyT, since asking whether an output is secret waits for it.
func Redact(err error, source pulumi.Output) error {
	problems, ok := errors.AsType[config.Problems](err)
	if !ok || !pulumi.IsSecret(source) {
		return err
	}
	var redacted config.Problems
	for _, problem := range problems {
		quoted, err := strconv.QuotedPrefix(problem.Message)
		if err == nil {
			problem.Message = "the value" + strings.TrimPrefix(problem.Message, quoted)
		}
		redacted = append(redacted, problem)
	}
	return redacted
}

// GivenTwice is the error for a setting that is also given as an input. field is that input's name in the Args.
func GivenTwice(path, field string) error {
	return Problem(path, "is set together with Args."+field+"; keep one")
}

// Problem reports one mistake the way the stack file's checks do.
func Problem(path, message string) error {
	return config.Problems{{Path: path, Message: message}}
}
