//go:build linux

// Package guest runs blank Debian machines under QEMU. They reach each other, a download source and an image
// registry, and nothing else.
package guest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/test/harness"
)

// Where guests find the test's servers, on the network that QEMU gives each of them.
const (
	downloadsAddress = "10.0.2.100:80"
	registryAddress  = "10.0.2.101:5000"
)

// Network is a set of guests and the servers they share. All of it ends with the test.
type Network struct {
	// User logs in with PrivateKey, and has sudo without a password.
	User, PrivateKey string
	// Registry is the value of charts.mirror.
	Registry string

	t         *testing.T
	debian    string
	signer    ssh.Signer
	registry  *registry
	downloads string
	// connect connects one more guest to the private network.
	connect func() privateInterface
	// servers holds the loopback address of each server, by its address for the guests.
	servers map[string]string
	guests  int
	// cpus is how many each guest has.
	cpus int
}

// privateInterface is a guest's interface on the private network.
type privateInterface struct {
	address string
	// backend is the value of QEMU's -netdev, without an ID.
	backend string
	tap     string
}

// NewNetwork starts the servers. The first run on a machine also makes the disk and compiles the programs.
func NewNetwork(t *testing.T) *Network {
	t.Helper()
	network := newNetwork(t)
	network.User, network.Registry = "debian", registryAddress
	network.cpus = 2 // kubeadm requires two on a control plane.
	network.PrivateKey, network.signer = harness.SSHKey(t)
	hub := newHub(t)
	network.connect = func() privateInterface {
		return privateInterface{
			address: fmt.Sprintf("192.168.77.%d", 10+network.guests),
			backend: "socket," + hub.addPort(t),
		}
	}
	files := network.nodeFiles()
	network.downloads = files.Settings("http://" + downloadsAddress)
	network.serve(downloadsAddress, files)
	network.AddImages(network.controlPlaneImages()...)
	network.serve(registryAddress, network.registry)
	return network
}

func newNetwork(t *testing.T) *Network {
	t.Helper()
	disk, err := makeDisk(t.Context())
	require.NoError(t, err)
	network := &Network{t: t, debian: disk, registry: newRegistry(t), servers: map[string]string{}}
	network.AddImages(network.workerImages()...)
	return network
}

// Fetch gets all that a Network takes from the internet, for tests that then run without it.
func Fetch(ctx context.Context) error {
	if _, err := makeDisk(ctx); err != nil {
		return err
	}
	return harness.BuildPrograms(ctx, append(containerdPrograms(), coreDNS)...)
}

// Downloads is the value of cluster.kubeadm.downloads.
func (n *Network) Downloads() string { return n.downloads }

func (n *Network) serve(address string, handler http.Handler) {
	server := httptest.NewServer(handler)
	n.t.Cleanup(server.Close)
	n.servers[address] = server.Listener.Addr().String()
}
