package cluster

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// backing is the resource of our plugin that stands for the cluster.
type backing struct {
	pulumi.CustomResourceState

	Kubeconfig pulumi.StringOutput `pulumi:"kubeconfig"`
	Endpoint   pulumi.StringOutput `pulumi:"endpoint"`
	UID        pulumi.StringOutput `pulumi:"uid"`
	// AddressPool is kind's alone: free addresses of its container network.
	AddressPool pulumi.StringOutput `pulumi:"addressPool"`
}

func newBacking(ctx *pulumi.Context, name string, s config.Cluster, charts config.Charts, parent pulumi.ResourceOption) (*backing, error) {
	var (
		token  string
		inputs pulumi.Map
		err    error
	)
	switch {
	case simulated(s):
		token = protocol.SandboxCluster
		inputs, err = protocol.Inputs(sandboxInputs(s))
	case s.Provider == config.ProviderKind:
		token = protocol.KindCluster
		inputs, err = protocol.Inputs(kindInputs(s, charts))
	default:
		token = protocol.ExistingCluster
		inputs, err = protocol.Inputs(protocol.Existing{Path: s.Existing.Kubeconfig, Context: s.Existing.Context})
		if s.Existing.KubeconfigData != "" {
			inputs["data"] = s.Existing.KubeconfigData.Output()
		}
	}
	if err != nil {
		return nil, err
	}
	b := &backing{}
	return b, ctx.RegisterResource(token, name, inputs, b, parent, pulumi.AdditionalSecretOutputs([]string{"kubeconfig"}))
}

func sandboxInputs(s config.Cluster) protocol.Sandbox {
	if s.Rehearsal {
		s.Name += "-rehearsal" // or it would take the folder of the stack's own sandbox
	}
	if s.Existing != nil {
		// All that is known of its nodes is their number. Its networks may be any that a sandbox cannot have.
		shape, _ := config.Resolve("", config.Cluster{Provider: config.ProviderSandbox, Name: "existing"})
		shape.Name, shape.Pools = s.Name, map[string]config.Pool{"node": {Role: config.Worker, Count: &s.Existing.Nodes}}
		s = shape
	}
	return protocol.Sandbox{Name: s.Name, Nodes: s.Nodes(), PodCIDR: s.PodCIDR.String(), ServiceCIDR: s.ServiceCIDR.String()}
}

func kindInputs(s config.Cluster, charts config.Charts) protocol.Kind {
	nodes := s.Nodes()
	controlPlanes := config.CountControlPlanes(nodes)
	in := protocol.Kind{
		Name:              s.Name,
		Engine:            s.Kind.Engine,
		Version:           s.Minor(),
		Image:             s.Kind.Image,
		ControlPlanes:     controlPlanes,
		Workers:           len(nodes) - controlPlanes,
		Nodes:             nodes,
		PodCIDR:           s.PodCIDR.String(),
		ServiceCIDR:       s.ServiceCIDR.String(),
		PortMappings:      s.Kind.AllPortMappings(),
		Mounts:            s.Kind.Mounts,
		ContainerdPatches: s.Kind.ContainerdPatches,
		ExposeMetrics:     s.Kind.ExposeMetrics,
		CNI:               s.CNI,
	}
	if in.Image == "" {
		in.PinnedImage = charts.Image(s.PinnedKindImage())
	}
	return in
}
