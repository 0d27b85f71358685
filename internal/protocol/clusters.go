package protocol

import (
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

// The resource types of the clusters that are a single resource.
const (
	KindCluster     = "slipway:cluster:Kind"
	SandboxCluster  = "slipway:cluster:Sandbox"
	ExistingCluster = "slipway:cluster:Existing"
)

// Kind is the input of a kind cluster.
type Kind struct {
	Name    string `json:"name"`
	Engine  string `json:"engine"`
	Version string `json:"version"`
	// Image is the user's choice. PinnedImage applies without one, and only at creation, so that a new pin in a
	// later Slipway replaces no cluster.
	Image             string               `json:"image,omitempty"`
	PinnedImage       string               `json:"pinnedImage,omitempty"`
	ControlPlanes     int                  `json:"controlPlanes"`
	Workers           int                  `json:"workers"`
	Nodes             []config.Node        `json:"nodes"`
	PodCIDR           string               `json:"podCIDR"`
	ServiceCIDR       string               `json:"serviceCIDR"`
	PortMappings      []config.PortMapping `json:"portMappings,omitempty"`
	Mounts            []config.Mount       `json:"mounts,omitempty"`
	ContainerdPatches []string             `json:"containerdPatches,omitempty"`
	ExposeMetrics     bool                 `json:"exposeMetrics,omitempty"`
	CNI               config.CNI           `json:"cni"`
}

// KindOutputs is the output of a kind cluster.
type KindOutputs struct {
	Access
	// ActiveEngine is the engine that holds the nodes, also when the input says auto.
	ActiveEngine containers.Engine `json:"activeEngine"`
	// ContainerIDs tell this cluster's containers, the load balancer too, from later ones of the same names.
	ContainerIDs []string `json:"containerIds"`
	// AddressPool is a range of the container network that is this cluster's alone, for its load balancers.
	AddressPool string `json:"addressPool"`
}

// Sandbox is the input of a sandbox cluster.
type Sandbox struct {
	Name        string        `json:"name"`
	Nodes       []config.Node `json:"nodes"`
	PodCIDR     string        `json:"podCIDR"`
	ServiceCIDR string        `json:"serviceCIDR"`
}

// Existing is the input of a cluster that the user names.
type Existing struct {
	Path    string `json:"path,omitempty"`
	Data    string `json:"data,omitempty"`
	Context string `json:"context"`
}

// Status is what was last seen of a cluster.
type Status string

// The states of a cluster. One that is gone stays in the stack as Missing. If it were dropped, the add-ons would
// lose their DeletedWith and block destroy.
const (
	Running Status = "running"
	Stopped Status = "stopped"
	Missing Status = "missing"
)

// Access is the output that every cluster has.
type Access struct {
	Kubeconfig string `json:"kubeconfig"`
	Endpoint   string `json:"endpoint"`
	// UID is that of the kube-system namespace, which survives a restore and differs after a rebuild.
	UID    string `json:"uid"`
	Status Status `json:"status"`
}
