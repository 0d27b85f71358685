//go:build nodes && linux

package firewall

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/slipway-platform/slipway/test/harness"
)

// netns is a network namespace of this test's own, with no way out.
type netns struct {
	t    *testing.T
	name string
}

func newNetns(t *testing.T, role string) netns {
	t.Helper()
	n := netns{t, fmt.Sprintf("slipway-%s-%d", role, os.Getpid())}
	out, err := exec.CommandContext(t.Context(), "ip", "netns", "add", n.name).CombinedOutput()
	require.NoError(t, err, "making a network namespace needs root and iproute2: %s", out)
	t.Cleanup(func() { _ = exec.CommandContext(context.Background(), "ip", "netns", "delete", n.name).Run() })
	return n
}

func (n netns) run(stdin string, args ...string) {
	cmd := exec.CommandContext(n.t.Context(), "ip", append([]string{"netns", "exec", n.name}, args...)...)
	cmd.Stdin = strings.NewReader(stdin)
	out, err := cmd.CombinedOutput()
	require.NoError(n.t, err, "%s\n%s", out, stdin)
}

// inside makes sockets in the namespace. The thread ends with the goroutine, so nothing else ever runs on it.
func (n netns) inside(do func()) {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		file, err := os.Open("/var/run/netns/" + n.name)
		if err == nil {
			defer file.Close()
			if err = unix.Setns(int(file.Fd()), unix.CLONE_NEWNET); err == nil {
				do()
			}
		}
		done <- err
	}()
	require.NoError(n.t, <-done)
}

// reaches tells whether a request gets from one address to another, and its reply back.
func reaches(t *testing.T, protocol string, from netns, source string, to netns, destination string) (answered bool) {
	t.Helper()
	deadline := time.Now().Add(time.Second) // only a dropped packet takes this long
	var server io.Closer
	var err error
	to.inside(func() {
		if protocol == "tcp" {
			server, err = new(net.ListenConfig).Listen(t.Context(), protocol, destination)
			return
		}
		var conn net.PacketConn
		if conn, err = new(net.ListenConfig).ListenPacket(t.Context(), protocol, destination); err == nil {
			server = conn
			go func() {
				if _, client, err := conn.ReadFrom(make([]byte, 1)); err == nil {
					_, _ = conn.WriteTo([]byte{1}, client)
				}
			}()
		}
	})
	require.NoError(t, err)
	defer server.Close()
	from.inside(func() {
		local := netip.MustParseAddrPort(source)
		dialer := net.Dialer{Deadline: deadline, LocalAddr: net.TCPAddrFromAddrPort(local)}
		if protocol == "udp" {
			dialer.LocalAddr = net.UDPAddrFromAddrPort(local)
		}
		var conn net.Conn
		if conn, err = dialer.DialContext(t.Context(), protocol, destination); err != nil {
			return
		}
		defer conn.Close()
		if tcp, ok := conn.(*net.TCPConn); ok {
			err = tcp.SetLinger(0) // frees the source port at once
			return
		}
		_ = conn.SetDeadline(deadline)
		if _, err = conn.Write([]byte{1}); err == nil {
			_, err = conn.Read(make([]byte, 1))
		}
	})
	require.True(t, err == nil || os.IsTimeout(err) || errors.Is(err, unix.EPERM), "neither passed nor dropped: %v", err)
	return err == nil
}

// nftables translates UpCloud's rules one for one, with no connection tracking.
func nftables(rules []map[string]string) string {
	chains := map[string]string{}
	for _, r := range rules {
		family := map[string]string{"IPv4": "ip", "IPv6": "ip6"}[r["family"]]
		var line string
		if family != "" {
			protocol := r["protocol"]
			if protocol == "icmp" && family == "ip6" {
				protocol = "icmpv6"
			}
			line = fmt.Sprintf("meta nfproto %s meta l4proto %s ", strings.ToLower(r["family"]), protocol)
			for field, match := range map[string]string{
				"sourceAddress": family + " saddr", "destinationAddress": family + " daddr", "sourcePort": "th sport", "destinationPort": "th dport",
			} {
				if first, last := r[field+"Start"], r[field+"End"]; first != "" {
					line += fmt.Sprintf("%s >= %s %[1]s <= %[3]s ", match, first, last)
				}
			}
			if r["icmpType"] != "" {
				line += protocol + " type " + r["icmpType"] + " "
			}
		}
		chains[r["direction"]] += line + r["action"] + "\n"
	}
	return fmt.Sprintf("table inet server {\nchain in {\ntype filter hook input priority 0\n%s}\nchain out {\ntype filter hook output priority 0\n%s}\n}\n", chains["in"], chains["out"])
}

