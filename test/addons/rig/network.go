//go:build addons && linux

package rig

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os/exec"
	"runtime"
	"strings"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/slipway-platform/slipway/test/harness"
)

// Gateway is the test's own address on the pods' network. Pods see every connection from a Service come from it.
var Gateway = netip.MustParseAddr("198.18.0.1")

// ip runs commands of iproute2, in the network namespace of the calling thread.
func ip(ctx context.Context, commands ...string) error {
	cmd := exec.CommandContext(ctx, "ip", "-batch", "-")
	cmd.Stdin = strings.NewReader(strings.Join(commands, "\n"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("ip %q: %w: %s", commands, err, out)
	}
	return nil
}

func createBridge(ctx context.Context) error {
	err := ip(ctx,
		"link set lo up",
		// A fixed address keeps the bridge from taking that of each new pod.
		"link add name pods address 02:00:00:00:00:01 up type bridge",
		fmt.Sprintf("address add %s/16 dev pods", Gateway))
	if err != nil {
		return fmt.Errorf("%w; on Ubuntu, a user namespace has no rights until you run: "+
			"sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0", err)
	}
	return nil
}

// enterPodNetwork gives the calling goroutine, and the processes that it starts, a host name and a network of their
// own. The goroutine's thread is of no other use after that, and ends with it.
func enterPodNetwork(ctx context.Context, hostname string, address netip.Addr) error {
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNET | unix.CLONE_NEWUTS); err != nil {
		return err
	}
	if err := unix.Sethostname([]byte(hostname)); err != nil {
		return err
	}
	// Any other goroutine is still on the bridge's side.
	link := fmt.Sprintf("link add name pod%x master pods up type veth peer name eth0 netns %d",
		address.AsSlice(), unix.Gettid())
	linked := make(chan error)
	go func() { linked <- ip(ctx, link) }()
	if err := <-linked; err != nil {
		return err
	}
	return ip(ctx,
		"link set lo up",
		"link set eth0 up",
		fmt.Sprintf("address add %s/16 dev eth0", address),
		fmt.Sprintf("route add default via %s", Gateway))
}

// claim puts an address on the loopback device, where both the test and the pods reach it.
func (r *Rig) claim(address netip.Addr) error {
	return ip(r.ctx, fmt.Sprintf("address replace %s/32 dev lo", address))
}

// Publish lets pods reach, at address, a server that listens on 127.0.0.1.
func (r *Rig) Publish(address netip.AddrPort, server string) {
	r.t.Helper()
	require.NoError(r.t, r.forward(address, func() (string, error) { return server, nil }))
}

// forward relays each connection to address until the test ends. It asks target anew for each one.
func (r *Rig) forward(address netip.AddrPort, target func() (string, error)) error {
	if err := r.claim(address.Addr()); err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(r.ctx, "tcp", address.String())
	if err != nil {
		return err
	}
	context.AfterFunc(r.ctx, func() { listener.Close() })
	go harness.Forward(listener, func() (net.Conn, error) {
		server, err := target()
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(r.ctx, "tcp", server)
	})
	return nil
}
