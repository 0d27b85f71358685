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
	// plug connects one more guest to the private network.
	plug func() socket
	// servers holds the loopback address of each server, by its address for the guests.
	servers map[string]string
	guests  int
	// cpus is how many each guest has.
	cpus int
}

// socket is a guest's place on the private network.
type socket struct {
	address string
	// backend is the value of QEMU's -netdev, without an ID.
	backend string
	tap     string
}

// NewNetwork starts the servers. The first run on a machine also makes the disk and compiles the programs.
func NewNetwork(t *testing.T) *Network {
	t.Helper()
	n := newNetwork(t)
	n.User, n.Registry = "debian", registryAddress
	n.cpus = 2 // kubeadm asks that of a control plane
	n.PrivateKey, n.signer = harness.SSHKey(t)
	hub := newHub(t)
	n.plug = func() socket {
		return socket{address: fmt.Sprintf("192.168.77.%d", 10+n.guests), backend: "socket," + hub.plug(t)}
	}
	files := n.nodeFiles()
	n.downloads = files.Settings("http://" + downloadsAddress)
	n.serve(downloadsAddress, files)
	n.AddImages(n.controlPlaneImages()...)
	n.serve(registryAddress, n.registry)
	return n
}

func newNetwork(t *testing.T) *Network {
	t.Helper()
	disk, err := makeDisk(t.Context())
	require.NoError(t, err)
	n := &Network{t: t, debian: disk, registry: newRegistry(t), servers: map[string]string{}}
	n.AddImages(n.workerImages()...)
	return n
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
