package kind

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// metricsPatches name no apiVersion and give extraArgs as a map of strings: kind converts only that form for
// each kubeadm version, and silently skips any other.
var metricsPatches = []string{`kind: ClusterConfiguration
controllerManager:
  extraArgs:
    bind-address: "0.0.0.0"
scheduler:
  extraArgs:
    bind-address: "0.0.0.0"
etcd:
  local:
    extraArgs:
      listen-metrics-urls: "http://0.0.0.0:2381"
`, `kind: KubeProxyConfiguration
metricsBindAddress: "0.0.0.0"
`}

// clusterConfig writes the inputs in kind's terms. It fails on a mount that does not exist, which Docker would
// create as an empty folder owned by root.
func clusterConfig(in protocol.Kind) (*v1alpha4.Cluster, error) {
	var mounts []v1alpha4.Mount
	for i, mount := range in.Mounts {
		path, err := filepath.Abs(config.ExpandHome(mount.HostPath))
		if err == nil {
			_, err = os.Stat(path)
		}
		if err != nil {
			return nil, fmt.Errorf("cluster.kind.mounts[%d].hostPath: %q cannot be mounted; "+
				"create it or correct the path: %w", i, mount.HostPath, err)
		}
		mounts = append(mounts, v1alpha4.Mount{
			HostPath:      path,
			ContainerPath: mount.ContainerPath,
			Readonly:      mount.ReadOnly,
		})
	}
	cluster := &v1alpha4.Cluster{
		TypeMeta: v1alpha4.TypeMeta{Kind: "Cluster", APIVersion: "kind.x-k8s.io/v1alpha4"},
		Name:     in.Name,
		Networking: v1alpha4.Networking{
			APIServerAddress:  "127.0.0.1",
			PodSubnet:         in.PodCIDR,
			ServiceSubnet:     in.ServiceCIDR,
			DisableDefaultCNI: in.CNI != config.CNIKindnet,
		},
		ContainerdConfigPatches: in.ContainerdPatches,
	}
	if in.CNI == config.CNICilium {
		cluster.Networking.KubeProxyMode = "none"
	}
	if in.ExposeMetrics {
		cluster.KubeadmConfigPatches = metricsPatches
	}
	for _, node := range in.Nodes {
		cluster.Nodes = append(cluster.Nodes, v1alpha4.Node{
			Role:        v1alpha4.NodeRole(node.Role),
			Image:       cmp.Or(in.Image, in.PinnedImage),
			ExtraMounts: mounts,
		})
	}
	for _, mapping := range in.PortMappings {
		cluster.Nodes[0].ExtraPortMappings = append(cluster.Nodes[0].ExtraPortMappings, v1alpha4.PortMapping{
			ContainerPort: int32(mapping.ContainerPort),
			HostPort:      int32(mapping.HostPort),
			ListenAddress: mapping.ListenAddress.String(),
			Protocol:      v1alpha4.PortMappingProtocol(mapping.Protocol),
		})
	}
	return cluster, nil
}

// nodesByKindName keys the configured nodes by the names that kind makes from their role and position.
func nodesByKindName(in protocol.Kind) map[string]config.Node {
	nodes, count := map[string]config.Node{}, map[config.Role]int{}
	for _, node := range in.Nodes {
		name := in.Name + "-" + string(node.Role)
		count[node.Role]++
		if count[node.Role] > 1 {
			name += fmt.Sprint(count[node.Role])
		}
		nodes[name] = node
	}
	return nodes
}
