package config

import (
	"net/netip"
	"strings"
)

// The node ports of the ingress, in a cluster where something outside forwards traffic to fixed ports.
const (
	HTTPNodePort  = 30080
	HTTPSNodePort = 30443
)

// kind appends up to 23 characters to name its containers, and a host name holds 63.
const maxKindName = 40

// kindImages are the node images published with the pinned kind release, by Kubernetes minor.
var kindImages = map[string]string{
	"1.34": "docker.io/kindest/node:v1.34.11@sha256:44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d",
	"1.35": "docker.io/kindest/node:v1.35.8@sha256:07b2536e30b803ed61d1677a79df6115f798ce64c80f9e22f6ed45afd09323c0",
	"1.36": "docker.io/kindest/node:v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed",
	"1.37": "docker.io/kindest/node:v1.37.0@sha256:a1ed56cfb0e7b93589bdf97c8cd566405a265939e3620fc4f5de89adff580ae5",
}

// Kind configures a cluster whose nodes are containers. Changing any of it replaces the cluster.
type Kind struct {
	// The container engine. auto takes Docker if it answers, otherwise Podman.
	Engine string `json:"engine" default:"auto" enum:"auto,docker,podman"`
	// The node image. By default the one pinned by digest for cluster.version.
	Image string `json:"image" format:"image"`
	// The port on 127.0.0.1 at which the ingress answers HTTP.
	HTTPPort int `json:"httpPort" default:"8080" min:"1" max:"65535"`
	// The port on 127.0.0.1 at which the ingress answers HTTPS.
	HTTPSPort int `json:"httpsPort" default:"8443" min:"1" max:"65535"`
	// More ports of the first control plane to publish on this machine.
	PortMappings []PortMapping `json:"portMappings" order:"any"`
	// Files and folders of this machine to mount in every node.
	Mounts []Mount `json:"mounts" order:"any"`
	// TOML patches to each node's containerd configuration, such as registry mirrors.
	ContainerdPatches []string `json:"containerdPatches" format:"toml"`
	// Lets Prometheus scrape etcd, the scheduler, the controller manager and kube-proxy. Any pod can then read etcd's
	// metrics without authentication.
	ExposeMetrics bool `json:"exposeMetrics"`
}

// PortMapping publishes a port of a kind node on this machine.
type PortMapping struct {
	// The port on the node, usually a Service's node port.
	ContainerPort int `json:"containerPort" min:"1" max:"65535" required:"a port on the node, such as 30022"`
	// The port on this machine.
	HostPort int `json:"hostPort" min:"1" max:"65535" required:"a port on this machine, such as 2222"`
	// The address to listen on. 0.0.0.0 opens the port to your network.
	ListenAddress netip.Addr `json:"listenAddress" default:"127.0.0.1"`
	// The transport protocol.
	Protocol string `json:"protocol" default:"TCP" enum:"TCP,UDP,SCTP"`
}

// Mount makes a path of this machine visible in the nodes.
type Mount struct {
	// The path on this machine. It is absolute, starts with ~, or is relative to the project.
	HostPath string `json:"hostPath" required:"a path on this machine"`
	// The path in the node.
	ContainerPath string `json:"containerPath" format:"absolutePath" required:"a path in the node, such as /data"`
	// Forbids writing.
	ReadOnly bool `json:"readOnly"`
}

// AllPortMappings returns the ingress's two mappings, then the configured ones. The two are there even with the
// ingress off, so that turning it on does not replace the cluster.
func (k Kind) AllPortMappings() []PortMapping {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	return append([]PortMapping{
		{ContainerPort: HTTPNodePort, HostPort: k.HTTPPort, ListenAddress: loopback, Protocol: "TCP"},
		{ContainerPort: HTTPSNodePort, HostPort: k.HTTPSPort, ListenAddress: loopback, Protocol: "TCP"},
	}, k.PortMappings...)
}

func (k *Kind) check(r report) {
	k.checkPortMappings(r)
	mounted := map[string]bool{}
	for i, mount := range entries(k.Mounts) {
		if mounted[mount.ContainerPath] {
			r.at("mounts").index(i).at("containerPath").addf("%s is mounted twice; keep one", show(mount.ContainerPath))
		}
		mounted[mount.ContainerPath] = true
	}
}

// checkPortMappings finds mappings that would listen on the same port of this machine.
func (k *Kind) checkPortMappings(r report) {
	all := k.AllPortMappings()
	builtIn := len(all) - len(k.PortMappings)
	taken := listeners{}
	for i, mapping := range entries(all) {
		if taken.claim(mapping) {
			continue
		}
		at := r.at("httpsPort")
		if i >= builtIn {
			at = r.at("portMappings").index(i - builtIn).at("hostPort")
		}
		at.addf("%d is already taken by httpPort, httpsPort or another mapping; choose another port", mapping.HostPort)
	}
}

// hostPort is a port of this machine.
type hostPort struct {
	number   int
	protocol string
}

// listeners has, for each port, the addresses that are listened on.
type listeners map[hostPort]map[netip.Addr]bool

// claim records a mapping, and tells whether its port was free at its address.
func (l listeners) claim(mapping PortMapping) bool {
	port := hostPort{number: mapping.HostPort, protocol: mapping.Protocol}
	addresses, isUsed := l[port]
	if !isUsed {
		l[port] = map[netip.Addr]bool{mapping.ListenAddress: true}
		return true
	}
	isUsedEverywhere := addresses[netip.IPv4Unspecified()] || addresses[netip.IPv6Unspecified()]
	isFree := !isUsedEverywhere && !addresses[mapping.ListenAddress] && !mapping.ListenAddress.IsUnspecified()
	addresses[mapping.ListenAddress] = true
	return isFree
}

// PinnedKindImage returns the node image for the cluster's version, or "" when none is pinned.
func (c Cluster) PinnedKindImage() string {
	image := kindImages[c.Minor()]
	if c.Version == c.Minor() || strings.Contains(image, ":v"+c.Version+"@") {
		return image
	}
	return ""
}

func (c *Cluster) checkKind(r report) {
	if len(c.Name) > maxKindName {
		r.at("name").addf("%s is too long for kind; use at most %d characters", show(c.Name), maxKindName)
	}
	if c.Kind.Image == "" && c.PinnedKindImage() == "" {
		r.at("version").addf(
			`%q has no pinned kind image; use a minor from "1.34" to "1.37", or set cluster.kind.image`, c.Version)
	}
}
