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
	// For a private cloud, the public zone in which its load balancer runs. It cannot change.
	PublicZone string `json:"publicZone" format:"zone"`
	// What every name starts with. By default the project and stack, such as slipway-prod. It cannot change.
	Prefix string `json:"prefix" format:"name"`
	// private puts the nodes behind NAT, with one small bastion. public gives each an address. It cannot change.
	Access Access `json:"access" default:"private" enum:"private,public"`
	// Gives the servers that have a public address an IPv6 one too. Changing it restarts them.
	IPv6 bool `json:"ipv6"`
	// The nodes' private network. It cannot change.
	NetworkCIDR netip.Prefix `json:"networkCIDR" default:"172.16.0.0/20"`
	// The resolvers of new servers. By default UpCloud's.
	DNSServers []netip.Addr `json:"dnsServers"`
	// Refuses to delete the cluster, its keys, the network, the load balancer and extra disks.
	Protect *bool `json:"protect" default:"true"`
	// The operating system of new servers, by its exact title or its UUID.
	Template string `json:"template" default:"Ubuntu Server 24.04 LTS (Noble Numbat)"`
	// The user to create on new servers.
	User string `json:"user" default:"ubuntu" format:"user"`
	// Operators' public keys, beside the one that Slipway generates. The user's authorized_keys holds no others.
	SSHKeys []string `json:"sshKeys" format:"publicKey" order:"any"`
	// For the upcloud provider: a sub-account for the controllers in the cluster. `up` needs it.
	ClusterCredentials *Credentials `json:"clusterCredentials"`
	// The nodes, by pool name.
	Pools map[string]ServerPool `json:"pools" keys:"name" required:"at least one pool"`
	// By node name, or bastion. Raising a number replaces that server with a new one, and loses its root disk. It cannot be lowered.
	Generations map[string]int `json:"generations" keys:"name" min:"1" max:"9999"`
	// Anti-affinity by group name, for pools to join. The group control-plane is there by default, with yes.
	ServerGroups map[string]string `json:"serverGroups" keys:"name" enum:"strict,yes,no"`
	// The plan of the bastion.
	BastionPlan string `json:"bastionPlan" default:"1xCPU-1GB"`
	// The plan of the NAT gateway that private access adds, unless one of gateways has the nat feature.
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

// Credentials are those of an UpCloud account. The storage driver takes no token.
type Credentials struct {
	// The account's name.
	Username string `json:"username" format:"trimmed" required:"the sub-account's name"`
	// Its password.
	Password Secret `json:"password" format:"trimmed" required:"the sub-account's password, as a secret"`
}

// ServerPool is a group of like servers.
type ServerPool struct {
	// What the nodes do. Control planes run other pods only when there is no worker.
	Role Role `json:"role" default:"worker" enum:"control-plane,worker"`
	// How many nodes, named after the pool and numbered from 1. One, unless names is set.
	Count *int `json:"count" min:"0" max:"1000"`
	// The nodes by name, in place of count.
	Names []string `json:"names" format:"name"`
	// The server plan, such as PREMIUM-4xCPU-8GB. Changing it drains and restarts the pool's servers in turn.
	Plan string `json:"plan"`
	// Cores, in place of a plan. Moving a pool from a plan to these needs a raised generation.
	CPU int `json:"cpu" min:"1" max:"256"`
	// Memory in MB, in place of a plan.
	Memory int `json:"memory" min:"1024" max:"1048576"`
	// The operating system of new servers. By default upcloud.template. Existing servers get it when generation is raised.
	Template string `json:"template"`
	// Raising it replaces the pool's servers in turn, and loses their root disks. It adds to upcloud.generations, and cannot be lowered.
	Generation int `json:"generation" default:"1" min:"1" max:"9999"`
	// The root disk in GB. It can only grow, which restarts the server.
	DiskSize int `json:"diskSize" default:"50" min:"10" max:"2048"`
	// The root disk's tier on new servers.
	DiskTier string `json:"diskTier" default:"maxiops" enum:"maxiops,standard,hdd"`
	// Encrypts new disks.
	Encrypt *bool `json:"encrypt" default:"true"`
	// Extra disks of each server, by name. They are attached when the server is made.
	Disks map[string]Disk `json:"disks" keys:"name"`
	// The group that spreads the servers over hosts. By default control-plane for control planes.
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

// Shape is the part of a pool that Kubernetes sees.
func (p ServerPool) Shape() Pool {
	return Pool{Role: p.Role, Count: p.Count, Names: p.Names, Labels: p.Labels, Taints: p.Taints}
}

// NodeNames lists the nodes of the pool that has this name.
func (p ServerPool) NodeNames(pool string) []string { return p.Shape().nodeNames(pool) }

// Shape is the pools as Kubernetes sees them.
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
	new(p.Shape()).check(r)
	switch {
	case p.Plan != "" && p.CPU+p.Memory > 0:
		r.at("plan").addf("%s is set together with cpu or memory; keep one or the other", show(p.Plan))
	case p.Plan == "" && (p.CPU == 0 || p.Memory == 0) && r.clean():
		r.at("plan").addf("is required; set it to one such as PREMIUM-2xCPU-4GB, or set both cpu and memory")
	}
}

