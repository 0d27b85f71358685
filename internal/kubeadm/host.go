package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

// hostDialer opens SSH connections to the hosts of one cluster.
type hostDialer struct {
	dial       sshclient.Dialer
	privateKey string
	// clusterID is the fingerprint of the cluster's CA, by which a host shows which cluster it belongs to.
	clusterID string
	limits    *limits
	report    reporter
}

// login makes one attempt to connect.
func (d *hostDialer) login(ctx context.Context, route protocol.Route) (*sshclient.Conn, error) {
	return sshclient.Connect(ctx, d.dial, route, d.privateKey)
}

// connect keeps trying for as long as a host may stay silent before it counts as dead.
func (d *hostDialer) connect(ctx context.Context, name string, route protocol.Route) (*host, error) {
	return d.connectWithin(ctx, name, route, d.limits.livenessTimeout())
}

// connectWithin keeps trying until the timeout. It gives up at once if the host shows another key than the pinned one.
func (d *hostDialer) connectWithin(
	ctx context.Context, name string, route protocol.Route, timeout time.Duration,
) (*host, error) {
	var conn *sshclient.Conn
	err := wait.Patiently(ctx, "SSH", timeout, func() error {
		var err error
		conn, err = d.login(ctx, route)
		if errors.Is(err, sshclient.ErrHostKey) {
			return wait.Stop(fmt.Errorf("%w; nothing was sent to it. "+
				"If it was reinstalled, raise its generation or set its hostKey", err))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("host %s: %w", name, err)
	}
	return &host{name: name, conn: conn, dialer: d}, nil
}

// host runs steps on one server. A step is one of the files in scripts/. Close the host after use.
type host struct {
	name string
	// conn is replaced when it drops, and after a reboot.
	conn   *sshclient.Conn
	dialer *hostDialer
}

func (h *host) close() { h.conn.Close() }

// route returns the route to the host, with the host keys that were shown on the way.
func (h *host) route() protocol.Route { return h.conn.Route }

// dial opens a connection that starts at the host, and so reaches the nodes' network.
func (h *host) dial(ctx context.Context, network, address string) (net.Conn, error) {
	return h.conn.Dial(ctx, network, address)
}

func (h *host) replaceConn(conn *sshclient.Conn) {
	h.conn.Close()
	h.conn = conn
}

// reconnectIfDropped replaces a connection that has dropped, as one may during a long wait for the lease or a drain.
func (h *host) reconnectIfDropped(ctx context.Context) error {
	if h.conn.Alive() {
		return nil
	}
	reconnected, err := h.dialer.connect(ctx, h.name, h.route())
	if err != nil {
		return err
	}
	h.replaceConn(reconnected.conn)
	return nil
}

// run tells the user of a step, and runs it.
func (h *host) run(ctx context.Context, step string, vars scriptVars) error {
	h.dialer.report.progressf("%s: %s", h.name, step)
	_, err := h.output(ctx, step, vars)
	return err
}

// output runs a step, and returns what it has printed.
func (h *host) output(ctx context.Context, step string, vars scriptVars) (string, error) {
	return h.outputWithInput(ctx, step, vars, strings.NewReader(""))
}

// outputWithInput is output for a step that reads data from standard input.
func (h *host) outputWithInput(ctx context.Context, step string, vars scriptVars, data io.Reader) (string, error) {
	if err := h.reconnectIfDropped(ctx); err != nil {
		return "", err
	}
	// Each wait inside a script may take a quarter of the step's time.
	allVars := scriptVars{"seconds": {strconv.Itoa(h.dialer.limits.TimeoutSeconds / 4)}}
	maps.Copy(allVars, vars)
	stdin := io.MultiReader(strings.NewReader(renderScript(step, allVars)), data)
	timeout := h.dialer.limits.scriptTimeout(step)

	var stdout strings.Builder
	if err := h.conn.Run(ctx, step, stdin, timeout, &stdout); err != nil {
		return "", fmt.Errorf("host %s (%s): step %s %w: %s",
			h.name, h.route().Address, step, stepOutcome(err, timeout), redact(err.Error()))
	}
	return stdout.String(), nil
}

// errInterrupted means that the connection ended before the step did.
var errInterrupted = errors.New("was cut off, and may still be running there (run `up` again)")

// stepOutcome tells a step that failed from one that ran out of time or whose end was not seen.
func stepOutcome(err error, timeout time.Duration) error {
	const timedOut = 124 // The timeout command exits with this status.
	exit, exited := errors.AsType[*ssh.ExitError](err)
	switch {
	case !exited:
		return errInterrupted
	case exit.ExitStatus() == timedOut:
		return fmt.Errorf("took longer than the %s that cluster.kubeadm.timeout allows it", timeout)
	default:
		return errors.New("failed")
	}
}

// withLogs adds the end of the host's logs to an error. It returns nil for nil.
func (h *host) withLogs(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	// Without the logs, the error is still worth returning.
	logs, _ := h.output(ctx, "logs", nil)
	return fmt.Errorf("host %s: %w\n%s", h.name, err, redact(logs))
}

const (
	bootstrapTokenPattern = `\b[a-z0-9]{6}\.[a-z0-9]{16}\b`
	privateKeyPattern     = `(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*-----|$))`
)

var secretPattern = regexp.MustCompile(bootstrapTokenPattern + "|" + privateKeyPattern)

// redact takes the secrets out of a log, and shortens its very long lines.
func redact(log string) string {
	log = secretPattern.ReplaceAllString(strings.TrimSpace(log), "[secret]")
	lines := strings.Split(log, "\n")
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.400s", line)
	}
	return strings.Join(lines, "\n")
}
