package advice

import (
	"net/netip"
	"os"
	"path"
	"slices"

	"github.com/slipway-platform/slipway/config"
)

// kindNetworks are those that each container engine gives kind's nodes first.
var kindNetworks = map[string]netip.Prefix{
	"docker": netip.MustParsePrefix("172.18.0.0/16"),
	"podman": netip.MustParsePrefix("10.89.0.0/24"),
}

// nodeFolders are the folders that a kind node cannot start without.
var nodeFolders = []string{"/", "/bin", "/etc", "/lib", "/usr", "/usr/bin", "/usr/local", "/usr/local/bin", "/var"}

func (w *Warnings) kind(c config.Cluster) {
	for engine, nodes := range kindNetworks {
		mayBeUsed := c.Kind.Engine == engine || c.Kind.Engine == "auto"
		for networkPath, network := range clusterNetworks(c) {
			if mayBeUsed && network.Overlaps(nodes) {
				w.addf(networkPath, "%s overlaps %s, where %s usually puts kind's nodes; move it", network, nodes, engine)
			}
		}
	}
	for _, mapping := range c.Kind.PortMappings {
		service, isGuarded := guardedPorts[mapping.ContainerPort]
		if isGuarded && !mapping.ListenAddress.IsLoopback() {
			w.addf("cluster.kind.portMappings", "port %d opens %s to your network; remove its listenAddress",
				mapping.HostPort, service)
		}
	}
	for _, mount := range c.Kind.Mounts {
		w.mount(mount)
	}
}

func (w *Warnings) mount(mount config.Mount) {
	const at = "cluster.kind.mounts"
	w.straySpace(at, mount.HostPath)
	if slices.Contains(nodeFolders, path.Clean(mount.ContainerPath)) {
		w.addf(at, "%s hides files that the node needs to start; mount into a folder such as /data", mount.ContainerPath)
	}
	source := path.Clean(config.ExpandHome(mount.HostPath))
	home, _ := os.UserHomeDir()
	isEngineSocket := slices.Contains([]string{"docker.sock", "podman.sock"}, path.Base(source))
	if isEngineSocket || slices.Contains([]string{"/", "/etc", home}, source) && !mount.ReadOnly {
		w.addf(at, "%q lets any pod with a hostPath volume take over this machine; mount only what the pods need",
			mount.HostPath)
	}
}
