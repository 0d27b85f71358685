//go:build linux

package lab

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/test/harness"
)

const balancerHead = `global
  maxconn 1000
  nbthread 1
defaults
  mode tcp
  balance roundrobin
  option redispatch 1
  timeout connect 2s
  timeout check 5s
  timeout client 1h
  timeout server 1h
backend all
  option httpchk GET /readyz
  default-server check check-ssl verify none inter 1s rise 4 fall 2
`

// balancerConfig sends each host's requests only to the other hosts. That imitates the clouds whose load balancers
// cannot send a server's traffic back to it.
func (l *Lab) balancerConfig() string {
	var config, frontend strings.Builder
	config.WriteString(balancerHead)
	for host := firstHost; host <= lastHost; host++ {
		fmt.Fprintf(&config, "  server %[1]s %[1]s:6443\n", l.address(host))
	}
	for source := firstHost; source <= lastHost; source++ {
		fmt.Fprintf(&frontend, "  use_backend from-%[1]s if { src %[1]s }\n", l.address(source))
		fmt.Fprintf(&config, "backend from-%s\n", l.address(source))
		for host := firstHost; host <= lastHost; host++ {
			if host != source {
				fmt.Fprintf(&config, "  server %[1]s %[1]s:6443 track all/%[1]s\n", l.address(host))
			}
		}
	}
	return fmt.Sprintf("%sfrontend api\n  bind %s\n%s  default_backend all\n", &config, l.Endpoint, &frontend)
}

func (l *Lab) startBalancer() {
	haproxy, err := exec.LookPath("haproxy")
	require.NoError(l.t, err)
	path := filepath.Join(l.t.TempDir(), "haproxy.cfg")
	require.NoError(l.t, os.WriteFile(path, []byte(l.balancerConfig()), 0o600))
	// HAProxy logs each change of a server once for every backend, so the copies are filtered out.
	const script = `exec "$0" -db -f "$1" 2> >(grep --line-buffered -v from-)`
	harness.Start(l.t, nil, "/bin/bash", "-c", script, haproxy, path)
	require.NoError(l.t, wait.For(l.t.Context(), "HAProxy", 30*time.Second, func(ctx context.Context) error {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", l.Endpoint)
		if err != nil {
			return err
		}
		return conn.Close()
	}))
}
