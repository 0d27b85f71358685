package config

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Hosts lists Debian or Ubuntu servers that Slipway connects to by SSH. It neither creates nor deletes them.
type Hosts struct {
	// The address at which nodes connect to the Kubernetes API, as HOST or HOST:PORT. It is a load balancer that passes
	// TCP to port 6443 of each control plane. With only one control plane, it defaults to that node's address. It cannot
	// change.
	Endpoint string `json:"endpoint" format:"endpoint"`
	// The address at which you connect to the Kubernetes API, if it differs from endpoint. API requests do not go through
	// the bastion. It cannot change.
	PublicEndpoint string `json:"publicEndpoint" format:"endpoint"`
	// The user to log in as: root, or one who may sudo without a password.
	User string `json:"user" default:"root" format:"login"`
	// The private key to log in with.
	PrivateKey Secret `json:"privateKey" format:"sshKey" required:"the text of an SSH private key, as a secret"`
	// Public keys to add to the user's authorized_keys. Keys that others put there are left alone.
	SSHKeys []string `json:"sshKeys" format:"publicKey" order:"any"`
	// A jump host for SSH. Slipway changes nothing on it.
	Bastion *Login `json:"bastion"`
	// The nodes, by pool name.
	Pools map[string]HostPool `json:"pools" keys:"name" required:"at least one pool"`
	// Installs packages, changes kernel settings and turns swap off, as Kubernetes needs. Turn this off if the hosts are
	// already prepared.
	Prepare *bool `json:"prepare" default:"true"`
	// Refuses to delete the cluster and its keys.
	Protect *bool `json:"protect" default:"true"`
}

// Login says how to connect to an SSH server.
type Login struct {
	// Its IP address or host name.
	Address string `json:"address" format:"address" required:"an IP address or host name"`
	// Its SSH port.
	Port int `json:"port" default:"22" min:"1" max:"65535"`
	// The user to log in as. By default hosts.user.
	User string `json:"user" format:"login"`
	// Its SSH host key, as ssh-keyscan prints it. By default Slipway trusts the key that it shows on the first connection.
	HostKey string `json:"hostKey" format:"hostKey"`
}

// HostPool is a group of hosts that share their settings.
type HostPool struct {
	// What the nodes do. Control planes run your pods only when the cluster has no worker.
	Role Role `json:"role" default:"worker" enum:"control-plane,worker"`
	// The hosts, by node name.
	Nodes map[string]Host `json:"nodes" keys:"name"`
	// Labels of each node.
	Labels map[string]string `json:"labels" keys:"labelKey" format:"labelValue"`
	// Taints of each node, as key=value:Effect or key:Effect.
	Taints []string `json:"taints" format:"taint" order:"any"`
}

// Host is one server.
type Host struct {
	// The IP address or host name for SSH.
	Address string `json:"address" format:"address" required:"an IP address or host name"`
	// The SSH port.
	Port int `json:"port" default:"22" min:"1" max:"65535"`
	// The user to log in as. By default hosts.user.
	User string `json:"user" format:"login"`
	// Its SSH host key, as ssh-keyscan prints it. By default Slipway trusts the key that it shows on the first connection.
	HostKey string `json:"hostKey" format:"hostKey"`
	// The IPv4 address at which other nodes connect to it. By default the same as address. Changing it replaces the node.
	PrivateAddress netip.Addr `json:"privateAddress"`
	// Raise it after you reinstall the host. The node is then removed and joined again, and its new host key is accepted.
	Generation int `json:"generation" default:"1" min:"1" max:"9999"`
}

// Login returns how to connect to the host by SSH.
func (h Host) Login() Login {
	return Login{Address: h.Address, Port: h.Port, User: h.User, HostKey: h.HostKey}
}

// Protects tells whether resolved settings refuse deletion.
func (h Hosts) Protects() bool { return isOn(h.Protect) }

// Prepares tells whether resolved settings let Slipway change the operating system.
func (h Hosts) Prepares() bool { return isOn(h.Prepare) }

// Shape returns the part of the pool that Kubernetes sees: its role, nodes, labels and taints.
func (p HostPool) Shape() Pool {
	pool := Pool{Role: p.Role, Names: slices.Sorted(maps.Keys(p.Nodes)), Labels: p.Labels, Taints: p.Taints}
	if len(p.Nodes) == 0 {
		pool.Count = new(0)
	}
	return pool
}

// Shape returns the pools as Kubernetes sees them, by name.
func (h Hosts) Shape() map[string]Pool {
	pools := map[string]Pool{}
	for name, pool := range h.Pools {
		pools[name] = pool.Shape()
	}
	return pools
}

// Of returns a node's host.
func (h Hosts) Of(node Node) Host { return h.Pools[node.Pool()].Nodes[node.Name] }

// Endpoints returns the HOST:PORT at which nodes connect to the API, and the one at which operators do. The settings
// must be those of a resolved cluster.
func (h Hosts) Endpoints() (private, public string) {
	if h.Endpoint != "" {
		return h.Endpoint, cmp.Or(h.PublicEndpoint, h.Endpoint)
	}
	// Without an endpoint there is one control plane, which is listed first.
	controlPlane := h.Of(nodesOf(h.Shape())[0])
	port := strconv.Itoa(APIPort)
	private = net.JoinHostPort(controlPlane.PrivateAddress.String(), port)
	public = cmp.Or(h.PublicEndpoint, net.JoinHostPort(controlPlane.Address, port))
	return private, public
}