func TestRulesPassAndBlockRealConnections(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("nft")
	require.NoError(t, err, "install the package nftables")
	const file, server4, server6 = "examples/upcloud/Pulumi.everything.yaml", "192.0.2.1", "2001:db8:ffff::1"
	stdout, stderr, err := harness.Offline(t, "plan", "--format", "json", "--config-file", file)
	require.NoError(t, err, stderr)
	var planned struct {
		Resources []struct {
			Name   string
			Inputs struct{ FirewallRules []map[string]string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &planned))

	server, world := newNetns(t, "server"), newNetns(t, "world")
	server.run("link add eth0 type veth peer name eth0 netns "+world.name, "ip", "-batch", "-")
	wire := func(n netns, addresses ...string) {
		batch := "link set eth0 up\n"
		for _, address := range addresses {
			batch += "address add " + address + " dev eth0 nodad\n"
		}
		n.run(batch+"route add 0.0.0.0/0 dev eth0\nroute add ::/0 dev eth0\n", "ip", "-batch", "-")
	}
	wire(server, server4, server6)
	wire(world, "203.0.113.7", "203.0.113.9", "198.51.100.20", "198.51.100.21", "198.51.100.25", "192.0.2.66", "192.0.2.53", "2001:db8::5", "2001:db8:1::5")
	serverFor := func(peer string) string {
		return map[bool]string{false: server4, true: server6}[strings.Contains(peer, ":")]
	}

	for pool, node := range map[string]string{"control": "control-1", "apps": "apps-1"} {
		for _, r := range planned.Resources {
			if r.Name == "firewall-"+node {
				server.run("flush ruleset\n"+nftables(r.Inputs.FirewallRules), "nft", "-f", "-")
			}
		}
		verdicts := map[bool]int{}
		for _, c := range []string{
			"tcp 203.0.113.7 50000 22", "tcp 203.0.113.9 50000 22", "tcp 198.51.100.20 50000 6443", "tcp 198.51.100.21 50000 6443",
			"tcp 2001:db8::5 50000 6443", "tcp 2001:db8:1::5 50000 6443", "tcp 203.0.113.9 50000 9100", "udp 198.51.100.21 50000 51821",
			"tcp 192.0.2.66 443 22", "tcp 192.0.2.66 443 10250", "tcp 192.0.2.53 53 2379", "udp 192.0.2.66 123 30080",
		} {
			f := strings.Fields(c)
			predicted, stderr, err := harness.Offline(t, "firewall", "check", "--config-file", file, "--protocol", f[0], "--from", f[1], "--source-port", f[2], "--port", f[3])
			require.NoError(t, err, stderr)
			got := reaches(t, f[0], world, net.JoinHostPort(f[1], f[2]), server, net.JoinHostPort(serverFor(f[1]), f[3]))
			assert.Equal(t, strings.Contains(predicted, "accept  pool "+pool), got, "%s on %s:\n%s", c, pool, predicted)
			verdicts[got]++
		}
		assert.GreaterOrEqual(t, min(verdicts[true], verdicts[false]), 3)
	}
	for c, want := range map[string]bool{
		"tcp 192.0.2.66 443": true, "tcp 2001:db8:1::5 443": true, "udp 192.0.2.53 53": true, "udp 192.0.2.66 123": true, "tcp 198.51.100.25 587": true,
		"udp 192.0.2.66 53": false, "tcp 192.0.2.66 587": false,
	} {
		f := strings.Fields(c)
		assert.Equal(t, want, reaches(t, f[0], server, net.JoinHostPort(serverFor(f[1]), "0"), world, net.JoinHostPort(f[1], f[2])), "outbound "+c)
	}
}
