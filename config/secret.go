package config

import (
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Secret is a setting that a stack file must hold encrypted. It prints as a placeholder.
type Secret string

// sealedPrefix marks ciphertext that an offline command could not decrypt.
const sealedPrefix = "\x00sealed:"

// Sealed tells that the real value is not at hand, so it cannot be checked. That is so for [Deferred], and in
// `validate` and `plan`, which do not decrypt.
func (s Secret) Sealed() bool { return strings.HasPrefix(string(s), sealedPrefix) }

// Output returns the value as a Pulumi secret. A sealed one gives its ciphertext, which is harmless text.
func (s Secret) Output() pulumi.StringOutput {
	text := strings.TrimPrefix(string(s), sealedPrefix)
	return pulumi.ToSecret(pulumi.String(text)).(pulumi.StringOutput)
}

// String keeps the value out of logs and messages.
func (Secret) String() string { return "[secret]" }

// GoString keeps the value out of %#v.
func (s Secret) GoString() string { return s.String() }

// Deferred stands in for a value that arrives later as a Pulumi output. Put it in a [Secret] setting, or put
// string(Deferred) in a text setting. The setting then counts as set, and the checks that need its value are skipped.
// To check the value once it arrives, resolve the settings again with the value in its place.
const Deferred Secret = sealedPrefix

func isDeferred(text string) bool { return text == string(Deferred) }

// PublicPassphrase encrypts the example stacks dev and sandbox. Everybody knows it, so it protects nothing.
const PublicPassphrase = "slipway"

func checkPassphrase(provider Provider, passphrase string) error {
	if passphrase != PublicPassphrase || provider == ProviderKind || provider == ProviderSandbox {
		return nil
	}
	return fmt.Errorf("cluster.provider: %q would put a real cluster's credentials under the public passphrase; "+
		"use a stack other than dev and sandbox, with a PULUMI_CONFIG_PASSPHRASE of your own", provider)
}
