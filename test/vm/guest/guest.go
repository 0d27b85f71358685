//go:build linux

package guest

import (
	"bytes"
	"context"
	_ "embed" // for the script
	"fmt"
	"strings"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
)

// bootTimeout leaves room for a node that has pods to stop first, under emulation on a busy machine.
const bootTimeout = 10 * time.Minute

//go:embed firstboot.sh.tmpl
var firstBootScript string

// Guest is a running machine.
type Guest struct {
	Name string
	// PrivateAddress is on eth1. The default route is on eth0, whose address is the same in every guest.
	PrivateAddress string
	// Tap is the device that all of eth1's frames pass. Only a guest in a lab has one.
	Tap string
	// SSHPort and APIPort are on 127.0.0.1, and lead to the guest's ports 22 and 6443.
	SSHPort, APIPort int
	// HostKey is the SSH server's public key, as "ssh-ed25519 AAAA...".
	HostKey string

	login *ssh.ClientConfig
	// running ends when QEMU does.
	running context.Context
}

// Boot starts a blank machine and waits until it has booted. Call it from the test's own goroutine.
func (n *Network) Boot(name string) *Guest {
	t := n.t
	t.Helper()
	n.guests++
	hostPrivateKey, host := harness.SSHKey(t)
	private := n.connect()
	guest := &Guest{
		Name:           name,
		PrivateAddress: private.address,
		Tap:            private.tap,
		SSHPort:        harness.FreePort(t),
		APIPort:        harness.FreePort(t),
		HostKey:        harness.PublicKey(host),
		login: &ssh.ClientConfig{
			User:            n.User,
			Auth:            []ssh.AuthMethod{ssh.PublicKeys(n.signer)},
			HostKeyCallback: ssh.FixedHostKey(host.PublicKey()),
		},
	}
	data := struct {
		*Guest
		*Network
		HostPrivateKey, AuthorizedKey string
	}{guest, n, hostPrivateKey, harness.PublicKey(n.signer)}
	var script bytes.Buffer
	require.NoError(t, template.Must(template.New("").Parse(firstBootScript)).Execute(&script, data))
	guest.running = startQEMU(t, name, n.qemuArguments(guest, private, script.Bytes()))
	guest.AwaitBoot(t, "")
	return guest
}

// BootID is different after each boot.
func (g *Guest) BootID(t *testing.T) string {
	t.Helper()
	return g.Run(t, "cat /proc/sys/kernel/random/boot_id")
}

// AwaitBoot waits until a boot other than the one with the given ID has reached its target.
func (g *Guest) AwaitBoot(t *testing.T, before string) {
	t.Helper()
	script := fmt.Sprintf(`[ "$(cat /proc/sys/kernel/random/boot_id)" != %q ] || { echo it has not restarted >&2; exit 1; }
systemctl is-active multi-user.target`, before)
	require.NoError(t, wait.For(g.running, g.Name+" to boot", bootTimeout, func(ctx context.Context) error {
		// QEMU accepts a connection before the guest listens, and then leaves it hanging.
		ctx, cancel := context.WithTimeout(ctx, 20*time.Second)
		defer cancel()
		_, err := g.Try(ctx, script)
		if err != nil {
			time.Sleep(time.Second) // Each login slows the emulated boot.
		}
		return err
	}))
}

// InstallBridge gives the node's pods a network. They reach the pods of other nodes only if routes are added.
func (g *Guest) InstallBridge(t *testing.T, podCIDR string) {
	t.Helper()
	// The file is written in place: containerd notices a write, but not a file that is moved in.
	g.Run(t, strings.ReplaceAll(`mkdir -p /etc/cni/net.d
cat >/etc/cni/net.d/10-bridge.conflist <<'END'
{"cniVersion": "1.0.0", "name": "bridge", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "ipMasq": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "dataDir": "/run/cni-ipam", "ranges": [[{"subnet": "POD_CIDR"}]]}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
END`, "POD_CIDR", podCIDR))
}
