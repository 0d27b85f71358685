package config

import (
	"cmp"
	"errors"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Access says whether nodes have a public address.
type Access string

// The kinds of access.
const (
	AccessPrivate Access = "private"
	AccessPublic  Access = "public"
)

// UpCloud configures the network and the servers.
type UpCloud struct {
	// The zone. It cannot change.
	Zone string `json:"zone" format:"zone" required:"a zone, such as fi-hel2"`
	// Only for a private cloud: the public zone in which the load balancer runs. It cannot change.
	PublicZone string `json:"publicZone" format:"zone"`
	// The start of every name at UpCloud. By default the project and stack, such as slipway-prod. It cannot change.
	Prefix string `json:"prefix" format:"name"`
	// private puts the nodes behind a NAT gateway, with one small bastion for SSH. public gives each node a public
	// address. It cannot change.
	Access Access `json:"access" default:"private" enum:"private,public"`
	// Adds an IPv6 address to each server that has a public address. Changing it restarts those servers.
	IPv6 bool `json:"ipv6"`
	// The nodes' private network. It cannot change.
	NetworkCIDR netip.Prefix `json:"networkCIDR" default:"172.16.0.0/20"`
	// The DNS servers that new servers use. By default UpCloud's.
	DNSServers []netip.Addr `json:"dnsServers"`
	// Refuses to delete the cluster, its keys, the network, the load balancer and extra disks.
	Protect *bool `json:"protect" default:"true"`
	// The operating system of new servers, by its exact title or its UUID.
	Template string `json:"template" default:"Ubuntu Server 24.04 LTS (Noble Numbat)"`
	// The user to create on new servers.
	User string `json:"user" default:"ubuntu" format:"user"`
	// Your operators' public SSH keys. The user's authorized_keys holds these and the key that Slipway generates, and no
	// others.
	SSHKeys []string `json:"sshKeys" format:"publicKey" order:"any"`
	// The UpCloud sub-account that the cloud controller and the storage driver use. `up` needs it on the upcloud provider.
	ClusterCredentials *Credentials `json:"clusterCredentials"`
	// The nodes, by pool name.
	Pools map[string]ServerPool `json:"pools" keys:"name" required:"at least one pool"`
	// A number for single servers, by node name or as bastion. Raise it to replace that server with a new one; its root
	// disk is lost. It cannot be lowered.
	Generations map[string]int `json:"generations" keys:"name" min:"1" max:"9999"`
	// Anti-affinity groups that pools can join, by name. strict always puts a group's servers on different hosts, yes does
	// so where it can, and no does not try. The group control-plane exists by default, with yes.
	ServerGroups map[string]string `json:"serverGroups" keys:"name" enum:"strict,yes,no"`
	// The plan of the bastion.
	BastionPlan string `json:"bastionPlan" default:"1xCPU-1GB"`
	// The plan of the NAT gateway that private access adds. That gateway is not added if an entry of gateways has the nat
	// feature.
	NATPlan string `json:"natPlan" default:"standard"`
	// The load balancer in front of the API and the ingress.
	LoadBalancer LoadBalancer `json:"loadBalancer"`
	// Routes of the network's router, by name.
	StaticRoutes map[string]StaticRoute `json:"staticRoutes" keys:"name"`
	// NAT and VPN gateways, by name.
	Gateways map[string]Gateway `json:"gateways" keys:"name"`
	// The UUIDs of networks to peer with, by name. A peering works once the other side has made its own.
	Peerings map[string]string `json:"peerings" keys:"name" format:"uuid"`
	// For the uks provider: the plan of the managed control plane. It cannot change.
	KubernetesPlan string `json:"kubernetesPlan" default:"prod-md-ha"`
}

// Credentials are the name and password of an UpCloud account. The storage driver cannot use an API token.
type Credentials struct {
	// The account's name.
	Username string `json:"username" format:"trimmed" required:"the sub-account's name"`
	// Its password.
	Password Secret `json:"password" format:"trimmed" required:"the sub-account's password, as a secret"`
}

// ServerPool is a group of servers that share their settings.
type ServerPool struct {
	// What the nodes do. Control planes run your pods only when the cluster has no worker.
	Role Role `json:"role" default:"worker" enum:"control-plane,worker"`
	// How many nodes there are. They are named POOL-1, POOL-2 and so on. By default one, unless names is set.
	Count *int `json:"count" min:"0" max:"1000"`
	// The names of the nodes. Set this or count.
	Names []string `json:"names" format:"name"`
	// The server plan, such as PREMIUM-4xCPU-8GB. Changing it drains and restarts the pool's servers in turn.
	Plan string `json:"plan"`
	// The number of cores. Set cpu and memory, or a plan. To move a pool from a plan to cpu and memory, also raise its
	// generation.
	CPU int `json:"cpu" min:"1" max:"256"`
	// The memory in MB. Set it together with cpu.
	Memory int `json:"memory" min:"1024" max:"1048576"`
	// The operating system of new servers. By default upcloud.template. Existing servers get it when generation is raised.
	Template string `json:"template"`
	// Raise it to replace the pool's servers in turn; their root disks are lost. A server is replaced when either this or
	// its entry in upcloud.generations is raised. It cannot be lowered.
	Generation int `json:"generation" default:"1" min:"1" max:"9999"`
	// The size of the root disk in GB. It can only grow, and growing it restarts the server.
	DiskSize int `json:"diskSize" default:"50" min:"10" max:"2048"`
	// The root disk's tier on new servers.
	DiskTier string `json:"diskTier" default:"maxiops" enum:"maxiops,standard,hdd"`
	// Encrypts new disks.
	Encrypt *bool `json:"encrypt" default:"true"`
	// Extra disks of each server, by name. They are attached when the server is made.
	Disks map[string]Disk `json:"disks" keys:"name"`
	// The entry of upcloud.serverGroups that the servers join. Control planes join control-plane by default.
	ServerGroup string `json:"serverGroup" format:"name"`
	// Kubernetes labels of each node.
	Labels map[string]string `json:"labels" keys:"labelKey" format:"labelValue"`
	// Taints of each node, as key=value:Effect or key:Effect.
	Taints []string `json:"taints" format:"taint" order:"any"`
}

// Disk is an extra disk.
type Disk struct {
	// The size in GB. It can only grow.
	Size int `json:"size" min:"1" max:"4096" required:"a size in GB"`
	// The tier. It cannot change.
	Tier string `json:"tier" default:"maxiops" enum:"maxiops,standard,hdd"`
}

// Bastion is the name of the server that SSH passes through.
const Bastion = "bastion"

// UpCloudResolvers are the addresses of UpCloud's DNS servers.
var UpCloudResolvers = []netip.Addr{
	netip.MustParseAddr("94.237.127.9"), netip.MustParseAddr("94.237.40.9"),
	netip.MustParseAddr("2a04:3540:53::1"), netip.MustParseAddr("2a04:3544:53::1"),
}

// Protects tells whether resolved settings refuse deletion.
func (u UpCloud) Protects() bool { return isOn(u.Protect) }

// Encrypts tells whether a resolved pool's disks are encrypted.
func (p ServerPool) Encrypts() bool { return isOn(p.Encrypt) }

// IsCloudNative tells whether the pool's plan is one that comes without a disk.
func (p ServerPool) IsCloudNative() bool { return strings.HasPrefix(p.Plan, "CLOUDNATIVE-") }

// Shape returns the part of the pool that Kubernetes sees: its role, nodes, labels and taints.
func (p ServerPool) Shape() Pool {
	return Pool{Role: p.Role, Count: p.Count, Names: p.Names, Labels: p.Labels, Taints: p.Taints}
}

// NodeNames lists the names of the pool's nodes, given the name of the pool.
func (p ServerPool) NodeNames(pool string) []string { return p.Shape().nodeNames(pool) }

// Shape returns the pools as Kubernetes sees them, by name.
func (u UpCloud) Shape() map[string]Pool {
	pools := map[string]Pool{}
	for name, pool := range u.Pools {
		pools[name] = pool.Shape()
	}
	return pools
}

// Nodes lists the servers of resolved settings, without the bastion.
func (u UpCloud) Nodes() []Node { return nodesOf(u.Shape()) }

func (u *UpCloud) defaults() {
	if len(u.DNSServers) == 0 {
		u.DNSServers = UpCloudResolvers
	}
}

func (p *ServerPool) defaults() {
	if p.Role == ControlPlane {
		p.ServerGroup = cmp.Or(p.ServerGroup, string(ControlPlane))
	}
}

func (p *ServerPool) check(r report) {
	pool := p.Shape()
	pool.check(r)
	switch {
	case p.Plan != "" && p.CPU+p.Memory > 0:
		r.at("plan").addf("%s is set together with cpu or memory; keep one or the other", show(p.Plan))
	case p.Plan == "" && (p.CPU == 0 || p.Memory == 0) && r.clean():
		r.at("plan").addf("is required; set it to one such as PREMIUM-2xCPU-4GB, or set both cpu and memory")
	}
}

// reservedAddresses is how many addresses to leave for the router, the load balancer, the gateways and the bastion.
const reservedAddresses = 10

func (u *UpCloud) check(r report) {
	network := r.at("networkCIDR")
	if !isIPv4Network(u.NetworkCIDR, 8, 29) {
		network.addf("%s cannot be a private network; use an IPv4 one from /8 to /29", u.NetworkCIDR)
	}
	checkRoutable(network, u.NetworkCIDR, "172.16.0.0/20")
	if dns := r.at("dnsServers"); dns.clean() && !slices.ContainsFunc(u.DNSServers, netip.Addr.Is4) {
		dns.addf("has no IPv4 address, and the private network has no other; add one")
	}
	pools := r.at("pools")
	checkPools(pools, u.Shape())
	if !pools.clean() {
		return
	}
	isNode := map[string]bool{}
	for _, node := range u.Nodes() {
		isNode[node.Name] = true
		if node.Name == Bastion {
			pools.at(node.Pool()).addf("the node name %q is the bastion's; rename it", Bastion)
		}
	}
	if !network.failed() {
		addresses := 1 << (32 - u.NetworkCIDR.Bits())
		if len(isNode)+reservedAddresses > addresses {
			network.addf("%s has %d addresses, too few for %d nodes and %d of UpCloud's; use a larger network",
				u.NetworkCIDR, addresses, len(isNode), reservedAddresses)
		}
	}
	for name := range u.Generations {
		if !isNode[name] && name != Bastion {
			r.at("generations").at(name).addf("is not a node; remove it, or use a name such as POOL-1")
		}
	}
	for name, pool := range u.Pools {
		_, declared := u.ServerGroups[pool.ServerGroup]
		if !declared && pool.ServerGroup != "" && pool.ServerGroup != string(ControlPlane) {
			pools.at(name).at("serverGroup").addf("%q is not in upcloud.serverGroups; add it there", pool.ServerGroup)
		}
	}
	u.checkFrontends(r.at("loadBalancer"), isNode)
	u.checkGateways(r.at("gateways"))
}

var (
	zonePattern = regexp.MustCompile(`^[a-z]{2}-[a-z0-9-]+$`)
	userPattern = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)
)

func zone(text string) (string, error) {
	text = strings.ToLower(text)
	if !zonePattern.MatchString(text) {
		return "", errors.New("is not a zone; write one such as fi-hel2 or de-fra1")
	}
	return text, nil
}

func user(text string) (string, error) {
	if !userPattern.MatchString(text) {
		return "", errors.New("is not a user name; use lower-case letters, digits, '-' and '_'")
	}
	return text, nil
}

// CheckPublicKey returns a line for authorized_keys, or says what is wrong with it.
func CheckPublicKey(text string) (string, error) {
	_, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text))
	if err != nil || len(rest) > 0 {
		return "", errors.New("is not one SSH public key; paste the line from a .pub file")
	}
	return text, nil
}
