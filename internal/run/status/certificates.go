package status

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	checkIssuer      = "issuer"
	checkCertificate = "certificate"
	// longestNotice is how long before its end a certificate can count as bad.
	longestNotice = 30 * 24 * time.Hour

	recreateCluster = "Make the cluster anew: `slipway destroy`, then `slipway up`."
)

func (c *cluster) issuer(resource apitype.ResourceV3) Check {
	if !c.isObject(resource, "cert-manager.io/v1:ClusterIssuer") {
		return nil
	}
	return c.objectCheck(checkIssuer, resource, c.unlessSimulated(checkIssuer, judgeIssuer))
}

func judgeIssuer(_ context.Context, issuer object) Line {
	ref := issuer.ref()
	if why := issuer.whyNotReady(); why != "" {
		next := "Check that cert-manager runs, and the certManager settings; see " + kubectl("describe", ref) + "."
		return bad(checkIssuer, ref.String()+" "+why, next)
	}
	return good(checkIssuer, ref.String()+" is ready")
}

func (c *cluster) certificate(resource apitype.ResourceV3) Check {
	if !c.isObject(resource, "cert-manager.io/v1:Certificate") {
		return nil
	}
	return c.objectCheck(checkCertificate, resource, c.unlessSimulated(checkCertificate, judgeCertificate))
}

func judgeCertificate(_ context.Context, certificate object) Line {
	ref := certificate.ref()
	next := "Mend its issuer first, then see what holds it up: " + kubectl("describe", ref) + "."
	if why := certificate.whyNotReady(); why != "" {
		return bad(checkCertificate, ref.String()+" "+why, next)
	}
	if certificate.Status.NotAfter.IsZero() {
		return bad(checkCertificate, ref.String()+" does not say when it expires", next)
	}
	return judgeExpiry(ref.String(), certificate.Status.NotBefore.Time, certificate.Status.NotAfter.Time, next)
}

func (c *cluster) servedCertificate(ctx context.Context) []Line {
	// A server that fails the probe may still have shown its certificate.
	server, _ := c.probe(ctx)
	served := server.Certificate
	if served == nil {
		return nil
	}
	return []Line{judgeExpiry("the API server's", served.NotBefore, served.NotAfter, c.howToRenewServerCertificate())}
}

// clientCertificate runs even if the API is not up, because it may show why the API refuses the kubeconfig.
func (c *cluster) clientCertificate(context.Context) []Line {
	certificate, err := c.client.ClientCertificate()
	if err != nil {
		return []Line{bad(checkCertificate, "the kubeconfig's cannot be read", c.howToRenewKubeconfig())}
	}
	if certificate == nil {
		return nil
	}
	return []Line{judgeExpiry("the kubeconfig's", certificate.NotBefore, certificate.NotAfter, c.howToRenewKubeconfig())}
}

// judgeExpiry finds fault with a short-lived certificate only in the last quarter of its life. Renewal is due at a
// half or two thirds, so by then it has failed.
func judgeExpiry(whose string, notBefore, notAfter time.Time, next string) Line {
	left := time.Until(notAfter)
	if left <= 0 {
		return bad(checkCertificate, whose+" expired on "+day(notAfter), next)
	}
	detail := fmt.Sprintf("%s expires on %s, in %d days", whose, day(notAfter), left/(24*time.Hour))
	notice := min(longestNotice, notAfter.Sub(notBefore)/4)
	if left < notice {
		return bad(checkCertificate, detail+", and has not been renewed", next)
	}
	return good(checkCertificate, detail)
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func (c *cluster) howToRenewServerCertificate() string {
	switch {
	case c.has(protocol.BootstrapType):
		return "On each control plane in turn, read `journalctl -u slipway-renew` and run `systemctl start slipway-renew`."
	case c.has(protocol.SandboxCluster, protocol.KindCluster):
		return recreateCluster
	}
	return "Have whoever runs the control plane renew it."
}

func (c *cluster) howToRenewKubeconfig() string {
	switch {
	case c.has(protocol.BootstrapType):
		return "Run `slipway up`, which renews the kubeconfig, and fetch it again with `slipway kubeconfig`."
	case c.has(protocol.SandboxCluster, protocol.KindCluster):
		return recreateCluster
	case c.has(protocol.ExistingCluster):
		return "Give cluster.existing a new kubeconfig, and run `slipway up`."
	case c.has(engine.ClusterComponentType):
		return "Run `slipway up --refresh`, which asks the cloud for the kubeconfig again."
	}
	return "Give the program's Kubernetes provider a new kubeconfig, and run `slipway up`."
}
