//go:build linux

package lab

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
)

const scriptTimeout = 8 * time.Minute

// Run runs a bash script as root, with -euo pipefail, and returns its trimmed standard output.
func (h *Host) Run(t *testing.T, script string) string {
	t.Helper()
	out, err := h.Try(t.Context(), script)
	require.NoError(t, err)
	return out
}

// Try is Run for a script that may fail. It goes through sshd: entering the namespaces would bypass the seal.
func (h *Host) Try(ctx context.Context, script string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	conn, err := (&net.Dialer{Timeout: 5 * time.Second}).DialContext(ctx, "tcp", h.Address+":22")
	if err != nil {
		return "", err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	secured, channels, requests, err := ssh.NewClientConn(conn, h.Address+":22", &ssh.ClientConfig{
		User:            User,
		Auth:            []ssh.AuthMethod{ssh.PublicKeys(h.lab.signer)},
		HostKeyCallback: ssh.FixedHostKey(h.hostKey),
	})
	if err != nil {
		return "", err
	}
	session, err := ssh.NewClient(secured, channels, requests).NewSession()
	if err != nil {
		return "", err
	}
	var stdout, stderr strings.Builder
	// The braces keep a command that reads its input from eating the script.
	session.Stdin = strings.NewReader("set -euo pipefail\n{\n" + script + "\n} </dev/null\n")
	session.Stdout = &stdout
	session.Stderr = &stderr
	err = session.Run("sudo -n bash -s")
	if err != nil {
		err = fmt.Errorf("on %s: %w\n%s%s", h.Name, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String()), err
}
