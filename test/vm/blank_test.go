//go:build vm

package vm

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/test/vm/guest"
)

// The cluster tests prove nothing about preparing a host unless it starts out like this.
func TestGuestBootsBlankAndReachesItsSources(t *testing.T) {
	n := guest.NewNetwork(t)
	g := n.Boot("blank")

	assert.Equal(t, "blank", g.Run(t, "hostname"))
	assert.Empty(t, g.Run(t, "command -v curl iptables containerd runc kubelet || true"))
	assert.Equal(t, "/swapfile", g.Run(t, "swapon --noheadings --show=NAME"))
	assert.Contains(t, g.Run(t, "ip -brief address show eth1"), g.PrivateAddress)
	clock, err := strconv.ParseInt(g.Run(t, "date +%s"), 10, 64)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), time.Unix(clock, 0), 10*time.Second)

	g.Run(t, "apt-get update; apt-get install --yes curl iptables openssl procps ca-certificates tar kmod util-linux; apt-get dist-upgrade --yes")

	var served struct {
		Mirror    string
		Checksums map[string]string
	}
	require.NoError(t, yaml.Unmarshal([]byte(n.Downloads()), &served))
	runc := downloads.Paths(guest.Kubernetes, "amd64")["runc"]
	assert.Equal(t, served.Checksums[runc]+"  -", g.Run(t, fmt.Sprintf("curl -fsS %s/%s | sha256sum", served.Mirror, runc)))
	assert.Contains(t, g.Run(t, fmt.Sprintf("curl -fsS http://%s/v2/%s/manifests/latest", n.Registry, guest.ShellImage)), `"layers"`)
}