func (h *Host) defaults() {
	if !h.PrivateAddress.IsValid() {
		h.PrivateAddress, _ = netip.ParseAddr(strings.TrimSpace(h.Address))
	}
}

func (h *Host) check(r report) {
	if isDeferred(h.Address) && !h.PrivateAddress.IsValid() {
		return
	}
	if !h.PrivateAddress.Is4() && r.clean() {
		r.at("privateAddress").addf(
			"must be an IPv4 address, and address %s is none; set the one that other nodes reach it at", show(h.Address))
	}
}

func (p *HostPool) check(r report) {
	pool := p.Shape()
	pool.check(r)
}

func (c *Cluster) checkHosts(r report) {
	hosts, at := c.Hosts, r.at("hosts")
	checkPools(at.at("pools"), hosts.Shape())
	if !at.at("pools").clean() {
		return
	}
	nodes := nodesOf(hosts.Shape())
	controlPlanes := CountControlPlanes(nodes)
	switch {
	case controlPlanes == 0:
		at.at("pools").addf("there is no control plane; give a pool role: control-plane and one or three nodes")
	case controlPlanes > 1 && hosts.Endpoint == "":
		at.at("endpoint").addf(
			"is required with %d control planes; set it to a load balancer in front of their port 6443", controlPlanes)
	}
	c.checkRoomForPods(r, len(nodes))
	c.checkHostAddresses(at, nodes)
}

// checkHostAddresses checks that each node has a host of its own, outside the cluster's networks.
func (c *Cluster) checkHostAddresses(r report, nodes []Node) {
	endpointHost, _, _ := net.SplitHostPort(c.Hosts.Endpoint)
	needsBalancer := CountControlPlanes(nodes) > 1
	nodeByAddress := map[netip.Addr]string{}
	nodeByLogin := map[string]string{}
	for _, node := range nodes {
		host := c.Hosts.Of(node)
		if isDeferred(host.Address) {
			continue
		}
		at := r.at("pools").at(node.Pool()).at("nodes").at(node.Name)
		login := net.JoinHostPort(host.Address, strconv.Itoa(host.Port))
		if other := cmp.Or(nodeByAddress[host.PrivateAddress], nodeByLogin[login]); other != "" {
			at.addf("has the address of node %q; a host can be one node only", other)
		}
		nodeByAddress[host.PrivateAddress] = node.Name
		nodeByLogin[login] = node.Name

		isEndpoint := endpointHost == host.Address || endpointHost == host.PrivateAddress.String()
		if needsBalancer && isEndpoint {
			r.at("endpoint").addf("%s is node %q itself, so the cluster would go down with it; use a load balancer",
				show(c.Hosts.Endpoint), node.Name)
		}
		if c.PodCIDR.Contains(host.PrivateAddress) || c.ServiceCIDR.Contains(host.PrivateAddress) {
			at.addf("%s lies in cluster.podCIDR or cluster.serviceCIDR; move that network", host.PrivateAddress)
		}
	}
}

// loginPattern also takes the names that a directory service gives, such as first.last, me@example.com and CORP\me.
var loginPattern = regexp.MustCompile(`^\w[\w.@\\-]{0,255}$`)

// login checks the name of an account that already exists, so the rules for creating one do not apply.
func login(text string) (string, error) {
	if !loginPattern.MatchString(text) {
		return "", errors.New("is not a user name; write one such as admin, first.last or me@example.com")
	}
	_, domain, _ := strings.Cut(text, "@")
	if _, err := netip.ParseAddr(domain); err == nil {
		return "", errors.New("holds the host's address; write only the user's name, and set address")
	}
	return text, nil
}

func address(text string) (string, error) {
	if ip, err := netip.ParseAddr(text); err == nil {
		return ip.String(), nil
	}
	name, err := hostname(text)
	isMistypedIP := strings.Trim(name, "0123456789.") == ""
	if err != nil || isMistypedIP || strings.HasPrefix(name, "*") {
		return "", errors.New(
			"is not an IP address or host name; write one such as 192.0.2.10, without user, scheme or port")
	}
	return name, nil
}

func endpoint(text string) (string, error) {
	text = strings.TrimSuffix(strings.TrimPrefix(strings.ToLower(text), "https://"), "/")
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = text, strconv.Itoa(APIPort)
	}
	host, err = address(host)
	number, portErr := strconv.ParseUint(port, 10, 16)
	if err != nil || portErr != nil || number == 0 {
		return "", errors.New("is not an endpoint; write one such as api.example.com or 192.0.2.10:6443")
	}
	return net.JoinHostPort(host, port), nil
}

// hostKey takes a line that ssh-keyscan prints, or that of a .pub file, and keeps only the key.
func hostKey(text string) (string, error) {
	key, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil || len(rest) > 0 {
		return "", errors.New("is not one SSH public key; paste the line that `ssh-keyscan -t ed25519 HOST` prints")
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), nil
}
