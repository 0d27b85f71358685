package advice

import (
	"crypto/rsa"
	"net"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/slipway-platform/slipway/config"
)

func (w *Warnings) hosts(c config.Cluster) {
	const endpointPath, poolPath = "cluster.hosts.endpoint", "cluster.metallb.addresses"
	w.publicKeys("cluster.hosts.sshKeys", c.Hosts.SSHKeys)
	var pool []string
	if c.MetalLB.On() {
		pool = c.MetalLB.Addresses
	}
	givenToServices := config.Peers(pool)

	endpoint, port, _ := net.SplitHostPort(c.Hosts.Endpoint)
	endpointAddress := addressOf(endpoint)
	w.usedByNodes(endpointPath, c.Hosts.Endpoint)
	w.insideCluster(endpointPath, endpointAddress, c)
	if givenToServices.Contains(endpointAddress) {
		w.addf(poolPath, "holds the API's endpoint %s, which a Service could take over; leave it out", endpoint)
	}

	var nodesInPool []string
	for _, node := range c.Nodes() {
		host := c.Hosts.Of(node)
		if givenToServices.Contains(host.PrivateAddress) || givenToServices.Contains(addressOf(host.Address)) {
			nodesInPool = append(nodesInPool, node.Name)
		}
		if special.Contains(host.PrivateAddress) {
			w.addf("cluster.hosts.pools."+node.Pool()+".nodes."+node.Name+".privateAddress",
				"%s cannot be a node's address; set the one that it has on its network", host.PrivateAddress)
		}
		isEndpoint := endpoint != "" && (endpoint == host.Address || endpoint == host.PrivateAddress.String())
		if isEndpoint && (node.Role == config.Worker || port != strconv.Itoa(config.APIPort)) {
			w.addf(endpointPath, "%s is on node %q, where no API server listens unless you forward that port; "+
				"use a load balancer, or port %d of the control plane", c.Hosts.Endpoint, node.Name, config.APIPort)
		}
	}
	if len(nodesInPool) > 0 {
		w.addf(poolPath, "holds the address of node %q, which a Service could take over; list only free addresses",
			nodesInPool[0])
	}
}

// leastRSABits is the size below which an RSA key counts as breakable.
const leastRSABits = 2048

func (w *Warnings) publicKeys(path string, keys []string) {
	for _, text := range keys {
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(text))
		if err != nil {
			continue // It arrives later.
		}
		if strings.Contains(text, "\n") {
			w.addf(path, "the entry of the key %s has other lines too, which all go to authorized_keys; "+
				"keep only the key's own line", ssh.FingerprintSHA256(key))
		}
		if isWeak(key) {
			w.addf(path, "the key %s is DSA or short RSA, which is weak and which sshd may refuse; "+
				"make another with `ssh-keygen -t ed25519`", ssh.FingerprintSHA256(key))
		}
	}
}

func isWeak(key ssh.PublicKey) bool {
	if wrapped, ok := key.(ssh.CryptoPublicKey); ok {
		if rsaKey, isRSA := wrapped.CryptoPublicKey().(*rsa.PublicKey); isRSA {
			return rsaKey.N.BitLen() < leastRSABits
		}
	}
	return key.Type() == "ssh-dss"
}
