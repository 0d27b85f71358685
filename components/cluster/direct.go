package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// This file has the providers whose whole cluster is one resource of our plugin.

func (b *builder) registerKind() (*bareCluster, error) {
	cluster := b.settings.cluster
	nodes := cluster.Nodes()
	controlPlanes := config.CountControlPlanes(nodes)
	args := bindings.KindClusterArgs{
		Name:              cluster.Name,
		Engine:            cluster.Kind.Engine,
		Version:           cluster.Minor(),
		Image:             cluster.Kind.Image,
		ControlPlanes:     controlPlanes,
		Workers:           len(nodes) - controlPlanes,
		Nodes:             nodes,
		PodCIDR:           cluster.PodCIDR.String(),
		ServiceCIDR:       cluster.ServiceCIDR.String(),
		PortMappings:      cluster.Kind.AllPortMappings(),
		Mounts:            cluster.Kind.Mounts,
		ContainerdPatches: cluster.Kind.ContainerdPatches,
		ExposeMetrics:     cluster.Kind.ExposeMetrics,
		CNI:               cluster.CNI,
	}
	if args.Image == "" {
		args.PinnedImage = b.settings.charts.Image(cluster.PinnedKindImage())
	}
	kind, err := bindings.NewKindCluster(b.ctx, b.name, args, b.parent())
	if err != nil {
		return nil, err
	}
	return newBareCluster(kind, kind), nil
}

func (b *builder) registerSandbox() (*bareCluster, error) {
	cluster := b.settings.cluster
	name := cluster.Name
	if cluster.Rehearsal {
		// Under its own name, a rehearsal would take the folder of the stack's real sandbox.
		name += "-rehearsal"
	}
	if cluster.Existing != nil {
		// Of an existing cluster only the number of nodes is known, and its networks may not suit a sandbox.
		standIn, err := config.Resolve("cluster", config.Cluster{Provider: config.ProviderSandbox})
		if err != nil {
			return nil, err
		}
		standIn.Pools = map[string]config.Pool{"node": {Role: config.Worker, Count: &cluster.Existing.Nodes}}
		cluster = standIn
	}
	sandbox, err := bindings.NewSandboxCluster(b.ctx, b.name, bindings.SandboxClusterArgs{
		Name:        name,
		Nodes:       cluster.Nodes(),
		PodCIDR:     cluster.PodCIDR.String(),
		ServiceCIDR: cluster.ServiceCIDR.String(),
	}, b.parent())
	if err != nil {
		return nil, err
	}
	return newBareCluster(sandbox, sandbox), nil
}

func (b *builder) registerExisting() (*bareCluster, error) {
	settings := *b.settings.cluster.Existing
	section := late.Section[config.Existing]{Path: "cluster.existing", Settings: settings}
	field := func(e *config.Existing) *config.Secret { return &e.KubeconfigData }
	data, err := section.Secret("kubeconfigData", field, b.settings.args.Kubeconfig)
	if err != nil {
		return nil, err
	}
	args := bindings.ExistingClusterArgs{Path: settings.Kubeconfig, Data: data, Context: settings.Context}
	existing, err := bindings.NewExistingCluster(b.ctx, b.name, args, b.parent())
	if err != nil {
		return nil, err
	}
	return newBareCluster(existing, nil), nil
}

// newBareCluster takes the resource that gives access to a cluster, and the one that owns it or nil.
func newBareCluster(access *bindings.Cluster, owner pulumi.Resource) *bareCluster {
	return &bareCluster{
		kubeconfig:  access.Kubeconfig,
		endpoint:    access.Endpoint,
		uid:         access.UID,
		addressPool: access.AddressPool,
		resource:    owner,
	}
}
