package config

import (
	"cmp"
	"errors"
	"net/mail"
	"slices"
	"strings"
	"time"
)

// The names of the ClusterIssuers.
const (
	IssuerLocal              = "local-ca"
	IssuerLetsEncrypt        = "letsencrypt"
	IssuerLetsEncryptStaging = "letsencrypt-staging"
	IssuerACME               = "acme"
)

// CertManager configures cert-manager and its issuers.
type CertManager struct {
	// Turns it on or off. Turning it off keeps its CRDs, the issued certificates and the local CA.
	Enabled *bool `json:"enabled" default:"true"`
	// How many pods each of its three Deployments runs. By default two, or one if only one node can run them.
	Replicas int `json:"replicas" min:"1" max:"10"`
	// Runs its pods on the control planes, if the cluster has control planes that take pods.
	OnControlPlanes *bool `json:"onControlPlanes" default:"true"`
	// Adds issuers that get certificates from Let's Encrypt or another ACME server.
	ACME *ACME `json:"acme"`
	// The issuer for Ingresses that name none, and for the wildcard certificate. By default letsencrypt if acme is set,
	// acme if acme.server is set too, and otherwise local-ca.
	DefaultIssuer string `json:"defaultIssuer" enum:"local-ca,letsencrypt,letsencrypt-staging,acme"`
	// Overrides of the chart.
	Chart Chart `json:"chart"`
	// How long to wait for its pods.
	Timeout time.Duration `json:"timeout" default:"5m"`
}

// ACME configures an account at an ACME server.
type ACME struct {
	// The account's contact address. Setting it accepts the server's terms.
	Email string `json:"email" format:"email" required:"an address, such as ops@example.com"`
	// The directory URL of a server other than Let's Encrypt. Its issuer is named acme.
	Server string `json:"server" format:"httpsURL"`
	// The PEM certificate of the CA that signed the ACME server's own TLS certificate, if that is a private CA.
	CABundle string `json:"caBundle" format:"certificate"`
	// The key ID of an external account binding, for servers that demand one.
	KeyID string `json:"keyID"`
	// The HMAC key of that binding, as the server gave it.
	HMACKey Secret `json:"hmacKey"`
	// A Cloudflare API token with Zone Read and DNS Edit. With it, the issuers use the DNS-01 challenge, which wildcard
	// certificates need. Without it, they use HTTP-01 through the ingress.
	CloudflareToken Secret `json:"cloudflareToken" format:"trimmed"`
}

// On tells whether resolved settings are enabled.
func (c CertManager) On() bool { return isOn(c.Enabled) }

// PrefersControlPlanes tells whether resolved settings ask for control-plane placement.
func (c CertManager) PrefersControlPlanes() bool { return isOn(c.OnControlPlanes) }

// Issuers lists the ClusterIssuers that the settings create. The first is the default, unless DefaultIssuer is set.
func (c CertManager) Issuers() []string {
	switch {
	case c.ACME == nil:
		return []string{IssuerLocal}
	case c.ACME.Server != "":
		return []string{IssuerACME, IssuerLocal}
	}
	return []string{IssuerLetsEncrypt, IssuerLetsEncryptStaging, IssuerLocal}
}

func (c *CertManager) defaults() { c.DefaultIssuer = cmp.Or(c.DefaultIssuer, c.Issuers()[0]) }

func (c *CertManager) check(r report) {
	if !slices.Contains(c.Issuers(), c.DefaultIssuer) {
		r.at("defaultIssuer").addf(
			"%q is not created by these settings; set certManager.acme to match, or use one of: %s",
			c.DefaultIssuer, strings.Join(c.Issuers(), ", "))
	}
}

func (a *ACME) check(r report) {
	if a.Server == "" && (a.CABundle != "" || a.KeyID != "") {
		r.at("server").addf(
			"is required with caBundle or keyID, which Let's Encrypt does not use; set its directory URL")
	}
	if (a.KeyID == "") != (a.HMACKey == "") {
		r.at("hmacKey").addf("and keyID belong together; set both or neither")
	}
}

func email(text string) (string, error) {
	if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
		return "", errors.New("is not an email address; write one such as ops@example.com")
	}
	return text, nil
}

func httpsURL(text string) (string, error) {
	if _, ok := parseURL(text, "https"); !ok {
		return "", errors.New("is not an HTTPS URL; write one such as https://acme.example.com/directory")
	}
	return text, nil
}
