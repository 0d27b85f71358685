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
	network := guest.NewNetwork(t)
	blank := network.Boot("blank")

	assert.Equal(t, "blank", blank.Run(t, "hostname"))
	assert.Empty(t, blank.Run(t, "command -v curl iptables containerd runc kubelet || true"))
	assert.Equal(t, "/swapfile", blank.Run(t, "swapon --noheadings --show=NAME"))
	assert.Contains(t, blank.Run(t, "ip -brief address show eth1"), blank.PrivateAddress)
	clock, err := strconv.ParseInt(blank.Run(t, "date +%s"), 10, 64)
	require.NoError(t, err)
	assert.WithinDuration(t, time.Now(), time.Unix(clock, 0), 10*time.Second)

	blank.Run(t, `apt-get update
apt-get install --yes curl iptables openssl procps ca-certificates tar kmod util-linux
apt-get dist-upgrade --yes`)

	var served struct {
		Mirror    string
		Checksums map[string]string
	}
	require.NoError(t, yaml.Unmarshal([]byte(network.Downloads()), &served))
	runc := downloads.Paths(guest.Kubernetes, "amd64")["runc"]
	checksum := blank.Run(t, fmt.Sprintf("curl -fsS %s/%s | sha256sum", served.Mirror, runc))
	assert.Equal(t, served.Checksums[runc]+"  -", checksum)
	manifest := blank.Run(t, fmt.Sprintf("curl -fsS http://%s/v2/%s/manifests/latest", network.Registry, guest.ShellImage))
	assert.Contains(t, manifest, `"layers"`)
}
