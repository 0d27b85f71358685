//go:build linux

package guest

import (
	"context"
	"net"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/test/harness"
)

// Forward leads a port on 127.0.0.1 to an address in the guest, as `ssh -L` does, for as long as the guest runs.
// network is tcp or unix.
func (g *Guest) Forward(port int, network, address string) error {
	client, err := ssh.Dial("tcp", harness.Loopback(g.SSHPort), g.login)
	if err != nil {
		return err
	}
	context.AfterFunc(g.running, func() { client.Close() })
	listener, err := new(net.ListenConfig).Listen(g.running, "tcp", harness.Loopback(port))
	if err != nil {
		return err
	}
	context.AfterFunc(g.running, func() { listener.Close() })
	go harness.Forward(listener, func() (net.Conn, error) { return client.Dial(network, address) })
	return nil
}
