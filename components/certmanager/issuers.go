package certmanager

import (
	"cmp"
	"encoding/base64"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// letsEncrypt holds the directory URLs by issuer.
var letsEncrypt = map[string]string{
	config.IssuerLetsEncrypt:        "https://acme-v02.api.letsencrypt.org/directory",
	config.IssuerLetsEncryptStaging: "https://acme-staging-v02.api.letsencrypt.org/directory",
}

// issuerNames holds each ClusterIssuer's name as an output of it, so that what uses the name comes after it.
type issuerNames map[string]pulumi.StringOutput

// newIssuers creates the ClusterIssuers and their Secrets.
func newIssuers(objects *scope.Scope, args Args, authority *bindings.Key) (issuerNames, error) {
	keyPair := pulumi.StringMap{"tls.crt": authority.Public, "tls.key": authority.Private}
	caSecret, err := objects.Secret(config.IssuerLocal, keyPair)
	if err != nil {
		return nil, err
	}
	var account acmeAccount
	if args.Settings.ACME != nil {
		account, err = newACMEAccount(objects, args)
		if err != nil {
			return nil, err
		}
	}
	names := issuerNames{}
	for _, name := range args.Settings.Issuers() {
		spec := pulumi.Map{"ca": pulumi.Map{"secretName": caSecret}}
		if name != config.IssuerLocal {
			spec = pulumi.Map{"acme": account.spec(name)}
		}
		issuer, err := objects.Custom(name, "cert-manager.io/v1", "ClusterIssuer", objects.ClusterMeta(name), spec)
		if err != nil {
			return nil, err
		}
		names[name] = issuer.Metadata.Name().Elem()
	}
	return names, nil
}

// acmeAccount is what the ACME issuers share.
type acmeAccount struct {
	settings *config.ACME
	solver   pulumi.Map
	// binding is the external account binding, or nil.
	binding pulumi.Map
}

// newACMEAccount creates the Secrets that the ACME issuers refer to.
func newACMEAccount(objects *scope.Scope, args Args) (acmeAccount, error) {
	settings := args.Settings.ACME
	ingress := pulumi.Map{"ingressClassName": pulumi.String(args.Ingress.ClassName)}
	account := acmeAccount{settings: settings, solver: pulumi.Map{"http01": pulumi.Map{"ingress": ingress}}}
	if args.CloudflareToken != nil {
		token, err := newSecretRef(objects, "cloudflare-token", args.CloudflareToken)
		if err != nil {
			return acmeAccount{}, err
		}
		account.solver = pulumi.Map{"dns01": pulumi.Map{"cloudflare": pulumi.Map{"apiTokenSecretRef": token}}}
	}
	if settings.KeyID != "" {
		key, err := newSecretRef(objects, "acme-binding", settings.HMACKey.Output())
		if err != nil {
			return acmeAccount{}, err
		}
		account.binding = pulumi.Map{"keyID": pulumi.String(settings.KeyID), "keySecretRef": key}
	}
	return account, nil
}

// newSecretRef stores one value in a Secret, and returns cert-manager's kind of reference to it.
func newSecretRef(objects *scope.Scope, name string, value pulumi.StringInput) (pulumi.Map, error) {
	created, err := objects.Secret(name, pulumi.StringMap{"value": value})
	if err != nil {
		return nil, err
	}
	return pulumi.Map{"name": created, "key": pulumi.String("value")}, nil
}

// spec is the acme field of one issuer.
func (a acmeAccount) spec(issuer string) pulumi.Map {
	spec := pulumi.Map{
		"server":              pulumi.String(cmp.Or(a.settings.Server, letsEncrypt[issuer])),
		"email":               pulumi.String(a.settings.Email),
		"privateKeySecretRef": pulumi.Map{"name": pulumi.String(issuer + "-account")},
		"solvers":             pulumi.Array{a.solver},
	}
	if a.binding != nil {
		spec["externalAccountBinding"] = a.binding
	}
	if a.settings.CABundle != "" {
		spec["caBundle"] = pulumi.String(base64.StdEncoding.EncodeToString([]byte(a.settings.CABundle)))
	}
	return spec
}
