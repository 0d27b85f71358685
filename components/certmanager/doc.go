// Package certmanager installs cert-manager and its ClusterIssuers. A cluster can have one.
//
// # Issuers
//
// There is always an issuer named local-ca. Its key is kept in the stack's state, so a client that trusts
// [CertManager].CACertificate keeps doing so after the cluster is rebuilt.
//
// Settings.ACME adds issuers for Let's Encrypt or another ACME server, and makes one of them the default. They prove
// names by HTTP-01 through the ingress, or by DNS-01 if there is a Cloudflare token. Only DNS-01 can prove a
// wildcard, so without a token [CertManager].WildcardIssuer is the local CA.
//
// [config.CertManager] describes every setting.
package certmanager
