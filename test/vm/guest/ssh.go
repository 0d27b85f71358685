//go:build linux

package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/test/harness"
)

const runTimeout = 10 * time.Minute

// Run is Try for a script that must succeed.
func (g *Guest) Run(t *testing.T, script string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(g.running, runTimeout)
	defer cancel()
	out, err := g.Try(ctx, script)
	require.NoError(t, err, "on %s:\n%s", g.Name, script)
	return out
}

// Try runs a Bash script as root, up to its first failing command, and returns its trimmed standard output.
func (g *Guest) Try(ctx context.Context, script string) (string, error) {
	address := harness.Loopback(g.SSHPort)
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	stopClosing := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopClosing()
	client, channels, requests, err := ssh.NewClientConn(conn, address, g.login)
	if err != nil {
		return "", errors.Join(err, ctx.Err())
	}
	session, err := ssh.NewClient(client, channels, requests).NewSession()
	if err != nil {
		return "", errors.Join(err, ctx.Err())
	}
	var stdout, stderr bytes.Buffer
	session.Stdout, session.Stderr = &stdout, &stderr
	err = session.Run("sudo bash -euo pipefail -c " + shellescape.Quote(script))
	if err != nil {
		err = fmt.Errorf("%w\n%s%s", errors.Join(err, ctx.Err()), tail(stdout.Bytes()), tail(stderr.Bytes()))
	}
	return strings.TrimSpace(stdout.String()), err
}
