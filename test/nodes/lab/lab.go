//go:build linux

package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/test/harness"
)

// User logs in to every host, on port 22, and has sudo without a password.
const User = "admin"

// The last bytes of a lab's addresses.
const (
	gateway   = 1
	firstHost = 11
	lastHost  = 26
)

var labs atomic.Int32

// Lab is a network of hosts and their load balancer. It ends with its test.
type Lab struct {
	// Subnet holds every address of the lab.
	Subnet string
	// Gateway is the tests' own address, where they can serve something to the hosts.
	Gateway string
	// Endpoint is the load balancer's address and port.
	Endpoint string
	// PrivateKey logs in as [User], in OpenSSH's PEM form.
	PrivateKey string

	t         *testing.T
	number    int
	signer    ssh.Signer
	hosts     atomic.Int32
	taps      atomic.Int32
	downloads string
}

// New makes a lab without hosts.
func New(t *testing.T) *Lab {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("needs root, to make namespaces")
	}
	require.NotEmpty(t, programs.Standin,
		"TestMain must call lab.Main, or the lab would be on the machine's own network")
	l := &Lab{t: t, number: int(labs.Add(1))}
	l.Subnet = l.address(0) + "/24"
	l.Gateway = l.address(gateway)
	l.Endpoint = l.Gateway + ":6443"
	l.PrivateKey, l.signer = harness.SSHKey(t)
	l.ip("link add %s address %s up type bridge", l.bridge(), l.mac(gateway))
	t.Cleanup(func() { l.ip("link delete %s", l.bridge()) })
	l.ip("address add %s/24 dev %s", l.Gateway, l.bridge())
	l.startBalancer()
	return l
}

func (l *Lab) bridge() string { return fmt.Sprint("lab", l.number) }

func (l *Lab) address(last int) string { return fmt.Sprintf("172.30.%d.%d", l.number, last) }

// mac follows from the address, so that neighbours need not notice a host's return.
func (l *Lab) mac(last int) string { return fmt.Sprintf("02:00:00:00:%02x:%02x", l.number, last) }

func (l *Lab) ip(format string, args ...any) {
	l.t.Helper()
	// The test's context has ended when cleanups run.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "ip", strings.Fields(fmt.Sprintf(format, args...))...)
	out, err := cmd.CombinedOutput()
	require.NoErrorf(l.t, err, "%s: %s", cmd, out)
}
