package keys

import "github.com/slipway-platform/slipway/config"

var certManagerKeys = table{
	"enabled":         outage(turnedOff, "No certificate is issued or renewed, so each one expires in time."),
	"replicas":        harmless,
	"onControlPlanes": harmless,
	"timeout":         harmless,

	"acme": outage(unset, "The ACME issuers are deleted. Their certificates expire, or come from the local CA, "+
		"which clients do not trust."),
	"acme.email": harmless,
	"acme.server": outage(changed,
		"Certificates come from another CA, which clients may not trust, and the issuers' names may change."),
	"acme.caBundle": notJudged(changed, "Slipway does not ask the ACME server which CA signed its certificate."),
	// A binding is used only to register the account.
	"acme.keyID":   harmless,
	"acme.hmacKey": harmless,
	"acme.cloudflareToken": outage(unset,
		"HTTP-01 cannot prove a wildcard, so that comes from the local CA, which clients do not trust."),

	"defaultIssuer": outage(changed, "Certificates come from a CA that clients do not trust.").when(
		keepsACME,
		from(config.IssuerLetsEncrypt, config.IssuerACME),
		to(config.IssuerLocal, config.IssuerLetsEncryptStaging),
	),
}.under("certManager")

func keepsACME(c change) bool { return c.after.CertManager.ACME != nil }
