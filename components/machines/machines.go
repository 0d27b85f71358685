// Package machines is the Machines component: a private network at UpCloud with its gateways, servers and load
// balancer.
package machines

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Args configures Machines.
type Args struct {
	// Settings needs a zone and pools.
	Settings config.UpCloud
	// NetworkOnly is for a managed cluster, which brings its own servers and load balancer.
	NetworkOnly bool
	// Gate is the cluster that will run on the servers. Without one, an edit restarts them all at once.
	Gate Gate
}

// Gate lets a cluster have its say before its servers are disturbed.
type Gate interface {
	// Watch is called once the SSH key and the load balancer's names are set. Its option goes on each node's server.
	Watch(ctx *pulumi.Context, m *Machines) (pulumi.ResourceOption, error)
}

// Machines is what a cluster at UpCloud stands on.
type Machines struct {
	pulumi.ResourceState

	// Settings has its defaults and the prefix applied.
	Settings config.UpCloud
	// NetworkID is the private network. See also Routed.
	NetworkID pulumi.StringOutput
	// NATAddress is where private nodes' traffic comes from. It is nil without a NAT gateway.
	NATAddress pulumi.StringInput

	// The rest is unset with NetworkOnly.

	// Nodes are the servers of the pools, control planes first.
	Nodes []Server
	// Bastion is nil with public access.
	Bastion *Server
	// SSHKey is the private key that every server knows. It is secret.
	SSHKey pulumi.StringOutput
	// PublicName is the load balancer's host name, for kubeconfigs, certificates and CNAME records.
	PublicName pulumi.StringOutput
	// PrivateName is its host name for nodes. With the legacy network it is the public one.
	PrivateName pulumi.StringOutput
	// APIFrontendID is what the firewall's rule attaches to.
	APIFrontendID pulumi.StringOutput
	// APIBackend is what leads from there to the control planes.
	APIBackend []pulumi.Resource
	// Gate is that of the Args.
	Gate Gate

	// guarded is what every child waits for, so that a refused edit changes nothing.
	guarded pulumi.Resource
	routed  []pulumi.Resource
}

// Server is one virtual machine.
type Server struct {
	config.Node
	// Resource is the server itself, for the options of resources that belong to it.
	Resource           pulumi.Resource
	ID, PrivateAddress pulumi.StringOutput
	// PublicAddress is its IPv4 one, or nil.
	PublicAddress pulumi.StringInput
}

// maxPrefix leaves room for node names in a host name.
const maxPrefix = 30

// New registers Machines. UpCloud's plugin takes its credentials from UPCLOUD_TOKEN.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Machines, error) {
	args = cmp.Or(args, &Args{})
	s, err := config.Resolve("upcloud", args.Settings)
	if err != nil {
		return nil, err
	}
	s.Prefix = cmp.Or(s.Prefix, names.OfStack(ctx, name, "machines", maxPrefix))
	m := &Machines{Settings: s, Gate: args.Gate}
	b := &builder{Machines: m, ctx: ctx, name: name}
	if err := b.checkNames(); err != nil {
		return nil, err
	}
	if err := ctx.RegisterComponentResource("slipway:index:Machines", name, m, opts...); err != nil {
		return nil, err
	}
	b.warnOfPlaceholders()
	if err := b.registerAccountChecks(args.NetworkOnly); err != nil {
		return nil, err
	}
	steps := []func() error{func() error { return b.guard(args.NetworkOnly) }, b.network}
	if !args.NetworkOnly {
		steps = append(steps, b.loadBalancer, b.servers, b.frontends)
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return nil, fmt.Errorf("machines %q: %w", name, err)
		}
	}
	return m, ctx.RegisterResourceOutputs(m, pulumi.Map{"networkId": m.NetworkID})
}

// Outputs returns what an operator needs to know, for the stack to export.
func (m *Machines) Outputs() pulumi.Map {
	outputs := pulumi.Map{"networkId": m.NetworkID}
	if m.NATAddress != nil {
		outputs["natAddress"] = m.NATAddress
	}
	if m.Bastion != nil {
		outputs["bastionAddress"] = m.Bastion.PublicAddress
	}
	if len(m.Nodes) > 0 {
		nodes := pulumi.StringMap{}
		for _, node := range m.Nodes {
			nodes[node.Name] = cmp.Or[pulumi.StringInput](node.PublicAddress, node.PrivateAddress)
		}
		outputs["nodeAddresses"], outputs["loadBalancer"], outputs["sshKey"] = nodes, m.PublicName, m.SSHKey
	}
	return outputs
}

// builder holds what the children share while they are registered.
type builder struct {
	*Machines
	ctx      *pulumi.Context
	name     string
	balancer *sdk.Loadbalancer
	checks   accountChecks
	// updateCheck is nil under mocks.
	updateCheck *pulumi.ResourceHookBinding
}

// child makes a resource ours. UpCloud's names are unique, so the old one goes first when it is replaced.
func (b *builder) child(more ...pulumi.ResourceOption) pulumi.ResourceOption {
	afterGuard := pulumi.DependsOn([]pulumi.Resource{b.guarded})
	return pulumi.Composite(append(more, b.checks.each, pulumi.Parent(b.Machines), afterGuard, pulumi.DeleteBeforeReplace(true))...)
}

// protected goes on single resources, since children inherit it and a protected server could not be removed.
func (b *builder) protected() pulumi.ResourceOption { return pulumi.Protect(b.Settings.Protects()) }

// id names a child in Pulumi, and title at UpCloud.
func (b *builder) id(role string) string           { return b.name + "-" + role }
func (b *builder) title(role string) pulumi.String { return pulumi.String(b.Hostname(role)) }

// Hostname is that of a node's server.
func (m *Machines) Hostname(node string) string { return m.Settings.Prefix + "-" + node }

// Labels mark what belongs to this stack.
func (m *Machines) Labels() pulumi.StringMap {
	return pulumi.StringMap{"managed-by": pulumi.String("slipway"), "cluster": pulumi.String(m.Settings.Prefix)}
}

func (b *builder) warnOfPlaceholders() {
	placeholders, _ := errors.AsType[config.Problems](b.Settings.Placeholders())
	for _, p := range placeholders {
		_ = b.ctx.Log.Warn(p.Path+": "+p.Message+protocol.UpRefuses, &pulumi.LogArgs{Resource: b.Machines})
	}
}

// checkNames finds names that the prefix makes too long.
func (b *builder) checkNames() error {
	s := b.Settings
	var problems []error
	check := func(path, name string) {
		if full := s.Prefix + "-" + name; len(full) > 63 {
			problems = append(problems, fmt.Errorf("upcloud.%s: the name %q is longer than 63 characters; shorten it or upcloud.prefix", path, full))
		}
	}
	check("prefix", string(config.ControlPlane))
	for _, node := range s.Nodes() {
		check("pools."+node.Pool(), node.Name)
	}
	for name := range s.Gateways {
		check("gateways."+name, name)
	}
	for name := range s.Peerings {
		check("peerings."+name, name)
	}
	return errors.Join(problems...)
}
