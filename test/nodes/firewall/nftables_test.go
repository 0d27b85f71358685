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

// inside calls a function whose sockets must be in the namespace, and returns its error.
func (n netns) inside(do func() error) error {
	var result error
	entered := make(chan error)
	go func() {
		err := n.enter()
		if err == nil {
			result = do()
		}
		entered <- err
	}()
	require.NoError(n.t, <-entered)
	return result
}

// enter moves the calling goroutine's thread into the namespace. The thread stays locked, so it ends with the
// goroutine and nothing else ever runs on it.
func (n netns) enter() error {
	runtime.LockOSThread()
	file, err := os.Open("/var/run/netns/" + n.name)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)
}

// listen accepts TCP connections, or answers one UDP packet.
func listen(ctx context.Context, protocol, address string) (io.Closer, error) {
	if protocol == "tcp" {
		return new(net.ListenConfig).Listen(ctx, protocol, address)
	}
	conn, err := new(net.ListenConfig).ListenPacket(ctx, protocol, address)
	if err != nil {
		return nil, err
	}
	go func() {
		_, client, err := conn.ReadFrom(make([]byte, 1))
		if err == nil {
			_, _ = conn.WriteTo([]byte{1}, client)
		}
	}()
	return conn, nil
}

// request opens a TCP connection, or sends a UDP packet and waits for the answer.
func request(ctx context.Context, protocol, source, destination string) error {
	deadline := time.Now().Add(time.Second) // Only a dropped packet takes this long.
	local := netip.MustParseAddrPort(source)
	dialer := net.Dialer{Deadline: deadline, LocalAddr: net.TCPAddrFromAddrPort(local)}
	if protocol == "udp" {
		dialer.LocalAddr = net.UDPAddrFromAddrPort(local)
	}
	conn, err := dialer.DialContext(ctx, protocol, destination)
	if err != nil {
		return err
	}
	defer conn.Close()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return tcp.SetLinger(0) // This frees the source port at once.
	}
	_ = conn.SetDeadline(deadline)
	if _, err := conn.Write([]byte{1}); err != nil {
		return err
	}
	_, err = conn.Read(make([]byte, 1))
	return err
}

// reaches reports whether a request gets from one address to another, and its reply back.
func reaches(t *testing.T, protocol string, from netns, source string, to netns, destination string) bool {
	t.Helper()
	var server io.Closer
	err := to.inside(func() error {
		var err error
		server, err = listen(t.Context(), protocol, destination)
		return err
	})
	require.NoError(t, err)
	defer server.Close()

	err = from.inside(func() error { return request(t.Context(), protocol, source, destination) })
	dropped := os.IsTimeout(err) || errors.Is(err, unix.EPERM)
	require.True(t, err == nil || dropped, "neither passed nor dropped: %v", err)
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
				"sourceAddress":      family + " saddr",
				"destinationAddress": family + " daddr",
				"sourcePort":         "th sport",
				"destinationPort":    "th dport",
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
	return fmt.Sprintf(`table inet server {
chain in {
type filter hook input priority 0
%s}
chain out {
type filter hook output priority 0
%s}
}
`, chains["in"], chains["out"])
}

func TestRulesPassAndBlockRealConnections(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("nft")
	require.NoError(t, err, "install the package nftables")
	const (
		file    = "examples/upcloud/Pulumi.everything.yaml"
		server4 = "192.0.2.1"
		server6 = "2001:db8:ffff::1"
	)
	stdout, stderr, err := harness.Offline(t, "plan", "--format", "json", "--config-file", file)
	require.NoError(t, err, stderr)
	var planned struct {
		Resources []struct {
			Name   string
			Inputs struct{ FirewallRules []map[string]string }
		}
	}
	require.NoError(t, json.Unmarshal([]byte(stdout), &planned))

	server := newNetns(t, "server")
	world := newNetns(t, "world")
	server.run("link add eth0 type veth peer name eth0 netns "+world.name, "ip", "-batch", "-")
	bringUp := func(n netns, addresses ...string) {
		batch := "link set eth0 up\n"
		for _, address := range addresses {
			batch += "address add " + address + " dev eth0 nodad\n"
		}
		n.run(batch+"route add 0.0.0.0/0 dev eth0\nroute add ::/0 dev eth0\n", "ip", "-batch", "-")
	}
	bringUp(server, server4, server6)
	bringUp(world, "203.0.113.7", "203.0.113.9", "198.51.100.20", "198.51.100.21", "198.51.100.25",
		"192.0.2.66", "192.0.2.53", "2001:db8::5", "2001:db8:1::5")
	serverFor := func(peer string) string {
		if strings.Contains(peer, ":") {
			return server6
		}
		return server4
	}

	for pool, node := range map[string]string{"control": "control-1", "apps": "apps-1"} {
		for _, r := range planned.Resources {
			if r.Name == "firewall-"+node {
				server.run("flush ruleset\n"+nftables(r.Inputs.FirewallRules), "nft", "-f", "-")
			}
		}
		verdicts := map[bool]int{}
		for _, c := range []struct{ protocol, from, sourcePort, port string }{
			{"tcp", "203.0.113.7", "50000", "22"},
			{"tcp", "203.0.113.9", "50000", "22"},
			{"tcp", "198.51.100.20", "50000", "6443"},
			{"tcp", "198.51.100.21", "50000", "6443"},
			{"tcp", "2001:db8::5", "50000", "6443"},
			{"tcp", "2001:db8:1::5", "50000", "6443"},
			{"tcp", "203.0.113.9", "50000", "9100"},
			{"udp", "198.51.100.21", "50000", "51821"},
			{"tcp", "192.0.2.66", "443", "22"},
			{"tcp", "192.0.2.66", "443", "10250"},
			{"tcp", "192.0.2.53", "53", "2379"},
			{"udp", "192.0.2.66", "123", "30080"},
		} {
			predicted, stderr, err := harness.Offline(t, "firewall", "check", "--config-file", file,
				"--protocol", c.protocol, "--from", c.from, "--source-port", c.sourcePort, "--port", c.port)
			require.NoError(t, err, stderr)
			source := net.JoinHostPort(c.from, c.sourcePort)
			destination := net.JoinHostPort(serverFor(c.from), c.port)
			got := reaches(t, c.protocol, world, source, server, destination)
			assert.Equal(t, strings.Contains(predicted, "accept  pool "+pool), got, "%v on %s:\n%s", c, pool, predicted)
			verdicts[got]++
		}
		assert.GreaterOrEqual(t, min(verdicts[true], verdicts[false]), 3)
	}
	for _, c := range []struct {
		protocol, to, port string
		passes             bool
	}{
		{"tcp", "192.0.2.66", "443", true},
		{"tcp", "2001:db8:1::5", "443", true},
		{"udp", "192.0.2.53", "53", true},
		{"udp", "192.0.2.66", "123", true},
		{"tcp", "198.51.100.25", "587", true},
		{"udp", "192.0.2.66", "53", false},
		{"tcp", "192.0.2.66", "587", false},
	} {
		source := net.JoinHostPort(serverFor(c.to), "0")
		destination := net.JoinHostPort(c.to, c.port)
		assert.Equal(t, c.passes, reaches(t, c.protocol, server, source, world, destination), "outbound %v", c)
	}
}
