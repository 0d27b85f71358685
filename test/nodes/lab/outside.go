//go:build linux

package lab

import (
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strconv"
	"time"

	"github.com/stretchr/testify/require"
)

// firstTap is past the addresses that the load balancer checks.
const firstTap = 101

// Tap is a place on the lab's network for a virtual machine.
type Tap struct{ Device, Address string }

// Tap makes a tap device on the lab's bridge, and sets an address aside for the machine that opens it.
func (l *Lab) Tap() Tap {
	l.t.Helper()
	last := firstTap + int(l.taps.Add(1)) - 1
	device := fmt.Sprintf("%s-%d", l.bridge(), last)
	l.ip("tuntap add %s mode tap", device)
	l.ip("link set %s master %s up", device, l.bridge())
	return Tap{Device: device, Address: l.address(last)}
}

// Listen opens a TCP port on the gateway until the test ends. Port 0 takes a free one.
func (l *Lab) Listen(port int) net.Listener {
	l.t.Helper()
	listener, err := new(net.ListenConfig).Listen(l.t.Context(), "tcp", net.JoinHostPort(l.Gateway, strconv.Itoa(port)))
	require.NoError(l.t, err)
	l.t.Cleanup(func() { listener.Close() })
	return listener
}

// Serve answers HTTP on a free port of the gateway until the test ends, and returns the address.
func (l *Lab) Serve(handler http.Handler) string { return l.ServeAt(0, handler) }

// ServeAt is [Lab.Serve] on a given port.
func (l *Lab) ServeAt(port int, handler http.Handler) string {
	l.t.Helper()
	listener := l.Listen(port)
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	l.t.Cleanup(func() { server.Close() })
	return listener.Addr().String()
}

// AddRoute leads the host's packets for a network to a neighbour. The host itself has no right to do that.
func (h *Host) AddRoute(network, neighbour string) {
	t := h.lab.t
	t.Helper()
	namespace := fmt.Sprintf("--net=/proc/%d/ns/net", h.first.Process.Pid)
	cmd := exec.CommandContext(t.Context(), "nsenter", namespace, "ip", "route", "add", network, "via", neighbour)
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, string(out))
}