func (u *UpCloud) check(r report) {
	network := r.at("networkCIDR")
	if !u.NetworkCIDR.Addr().Is4() || u.NetworkCIDR.Bits() < 8 || u.NetworkCIDR.Bits() > 29 {
		network.addf("%s cannot be a private network; use an IPv4 one from /8 to /29", u.NetworkCIDR)
	}
	if dns := r.at("dnsServers"); dns.clean() && !slices.ContainsFunc(u.DNSServers, netip.Addr.Is4) {
		dns.addf("has no IPv4 address, and the private network has no other; add one")
	}
	if !checkPools(r.at("pools"), u.Shape()) {
		return
	}
	servers := map[string]bool{}
	for _, node := range u.Nodes() {
		if servers[node.Name] = true; node.Name == Bastion {
			r.at("pools").at(node.Pool()).addf("the node name %q is the bastion's; rename it", Bastion)
		}
	}
	// The router, the load balancer, gateways and the bastion take addresses too.
	const reserved = 10
	if room := 1 << (32 - min(u.NetworkCIDR.Bits(), 32)); !network.failed() && len(servers)+reserved > room {
		network.addf("%s has %d addresses, too few for %d nodes and %d of UpCloud's; use a larger network", u.NetworkCIDR, room, len(servers), reserved)
	}
	for name := range u.Generations {
		if !servers[name] && name != Bastion {
			r.at("generations").at(name).addf("is not a node; remove it, or use a name such as POOL-1")
		}
	}
	for name, pool := range u.Pools {
		if _, ok := u.ServerGroups[pool.ServerGroup]; !ok && pool.ServerGroup != "" && pool.ServerGroup != string(ControlPlane) {
			r.at("pools").at(name).at("serverGroup").addf("%q is not in upcloud.serverGroups; add it there", pool.ServerGroup)
		}
	}
	u.checkFrontends(r.at("loadBalancer"), servers)
	u.checkGateways(r.at("gateways"))
}

// uksNetworks are those that a managed cluster uses itself.
var uksNetworks = []string{"172.31.240.0/24", "10.128.0.0/12", "192.168.0.0/16", "10.33.128.0/22", "10.0.0.0/12"}

// checkManaged refuses what UpCloud's managed Kubernetes has no way to do.
func (u *UpCloud) checkManaged(r report) {
	const message = "does not apply to provider \"uks\", where UpCloud runs the servers; remove it"
	for name, pool := range u.Pools {
		for key, set := range map[string]bool{
			"role": pool.Role == ControlPlane, "names": len(pool.Names) > 0, "disks": len(pool.Disks) > 0, "template": pool.Template != "",
		} {
			if set {
				r.at("pools").at(name).at(key).addf(message)
			}
		}
		pool.checkManagedSize(r.at("pools").at(name))
		if usual, _ := Resolve("", ServerPool{Plan: pool.Plan}); pool.Plan != "" && !pool.IsCloudNative() &&
			(pool.DiskSize != usual.DiskSize || pool.DiskTier != usual.DiskTier) {
			r.at("pools").at(name).at("plan").addf("%q comes with its own disk; remove diskSize and diskTier, or use a CLOUDNATIVE plan, or cpu and memory", pool.Plan)
		}
	}
	for key, set := range map[string]bool{"generations": len(u.Generations) > 0, "ipv6": u.IPv6, "publicZone": u.PublicZone != "", "clusterCredentials": u.ClusterCredentials != nil} {
		if set {
			r.at(key).addf(message)
		}
	}
	if len(u.LoadBalancer.Frontends) > 0 || u.LoadBalancer.LegacyNetwork {
		r.at("loadBalancer").addf("sets frontends or the legacy network, but on provider \"uks\" Kubernetes makes the load balancer; use ingress.tcp")
	}
	if u.LoadBalancer.APIHealthCheck == "tcp" {
		r.at("loadBalancer").at("apiHealthCheck").addf(message)
	}
	for _, text := range uksNetworks {
		if u.NetworkCIDR.Overlaps(netip.MustParsePrefix(text)) {
			r.at("networkCIDR").addf("%s overlaps %s, which UpCloud uses for managed clusters; use one such as 172.16.0.0/20", u.NetworkCIDR, text)
		}
	}
}

// checkManagedSize holds cores and memory to the limits of a node group, which are tighter than a server's.
func (p ServerPool) checkManagedSize(r report) {
	if p.CPU > 20 {
		r.at("cpu").addf("%d is more than a managed cluster's nodes can have; use 1 to 20, or a plan", p.CPU)
	}
	if p.Memory != 0 && (p.Memory < 2048 || p.Memory > 131072 || p.Memory%1024 != 0) {
		r.at("memory").addf("%d is not offered for a managed cluster's nodes; use 2048 to 131072 in steps of 1024", p.Memory)
	}
}

var (
	zonePattern = regexp.MustCompile(`^[a-z]{2}-[a-z0-9-]+$`)
	userPattern = regexp.MustCompile(`^[a-z_][a-z0-9_-]{0,31}$`)
)

func zone(text string) (string, error) {
	if text = strings.ToLower(text); !zonePattern.MatchString(text) {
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

// CheckPublicKey returns an authorized_keys line, or says what is wrong with it.
func CheckPublicKey(text string) (string, error) {
	if _, _, _, rest, err := ssh.ParseAuthorizedKey([]byte(text)); err != nil || len(rest) > 0 {
		return "", errors.New("is not one SSH public key; paste the line from a .pub file")
	}
	return text, nil
}
