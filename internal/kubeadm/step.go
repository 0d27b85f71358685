package kubeadm

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
)

//go:embed scripts files
var embedded embed.FS

func text(path string) string {
	data, err := embedded.ReadFile(path)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// values are a step's shell variables.
type values map[string][]string

// yes is a switch as the scripts take it.
func yes(on bool) []string {
	if on {
		return []string{"yes"}
	}
	return []string{""}
}

// file is one that a step writes.
type file struct{ path, mode, text string }

func flatten(files ...file) []string {
	var all []string
	for _, f := range files {
		all = append(all, f.path, f.mode, f.text)
	}
	return all
}

func quote(text string) string { return shellescape.Quote(text) }

func assignments(given values) string {
	var b strings.Builder
	for _, name := range sortedKeys(given) {
		fmt.Fprintf(&b, "%s=(", name)
		for _, value := range given[name] {
			b.WriteString(" " + quote(value))
		}
		b.WriteString(" )\n")
	}
	return b.String()
}

// script ends with the call, so one that arrives in part does nothing.
func script(step string, given values) string {
	call := "locked " + step
	switch step {
	case "observe", "logs":
		call = "main </dev/null"
	case "receive":
		call = "lock; main; exit"
	}
	return fmt.Sprintf("%s%smain() {\n%s}\n{ %s; }\n", assignments(given), text("scripts/lib.sh"), text("scripts/"+step+".sh"), call)
}

// host is a connection to one server.
type host struct {
	*sshclient.Conn
	cluster *Cluster
	name    string
}

// connect tries for as long as limit. It never goes on with a host that shows another key.
func (c *Cluster) connect(ctx context.Context, name string, route protocol.Route, limit time.Duration) (*host, error) {
	h := &host{cluster: c, name: name}
	err := wait.Patiently(ctx, "SSH", limit, func() (err error) {
		if h.Conn, err = sshclient.Connect(ctx, c.env.Dial, route, c.SSHKey); errors.Is(err, sshclient.ErrHostKey) {
			return wait.Stop(fmt.Errorf("%w; nothing was sent to it. If it was reinstalled, raise its generation or set its hostKey", err))
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("host %s: %w", name, err)
	}
	return h, nil
}

// briefly is how long to try a host that nothing waits for. A busy sshd drops some connections.
func (c *Cluster) briefly() time.Duration { return c.Patience() / 6 }

// Close follows the connection when that is made again.
func (h *host) Close() { h.Conn.Close() }

// Dial does so too.
func (h *host) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return h.Conn.Dial(ctx, network, address)
}

// reconnect replaces a connection that has dropped, as one may during a long wait at the gate or for a drain.
func (h *host) reconnect(ctx context.Context) error {
	if h.Alive() {
		return nil
	}
	again, err := h.cluster.connect(ctx, h.name, h.Route, h.cluster.Patience())
	if err != nil {
		return err
	}
	h.Close()
	h.Conn = again.Conn
	return nil
}

var secrets = regexp.MustCompile(`\b[a-z0-9]{6}\.[a-z0-9]{16}\b|(?s:-----BEGIN [A-Z ]*PRIVATE KEY.*?(-----END [A-Z ]*-----|$))`)

// readable takes secrets and the ends of very long lines out of a log.
func readable(log string) string {
	lines := strings.Split(secrets.ReplaceAllString(strings.TrimSpace(log), "[secret]"), "\n")
	for i, line := range lines {
		lines[i] = fmt.Sprintf("%.400s", line)
	}
	return strings.Join(lines, "\n")
}

var errCut = errors.New("was cut off, and may still be running there (run `up` again)")

// limitOf is how long a step may run before the host ends it.
func (c *Cluster) limitOf(step string) time.Duration {
	if step != "upgrade" {
		return c.Timeout()
	}
	// kubeadm must be the first to give up, as only it undoes its work. It pulls images, waits up to twice for each of
	// four components after a first look at all of them, and has fixed waits of 150 seconds for etcd.
	return c.Timeout() + 12*c.componentTimeout() + 10*time.Minute
}

// output runs a step. Its waits take a quarter of its time each.
func (h *host) output(ctx context.Context, step string, given values) (string, error) {
	return h.exchange(ctx, step, given, strings.NewReader(""))
}

// exchange sends data after the script.
func (h *host) exchange(ctx context.Context, step string, given values, data io.Reader) (string, error) {
	if err := h.reconnect(ctx); err != nil {
		return "", err
	}
	limit := h.cluster.limitOf(step)
	all := values{"seconds": {strconv.Itoa(h.cluster.TimeoutSeconds / 4)}}
	maps.Copy(all, given)
	var out strings.Builder
	err := h.Run(ctx, step, io.MultiReader(strings.NewReader(script(step, all)), data), limit, &out)
	if err == nil {
		return out.String(), nil
	}
	const timedOut = 124
	how := errCut
	if exit, ended := errors.AsType[*ssh.ExitError](err); ended && exit.ExitStatus() == timedOut {
		how = fmt.Errorf("took longer than the %s that cluster.kubeadm.timeout allows it", limit)
	} else if ended {
		how = errors.New("failed")
	}
	return "", fmt.Errorf("host %s (%s): step %s %w: %s", h.name, h.Route.Address, step, how, readable(err.Error()))
}

func (h *host) run(ctx context.Context, step string, given values) error {
	h.cluster.say("%s: %s", h.name, step)
	_, err := h.output(ctx, step, given)
	return err
}

// explain adds the host's logs to a wait that failed.
func (h *host) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	logs, _ := h.output(ctx, "logs", nil)
	return fmt.Errorf("host %s: %w\n%s", h.name, err, readable(logs))
}
