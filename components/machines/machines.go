package machines

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/advice"
	"github.com/slipway-platform/slipway/internal/plan"
)

// Args configures Machines. New does not change it.
type Args struct {
	// Settings needs a zone and pools.
	Settings config.UpCloud
	// NetworkOnly is for a managed cluster, which brings its own servers and load balancer.
	NetworkOnly bool
	// Gate is the cluster that will run on the servers. Without one, an edit restarts them all at once.
	Gate Gate

	// Ingress is the settings of the cluster's ingress. As in a stack file, the load balancer then publishes the
	// ingress only if it is on, and adds a frontend for each of its TCP ports. Optional.
	Ingress *config.Ingress
	// Tunnel tells that a Cloudflare Tunnel publishes that ingress, so by default the load balancer does not.
	Tunnel bool
	// Firewall is the settings that the Firewall component will get. A mistake in them is then refused before any
	// server is bought. Optional.
	Firewall *config.Firewall

	// ClusterCredentials takes the place of Settings.ClusterCredentials, for an account that another resource makes.
	ClusterCredentials *Credentials
}

// Credentials are those of the UpCloud account that the controllers in the cluster use. Both fields are required, and
// Password is always kept secret.
type Credentials struct {
	Username, Password pulumi.StringInput
}

// Gate lets a cluster check an edit before its servers change. The function cluster.NewGate returns one.
type Gate interface {
	// Watch is called once the SSH key and the load balancer's names are set. Its option goes on each node's server.
	Watch(ctx *pulumi.Context, m *Machines) (pulumi.ResourceOption, error)
}

// Machines is the network and the servers that a cluster at UpCloud runs on.
type Machines struct {
	pulumi.ResourceState

	// Settings has its defaults and the prefix applied.
	Settings config.UpCloud
	// NetworkID is the private network. See also Routed.
	NetworkID pulumi.StringOutput
	// NATAddress is where private nodes' traffic comes from. It is nil without a NAT gateway.
	NATAddress pulumi.StringInput

	// The remaining fields are unset with NetworkOnly.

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
	// APIBackend lists the API's frontend and its members, which lead to the control planes.
	APIBackend []pulumi.Resource
	// ClusterCredentials comes from the Args or from their Settings. It is nil if neither has any.
	ClusterCredentials *Credentials
	// Gate is the Gate that was passed in Args.
	Gate Gate

	// guard is what every child waits for, so that a refused edit changes nothing.
	guard pulumi.Resource
	// natGateway is nil if the network has none.
	natGateway pulumi.Resource
}

// Server is one virtual machine.
type Server struct {
	config.Node
	// Resource is the server itself, for the options of resources that belong to it.
	Resource           pulumi.Resource
	ID, PrivateAddress pulumi.StringOutput
	// PublicAddress is its public IPv4 address, or nil.
	PublicAddress pulumi.StringInput
}

// New registers Machines. UpCloud's plugin takes its credentials from UPCLOUD_TOKEN.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Machines, error) {
	args = cmp.Or(args, &Args{})
	settings, err := resolve(ctx, name, args)
	if err != nil {
		return nil, err
	}
	credentials, err := clusterCredentials(settings.ClusterCredentials, args.ClusterCredentials)
	if err != nil {
		return nil, err
	}
	component := &Machines{Settings: settings, ClusterCredentials: credentials, Gate: args.Gate}
	if err := ctx.RegisterComponentResource("slipway:index:Machines", name, component, opts...); err != nil {
		return nil, err
	}
	b := &builder{Machines: component, ctx: ctx, name: name, networkOnly: args.NetworkOnly}
	b.advise(args)
	if err := b.build(); err != nil {
		return nil, fmt.Errorf("machines %q: %w", name, err)
	}
	if err := ctx.RegisterResourceOutputs(component, pulumi.Map{"networkId": component.NetworkID}); err != nil {
		return nil, err
	}
	return component, nil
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
		addresses := pulumi.StringMap{}
		for _, node := range m.Nodes {
			addresses[node.Name] = cmp.Or[pulumi.StringInput](node.PublicAddress, node.PrivateAddress)
		}
		outputs["nodeAddresses"] = addresses
		outputs["loadBalancer"] = m.PublicName
		outputs["sshKey"] = m.SSHKey
	}
	return outputs
}

// Hostname returns the host name of a node's server.
func (m *Machines) Hostname(node string) string { return m.Settings.Prefix + "-" + node }

// Labels returns the labels that mark what belongs to this stack at UpCloud.
func (m *Machines) Labels() pulumi.StringMap {
	return pulumi.StringMap{"managed-by": pulumi.String("slipway"), "cluster": pulumi.String(m.Settings.Prefix)}
}

// builder registers the children of Machines, and fills in the component's fields.
type builder struct {
	*Machines
	ctx         *pulumi.Context
	name        string
	networkOnly bool
	checks      accountChecks
}

func (b *builder) build() error {
	b.warnOfPlaceholders()
	if err := b.registerAccountChecks(); err != nil {
		return err
	}
	if err := b.registerGuard(); err != nil {
		return err
	}
	if err := b.registerNetwork(); err != nil {
		return err
	}
	if b.networkOnly {
		return nil
	}
	// The Gate needs the load balancer's names before the servers, and the frontends need the servers' addresses.
	balancer, err := b.registerLoadBalancer()
	if err != nil {
		return err
	}
	if err := b.registerServers(); err != nil {
		return err
	}
	for name, frontend := range b.Settings.AllFrontends() {
		if err := b.registerFrontend(balancer, name, frontend); err != nil {
			return err
		}
	}
	return nil
}

// child returns the options of every child. Names at UpCloud are unique, so a replaced resource is deleted first.
func (b *builder) child(more ...pulumi.ResourceOption) pulumi.ResourceOption {
	return pulumi.Composite(
		pulumi.Composite(more...),
		b.checks.beforeEach,
		pulumi.Parent(b.Machines),
		pulumi.DependsOn([]pulumi.Resource{b.guard}),
		pulumi.DeleteBeforeReplace(true),
	)
}

// protected goes on single resources, because children inherit it, and a protected server could not be removed.
func (b *builder) protected() pulumi.ResourceOption { return pulumi.Protect(b.Settings.Protects()) }

// pulumiName names a child in Pulumi.
func (b *builder) pulumiName(role string) string { return b.name + "-" + role }

// cloudName names a child at UpCloud.
func (b *builder) cloudName(role string) pulumi.String { return pulumi.String(b.Hostname(role)) }

// advise warns of the valid settings that open the cluster, or probably cannot work.
func (b *builder) advise(args *Args) {
	related := config.Related{
		Cluster:  &config.Cluster{Provider: config.ProviderUpCloud},
		UpCloud:  &b.Settings,
		Firewall: args.Firewall,
		Ingress:  args.Ingress,
		Tunnel:   args.Tunnel,
	}
	if b.networkOnly {
		related.Cluster.Provider = config.ProviderUKS
	}
	advice.UpCloud(b.Settings, b.networkOnly).Log(b.ctx, b.Machines)
	advice.WaysIn(related).Log(b.ctx, b.Machines)
}

func (b *builder) warnOfPlaceholders() {
	placeholders, _ := errors.AsType[config.Problems](b.Settings.Placeholders())
	for _, problem := range placeholders {
		plan.WarnOfRefusal(b.ctx, b.Machines, problem.Path+": "+problem.Message)
	}
}
