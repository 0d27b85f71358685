package config

import (
	"cmp"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Hosts names Debian or Ubuntu servers that Slipway reaches by SSH, and neither creates nor deletes.
type Hosts struct {
	// Where nodes reach the API, as HOST or HOST:PORT: a load balancer that passes TCP to port 6443 of each control
	// plane. With one control plane, by default its address. It cannot change.
	Endpoint string `json:"endpoint" format:"endpoint"`
	// Where you reach the API, if that is elsewhere. The bastion carries only SSH. It cannot change.
	PublicEndpoint string `json:"publicEndpoint" format:"endpoint"`
	// The user to log in as: root, or one who may sudo without a password.
	User string `json:"user" default:"root" format:"user"`
	// The private key to log in with.
	PrivateKey Secret `json:"privateKey" format:"sshKey" required:"the text of an SSH private key, as a secret"`
	// Public keys to keep in the user's authorized_keys, beside what others put there.
	SSHKeys []string `json:"sshKeys" format:"publicKey" order:"any"`
	// A server that SSH passes through. Nothing on it is changed.
	Bastion *Login `json:"bastion"`
	// The nodes, by pool name.
	Pools map[string]HostPool `json:"pools" keys:"name" required:"at least one pool"`
	// Turn this off if the hosts come with their packages, kernel settings and swap already set for Kubernetes.
	Prepare *bool `json:"prepare" default:"true"`
	// Refuses to delete the cluster and its keys.
	Protect *bool `json:"protect" default:"true"`
}

// Login is where an SSH server is.
type Login struct {
	// Its IP address or host name.
	Address string `json:"address" format:"address" required:"an IP address or host name"`
	// Its port.
	Port int `json:"port" default:"22" min:"1" max:"65535"`
	// By default hosts.user.
	User string `json:"user" format:"user"`
	// Its public key, as ssh-keyscan prints it. By default the one that it shows at first contact.
	HostKey string `json:"hostKey" format:"hostKey"`
}

// HostPool is a group of like hosts.
type HostPool struct {
	// What the nodes do. Control planes run other pods only when there is no worker.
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
	// By default hosts.user.
	User string `json:"user" format:"user"`
	// Its SSH public key, as ssh-keyscan prints it. By default the one that it shows at first contact.
	HostKey string `json:"hostKey" format:"hostKey"`
	// Its IPv4 address for other nodes. By default address. Changing it replaces the node.
	PrivateAddress netip.Addr `json:"privateAddress"`
	// Raise it after reinstalling the host. The node then leaves and joins anew, and a new host key is accepted.
	Generation int `json:"generation" default:"1" min:"1" max:"9999"`
}

// Login is the host's SSH server.
func (h Host) Login() Login {
	return Login{Address: h.Address, Port: h.Port, User: h.User, HostKey: h.HostKey}
}

// Protects tells whether resolved settings refuse deletion.
func (h Hosts) Protects() bool { return isOn(h.Protect) }

// Prepares tells whether resolved settings let Slipway change the operating system.
func (h Hosts) Prepares() bool { return isOn(h.Prepare) }

// Shape is the part of a pool that Kubernetes sees.
func (p HostPool) Shape() Pool {
	pool := Pool{Role: p.Role, Names: slices.Sorted(maps.Keys(p.Nodes)), Labels: p.Labels, Taints: p.Taints}
	if len(p.Nodes) == 0 {
		pool.Count = new(0)
	}
	return pool
}

// Shape is the pools as Kubernetes sees them.
func (h Hosts) Shape() map[string]Pool {
	pools := map[string]Pool{}
	for name, pool := range h.Pools {
		pools[name] = pool.Shape()
	}
	return pools
}

// Of returns a node's host.
func (h Hosts) Of(node Node) Host { return h.Pools[node.Pool()].Nodes[node.Name] }

// Endpoints returns where nodes and operators reach the API of resolved settings.
func (h Hosts) Endpoints() (private, public string) {
	if h.Endpoint != "" {
		return h.Endpoint, cmp.Or(h.PublicEndpoint, h.Endpoint)
	}
	only, port := h.Of(nodesOf(h.Shape())[0]), strconv.Itoa(APIPort)
	return net.JoinHostPort(only.PrivateAddress.String(), port), cmp.Or(h.PublicEndpoint, net.JoinHostPort(only.Address, port))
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
		r.at("privateAddress").addf("must be an IPv4 address, and address %s is none; set the one that other nodes reach it at", show(h.Address))
	}
}

func (p *HostPool) check(r report) { new(p.Shape()).check(r) }

func (c *Cluster) checkHosts(r report) {
	h, at := c.Hosts, r.at("hosts")
	if !checkPools(at.at("pools"), h.Shape()) {
		return
	}
	nodes := nodesOf(h.Shape())
	switch count := CountControlPlanes(nodes); {
	case count == 0:
		at.at("pools").addf("there is no control plane; give a pool role: control-plane and one or three nodes")
	case count > 1 && h.Endpoint == "":
		at.at("endpoint").addf("is required with %d control planes; set it to a load balancer in front of their port 6443", count)
	}
	c.checkRoomForPods(r, len(nodes))
	endpointHost, _, _ := net.SplitHostPort(h.Endpoint)
	several := CountControlPlanes(nodes) > 1
	addresses, logins := map[netip.Addr]string{}, map[string]string{}
	for _, node := range nodes {
		host, at := h.Of(node), at.at("pools").at(node.Pool()).at("nodes").at(node.Name)
		if isDeferred(host.Address) {
			continue
		}
		login := net.JoinHostPort(host.Address, strconv.Itoa(host.Port))
		if other := cmp.Or(addresses[host.PrivateAddress], logins[login]); other != "" {
			at.addf("has the address of node %q; a host can be one node only", other)
		}
		if own := []string{host.Address, host.PrivateAddress.String()}; several && slices.Contains(own, endpointHost) {
			r.at("hosts").at("endpoint").addf("%s is node %q itself, so the cluster would go down with it; use a load balancer", show(h.Endpoint), node.Name)
		}
		addresses[host.PrivateAddress], logins[login] = node.Name, node.Name
		if c.PodCIDR.Contains(host.PrivateAddress) || c.ServiceCIDR.Contains(host.PrivateAddress) {
			at.addf("%s lies in cluster.podCIDR or cluster.serviceCIDR; move that network", host.PrivateAddress)
		}
	}
}

func address(text string) (string, error) {
	if ip, err := netip.ParseAddr(text); err == nil {
		return ip.String(), nil
	}
	name, err := hostname(text)
	if err != nil || name[0] == '*' || strings.Trim(name, "0123456789.") == "" {
		return "", errors.New("is not an IP address or host name; write one such as 192.0.2.10, without user, scheme or port")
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
	if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
		return "", errors.New("is not an endpoint; write one such as api.example.com or 192.0.2.10:6443")
	}
	return net.JoinHostPort(host, port), nil
}

// hostKey takes a line of ssh-keyscan or of a .pub file.
func hostKey(text string) (string, error) {
	key, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil || len(rest) > 0 {
		return "", errors.New("is not one SSH public key; paste the line that `ssh-keyscan -t ed25519 HOST` prints")
	}
	return strings.TrimSpace(string(ssh.MarshalAuthorizedKey(key))), nil
}
