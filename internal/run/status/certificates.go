package status

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/protocol"
)

const (
	checkIssuer      = "issuer"
	checkCertificate = "certificate"
	// notice is the most warning that a certificate's end gets.
	notice = 30 * 24 * time.Hour
)

func (c *cluster) issuer(r apitype.ResourceV3) Check {
	if !c.is(r, "cert-manager.io/v1:ClusterIssuer") {
		return nil
	}
	return c.onObject(checkIssuer, r, c.simulated(checkIssuer, func(_ context.Context, o object) Line {
		if why := o.notReady(); why != "" {
			return bad(checkIssuer, o.ref().String()+" "+why, "Check that cert-manager runs, and the certManager settings; see "+kubectl("describe", o.ref())+".")
		}
		return good(checkIssuer, o.ref().String()+" is ready")
	}))
}

func (c *cluster) certificate(r apitype.ResourceV3) Check {
	if !c.is(r, "cert-manager.io/v1:Certificate") {
		return nil
	}
	return c.onObject(checkCertificate, r, c.simulated(checkCertificate, func(_ context.Context, o object) Line {
		next := "Mend its issuer first, then see what holds it up: " + kubectl("describe", o.ref()) + "."
		if why := o.notReady(); why != "" {
			return bad(checkCertificate, o.ref().String()+" "+why, next)
		}
		if o.Status.NotAfter.IsZero() {
			return bad(checkCertificate, o.ref().String()+" does not say when it expires", next)
		}
		return expiry(o.ref().String(), o.Status.NotBefore.Time, o.Status.NotAfter.Time, next)
	}))
}

func (c *cluster) servedCertificate(ctx context.Context) []Line {
	server, _ := c.probe(ctx) // one that is not ready still shows it
	if server.Certificate == nil {
		return nil
	}
	return []Line{expiry("the API server's", server.Certificate.NotBefore, server.Certificate.NotAfter, c.renewServed())}
}

// clientCertificate needs no API, and may be why that refuses us.
func (c *cluster) clientCertificate(context.Context) []Line {
	switch certificate, err := c.client.ClientCertificate(); {
	case err != nil:
		return []Line{bad(checkCertificate, "the kubeconfig's cannot be read", c.renewKubeconfig())}
	case certificate != nil:
		return []Line{expiry("the kubeconfig's", certificate.NotBefore, certificate.NotAfter, c.renewKubeconfig())}
	}
	return nil
}

// expiry waits for the last quarter of a short life: renewal is due at a half or two thirds, so by then it has failed.
func expiry(whose string, from, until time.Time, next string) Line {
	left := time.Until(until)
	if left <= 0 {
		return bad(checkCertificate, whose+" expired on "+day(until), next)
	}
	detail := fmt.Sprintf("%s expires on %s, in %d days", whose, day(until), left/(24*time.Hour))
	if left < min(notice, until.Sub(from)/4) {
		return bad(checkCertificate, detail+", and has not been renewed", next)
	}
	return good(checkCertificate, detail)
}

const rebuild = "Make the cluster anew: `slipway destroy`, then `slipway up`."

func (c *cluster) renewServed() string {
	switch {
	case c.has(protocol.BootstrapType):
		return "On each control plane in turn, read `journalctl -u slipway-renew` and run `systemctl start slipway-renew`."
	case c.has(protocol.SandboxCluster, protocol.KindCluster):
		return rebuild
	}
	return "Have whoever runs the control plane renew it."
}

func (c *cluster) renewKubeconfig() string {
	switch {
	case c.has(protocol.BootstrapType):
		return "Run `slipway up`, which renews the kubeconfig, and fetch it again with `slipway kubeconfig`."
	case c.has(protocol.SandboxCluster, protocol.KindCluster):
		return rebuild
	case c.has(protocol.ExistingCluster):
		return "Give cluster.existing a new kubeconfig, and run `slipway up`."
	}
	return "Run `slipway up --refresh`, which asks the cloud for the kubeconfig again."
}
