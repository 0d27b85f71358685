package ingress

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// certificateSecret names the Secret that holds the default certificate. Controllers refer to it even while
// cert-manager is off, so a certificate that was issued earlier keeps serving. Until the Secret exists, they use a
// self-signed one. The user's own certificate has another name, so that the Secret never has two writers.
func (b builder) certificateSecret() string {
	if b.Settings.Certificate != nil {
		return "own-certificate"
	}
	return "default-certificate"
}

// defaultCertificate stores the user's own certificate, or else asks cert-manager for a wildcard.
func (b builder) defaultCertificate() error {
	secretName := b.certificateSecret()
	switch {
	case b.Settings.Certificate != nil:
		_, err := b.TLSSecret(secretName, b.Settings.Certificate)
		return err
	case b.Issuer != nil:
		_, err := b.Custom("wildcard", "cert-manager.io/v1", "Certificate", b.Meta(secretName), pulumi.Map{
			"secretName": pulumi.String(secretName),
			"dnsNames":   pulumi.StringArray{pulumi.Sprintf("*.%s", b.Domain), b.Domain},
			"issuerRef": pulumi.Map{
				"group": pulumi.String("cert-manager.io"),
				"kind":  pulumi.String("ClusterIssuer"),
				"name":  b.Issuer,
			},
		})
		return err
	case b.Cluster.GatewayAPI && b.Settings.Traefik != nil:
		b.warn(fmt.Sprintf("The Gateway serves HTTPS only once the Secret %s/%s exists. "+
			"Turn certManager on, set ingress.certificate, or create it yourself.", b.Settings.Namespace, secretName))
	}
	return nil
}
