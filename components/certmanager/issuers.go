package certmanager

import (
	"cmp"
	"encoding/base64"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol"
)

var letsEncrypt = map[string]string{
	config.IssuerLetsEncrypt:        "https://acme-v02.api.letsencrypt.org/directory",
	config.IssuerLetsEncryptStaging: "https://acme-staging-v02.api.letsencrypt.org/directory",
}

// newIssuers returns each ClusterIssuer's name as an output of it.
func newIssuers(scope *scope.Scope, args Args, authority *protocol.GeneratedKey) (map[string]pulumi.StringInput, error) {
	caSecret, err := scope.Secret(config.IssuerLocal, pulumi.StringMap{"tls.crt": authority.Public, "tls.key": authority.Private})
	if err != nil {
		return nil, err
	}
	acme, err := acmeSpec(scope, args)
	if err != nil {
		return nil, err
	}
	names := map[string]pulumi.StringInput{}
	for _, name := range args.Settings.Issuers() {
		spec := pulumi.Map{"ca": pulumi.Map{"secretName": caSecret}}
		if name != config.IssuerLocal {
			spec = pulumi.Map{"acme": acme(name)}
		}
		issuer, err := scope.Custom(name, "cert-manager.io/v1", "ClusterIssuer", scope.ClusterMeta(name), spec)
		if err != nil {
			return nil, err
		}
		names[name] = issuer.Metadata.Name().Elem()
	}
	return names, nil
}

// acmeSpec creates the Secrets that the ACME issuers share, and returns a function that writes one's spec.
func acmeSpec(scope *scope.Scope, args Args) (func(issuer string) pulumi.Map, error) {
	s := args.Settings.ACME
	if s == nil {
		return nil, nil
	}
	secretRef := func(name string, value config.Secret) (pulumi.Map, error) {
		created, err := scope.Secret(name, pulumi.StringMap{"value": value.Output()})
		return pulumi.Map{"name": created, "key": pulumi.String("value")}, err
	}
	shared := pulumi.Map{"email": pulumi.String(s.Email)}
	solver := pulumi.Map{"http01": pulumi.Map{"ingress": pulumi.Map{"ingressClassName": pulumi.String(args.Ingress.ClassName)}}}
	if s.CloudflareToken != "" {
		token, err := secretRef("cloudflare-token", s.CloudflareToken)
		if err != nil {
			return nil, err
		}
		solver = pulumi.Map{"dns01": pulumi.Map{"cloudflare": pulumi.Map{"apiTokenSecretRef": token}}}
	}
	shared["solvers"] = pulumi.Array{solver}
	if s.KeyID != "" {
		key, err := secretRef("acme-binding", s.HMACKey)
		if err != nil {
			return nil, err
		}
		shared["externalAccountBinding"] = pulumi.Map{"keyID": pulumi.String(s.KeyID), "keySecretRef": key}
	}
	if s.CABundle != "" {
		shared["caBundle"] = pulumi.String(base64.StdEncoding.EncodeToString([]byte(s.CABundle)))
	}
	return func(issuer string) pulumi.Map {
		spec := maps.Clone(shared)
		spec["server"] = pulumi.String(cmp.Or(s.Server, letsEncrypt[issuer]))
		spec["privateKeySecretRef"] = pulumi.Map{"name": pulumi.String(issuer + "-account")}
		return spec
	}, nil
}
