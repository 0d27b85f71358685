//go:build linux

package guest

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/test/nodes/lab"
)

// NewLabNetwork is [NewNetwork] for workers whose control plane is a sealed host, which needs no emulation. The
// guests' private interfaces are on the lab's bridge, and they take the lab's user and key.
func NewLabNetwork(t *testing.T, hosts *lab.Lab, controlPlane *lab.Host) *Network {
	t.Helper()
	network := newNetwork(t)
	signer, err := ssh.ParsePrivateKey([]byte(hosts.PrivateKey))
	require.NoError(t, err)
	network.User = lab.User
	network.PrivateKey = hosts.PrivateKey
	network.signer = signer
	// With a second CPU, QEMU 7.2 may run kernel code that the first has just rewritten. The guest then panics with
	// "Oops: int3", which Cilium's start provokes.
	network.cpus = 1
	network.connect = func() privateInterface {
		tap := hosts.Tap()
		backend := fmt.Sprintf("tap,ifname=%s,script=no,downscript=no", tap.Device)
		return privateInterface{address: tap.Address, backend: backend, tap: tap.Device}
	}
	network.Registry = hosts.Serve(network.registry)

	// The real kubelet must never reach a sealed host, which shares this machine's kernel.
	files := network.nodeFiles()
	guestsOnly := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		client, _, _ := net.SplitHostPort(r.RemoteAddr)
		if client == controlPlane.Address {
			http.Error(w, "these programs are for guests", http.StatusForbidden)
			return
		}
		files.ServeHTTP(w, r)
	})
	network.downloads = files.Settings("http://" + hosts.Serve(guestsOnly))
	controlPlane.Run(t, seedScript(t, hosts.Downloads(), network.downloads))
	return network
}

// seedScript stores the lab's stand-ins where a host keeps its downloads, under the checksums of the real programs.
// One cluster has one set of checksums, and a host downloads only what it lacks.
func seedScript(t *testing.T, standInSetting, realSetting string) string {
	t.Helper()
	var standIns, programs struct {
		Mirror    string
		Checksums map[string]string
	}
	require.NoError(t, yaml.Unmarshal([]byte(standInSetting), &standIns))
	require.NoError(t, yaml.Unmarshal([]byte(realSetting), &programs))
	lines := []string{"mkdir -p /var/lib/slipway/downloads", "cd /var/lib/slipway/downloads"}
	for path, sum := range programs.Checksums {
		lines = append(lines, shellescape.QuoteCommand([]string{"curl", "-fsS", "-o", sum, standIns.Mirror + "/" + path}))
	}
	return strings.Join(lines, "\n")
}
