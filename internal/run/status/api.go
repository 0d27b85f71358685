package status

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const checkAPI = "API"

// probe asks the API on behalf of all checks.
func (c *cluster) probe(ctx context.Context) (kube.Server, error) {
	c.probed.Do(func() {
		type answer struct {
			server kube.Server
			err    error
		}
		answers := make(chan answer, 1)
		go func() { // a kubeconfig's credential plugin heeds no context
			server, err := c.client.Probe(ctx)
			answers <- answer{server, err}
		}()
		select {
		case a := <-answers:
			c.server, c.probeErr = a.server, a.err
		case <-ctx.Done():
			c.probeErr = ctx.Err()
		}
	})
	return c.server, c.probeErr
}

// whileUp silences a check when the API is down, which the API's own line says.
func (c *cluster) whileUp(check Check) Check {
	return func(ctx context.Context) (lines []Line) {
		if _, err := c.probe(ctx); err == nil {
			lines = check(ctx)
		}
		return lines
	}
}

func (c *cluster) api(ctx context.Context) []Line {
	server, err := c.probe(ctx)
	if err == nil {
		return []Line{good(checkAPI, c.client.Address()+" is ready, "+server.Version)}
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL, which may hold a login
	}
	cause, next := "cannot be reached: "+err.Error(), c.revive()
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		cause = "does not answer"
	case len(server.Failing) > 0:
		cause = "is not ready, failing " + strings.Join(server.Failing, ", ")
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		cause, next = "refuses the kubeconfig", c.renewKubeconfig()
	case isUntrusted && time.Now().After(untrusted.UnverifiedCertificates[0].NotAfter):
		cause, next = "serves a certificate that expired on "+day(untrusted.UnverifiedCertificates[0].NotAfter), c.renewServed()
	case isUntrusted:
		cause, next = "is not trusted: "+untrusted.Err.Error(), "Check this machine's clock, and that the address still leads to this cluster."
	}
	return []Line{bad(checkAPI, c.client.Address()+" "+cause+"; nothing in the cluster was checked", next)}
}

// revive is the next step for an API that is down.
func (c *cluster) revive() string {
	switch {
	case c.has(protocol.SandboxCluster, protocol.KindCluster):
		return "Run `slipway up`, which starts a stopped cluster."
	case c.has(protocol.BootstrapType):
		return "Check that the control planes run and that the firewall lets this machine in. `slipway refresh` looks at each host, and `slipway up` mends what it finds."
	}
	return "Check that the cluster runs, and that its firewall lets this machine in."
}

// unreadable is the line for a request that failed. It is the same for all checks if the API fell silent, so that
// it is shown once.
func (c *cluster) unreadable(check, what string, err error) Line {
	if apierrors.IsForbidden(err) {
		return bad(check, what+" cannot be read: "+err.Error(), "Give the kubeconfig's user the right to read it.")
	}
	if _, answered := errors.AsType[*apierrors.StatusError](err); answered {
		return bad(check, what+" cannot be read: "+err.Error(), "Run `slipway status` again. If it stays so, read the API server's log.")
	}
	return bad(checkAPI, fmt.Sprintf("%s stopped answering, so some checks are missing", c.client.Address()), "Run `slipway status` again.")
}
