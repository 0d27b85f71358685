package status

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

const checkAPI = "API"

// probe asks the API once, on behalf of all checks.
func (c *cluster) probe(ctx context.Context) (kube.Server, error) {
	c.probeOnce.Do(func() {
		type answer struct {
			server kube.Server
			err    error
		}
		// A kubeconfig's credential plugin heeds no context, so the request runs apart.
		answers := make(chan answer, 1)
		go func() {
			server, err := c.client.Probe(ctx)
			answers <- answer{server: server, err: err}
		}()
		select {
		case got := <-answers:
			c.server = got.server
			c.probeErr = got.err
		case <-ctx.Done():
			c.probeErr = ctx.Err()
		}
	})
	return c.server, c.probeErr
}

// ifAPIIsUp skips a check when the API is down. The API's own line then says that nothing was checked.
func (c *cluster) ifAPIIsUp(check Check) Check {
	return func(ctx context.Context) []Line {
		if _, err := c.probe(ctx); err != nil {
			return nil
		}
		return check(ctx)
	}
}

func (c *cluster) api(ctx context.Context) []Line {
	server, err := c.probe(ctx)
	if err == nil {
		return []Line{good(checkAPI, c.client.Address()+" is ready, "+server.Version)}
	}
	cause, next := c.explainProbe(server, err)
	return []Line{bad(checkAPI, c.client.Address()+" "+cause+"; nothing in the cluster was checked", next)}
}

// explainProbe says why the API failed its probe, in words that follow its address, and what to do next.
func (c *cluster) explainProbe(server kube.Server, err error) (cause, next string) {
	if request, isRequest := errors.AsType[*url.Error](err); isRequest {
		// The request's URL may hold a login.
		err = request.Err
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "does not answer", c.howToStartAPI()
	case len(server.Failing) > 0:
		return "is not ready, failing " + strings.Join(server.Failing, ", "), c.howToStartAPI()
	case apierrors.IsUnauthorized(err), apierrors.IsForbidden(err):
		return "refuses the kubeconfig", c.howToRenewKubeconfig()
	}
	untrusted, isUntrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if !isUntrusted {
		return "cannot be reached: " + err.Error(), c.howToStartAPI()
	}
	notAfter := untrusted.UnverifiedCertificates[0].NotAfter
	if time.Now().After(notAfter) {
		return "serves a certificate that expired on " + day(notAfter), c.howToRenewServerCertificate()
	}
	return "is not trusted: " + untrusted.Err.Error(),
		"Check this machine's clock, and that the address still leads to this cluster."
}

func (c *cluster) howToStartAPI() string {
	switch {
	case c.has(protocol.SandboxCluster, protocol.KindCluster):
		return "Run `slipway up`, which starts a stopped cluster."
	case c.has(protocol.BootstrapType):
		return "Check that the control planes run and that the firewall lets this machine in. " +
			"`slipway refresh` looks at each host, and `slipway up` mends what it finds."
	}
	return "Check that the cluster runs, and that its firewall lets this machine in."
}

// unreadable is the line for a request that failed. If the API has stopped answering, the line is the same for all
// checks, so that the report shows it once.
func (c *cluster) unreadable(check, what string, err error) Line {
	cause := what + " cannot be read: " + err.Error()
	if apierrors.IsForbidden(err) {
		return bad(check, cause, "Give the kubeconfig's user the right to read it.")
	}
	if _, isUnanswered := errors.AsType[net.Error](err); !isUnanswered {
		return bad(check, cause, "Run `slipway status` again. If it stays so, read the API server's log.")
	}
	return bad(checkAPI, c.client.Address()+" stopped answering, so some checks are missing",
		"Run `slipway status` again.")
}
