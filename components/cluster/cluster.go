// Package cluster is the Cluster component: a Kubernetes cluster, its networking, and the provider that deploys to it.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// maxName is what kind can take.
const maxName = 40

// Args configures a Cluster.
type Args struct {
	// Settings must name a provider. All else has a default.
	Settings config.Cluster
	// Charts says where charts and images come from, here and for the add-ons that get this cluster's Info.
	Charts config.Charts
	// GitOps matters to a Cilium that comes from a HelmRelease file: it has the file's variables, and if it is on,
	// Flux takes the release over.
	GitOps config.GitOps
	// Backup is for the upcloud and hosts providers.
	Backup config.Backup
	// Machines and Firewall are what the upcloud and uks providers stand on.
	Machines *machines.Machines
	Firewall *firewall.Firewall
}

// Cluster is a Kubernetes cluster that add-ons can be deployed to.
type Cluster struct {
	pulumi.ResourceState

	// Kubeconfig gives an administrator's access. It is secret.
	Kubeconfig pulumi.StringOutput
	// Endpoint is the URL of the API server.
	Endpoint pulumi.StringOutput
	// Provider deploys to this cluster and no other.
	Provider *kubernetes.Provider
	// Info describes the cluster to add-ons.
	Info Info

	// owned is the resource whose deletion takes everything in the cluster along. It is nil if there is none.
	owned pulumi.Resource
	// ready is what must be there before any add-on starts, and must outlast them.
	ready []pulumi.Resource
	// guard keeps the provider from adopting somebody else's objects.
	guard pulumi.ResourceOption
}

// New registers a Cluster.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Cluster, error) {
	args = cmp.Or(args, &Args{})
	s, settingsErr := config.Resolve("cluster", args.Settings)
	charts, chartsErr := config.Resolve("charts", args.Charts)
	gitOps, gitOpsErr := config.Resolve("gitops", args.GitOps)
	if err := errors.Join(settingsErr, chartsErr, gitOpsErr); err != nil {
		return nil, err
	}
	if err := ctx.RequirePulumiVersion(">=" + toolchain.OldestPulumi); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	if s.Name == "" {
		s.Name = names.OfStack(ctx, name, "cluster", maxName)
	}
	if s.Provider == config.ProviderUKS {
		s.PodCIDR, s.ServiceCIDR = uksPods, uksServices
	}
	if s.Provider == config.ProviderUpCloud && args.Machines != nil {
		s.Pools = args.Machines.Settings.Shape()
	}
	c := &Cluster{Info: infoFor(s, charts)}
	if err := ctx.RegisterComponentResource("slipway:index:Cluster", name, c, opts...); err != nil {
		return nil, err
	}
	if err := c.warnOfUnsupported(ctx, s); err != nil {
		return nil, err
	}
	network := &networking{ctx: ctx, name: name, settings: s, gitOps: gitOps}
	nodes, err := c.build(network, args)
	if err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	backing := network.backing
	c.Kubeconfig, c.Endpoint = backing.Kubeconfig, backing.Endpoint
	c.Info.Kubeconfig = c.Kubeconfig

	provider := &kubernetes.ProviderArgs{
		Kubeconfig: c.Kubeconfig,
		// Without it, new credentials or a new address would replace everything in the cluster.
		ClusterIdentifier: backing.UID,
		// Editing data in place leaves no moment without it.
		EnableConfigMapMutable: pulumi.Bool(true),
		EnableSecretMutable:    pulumi.Bool(true),
		// A killed run leaves objects that the state lacks, and the plugin would refuse to create them again.
		UpsertExistingObjects: pulumi.Bool(true),
	}
	if c.guard, err = scope.Guard(ctx, name, c.Kubeconfig); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	if s.Provider == config.ProviderKind || simulated(s) {
		c.owned = backing
		// Lets a refresh report a stopped or deleted local cluster instead of failing on each add-on. No update
		// is skipped: `up` starts or rebuilds the cluster before it reaches them.
		provider.SkipUpdateUnreachable = pulumi.Bool(true)
	}
	if c.Provider, err = kubernetes.NewProvider(ctx, name, provider, pulumi.Parent(c)); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	network.info = c.Info
	if err := network.deploy(pulumi.Parent(c), c.within(), pulumi.DependsOn(nodes), protocol.Collect(&c.ready)); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	c.ready = append(c.ready, nodes...)
	return c, ctx.RegisterResourceOutputs(c, pulumi.Map{"kubeconfig": c.Kubeconfig, "endpoint": c.Endpoint})
}

// build registers the cluster itself, notes in n what the networking stands on, and returns the nodes to wait for.
func (c *Cluster) build(n *networking, args *Args) (nodes []pulumi.Resource, err error) {
	s := n.settings
	switch {
	case s.Rehearsal || !s.Provider.UsesKubeadm() && s.Provider != config.ProviderUKS:
		n.backing, err = newBacking(n.ctx, n.name, s, c.Info.Charts, pulumi.Parent(c))
		return nil, err
	case s.Provider == config.ProviderUKS:
		if n.backing, nodes, err = newManaged(n.ctx, n.name, s, args, c); err == nil {
			c.Info.BalancerAnnotations = managedBalancer(args.Machines.Settings.LoadBalancer)
		}
		return nodes, err
	case s.Provider == config.ProviderHosts:
		n.fleet, err = hostsFleet(n.ctx, n.name, s, args.Backup, pulumi.Parent(c))
	default:
		if n.fleet, err = upCloudFleet(args); err == nil {
			n.machines = args.Machines
			c.Info.APIHost = n.fleet.host
			if n.machines.Settings.LoadBalancer.ServesIngress() {
				c.Info.Entry = &Entry{Address: n.fleet.publicHost, IsHostname: true, HTTPSPort: 443}
			}
		}
	}
	if err != nil {
		return nil, err
	}
	b := installer{fleet: n.fleet, ctx: n.ctx, name: n.name, parent: pulumi.Parent(c), s: s, charts: c.Info.Charts}
	if b.backup, err = b.backupInput(args.Backup, n.machines); err != nil {
		return nil, err
	}
	n.backing, c.owned, nodes, err = b.install()
	return nodes, err
}

// Inside puts a resource or component in this cluster, once its networking is ready. Where the stack owns the
// cluster, destroy then skips the resource's own deletion, and so ends even if the cluster is dead.
func (c *Cluster) Inside() pulumi.ResourceOption {
	return pulumi.Composite(c.within(), pulumi.DependsOn(c.ready))
}

func (c *Cluster) within() pulumi.ResourceOption {
	transformations := pulumi.Transformations([]pulumi.ResourceTransformation{c.addOptions})
	return pulumi.Composite(pulumi.Providers(c.Provider), transformations)
}

// addOptions is one transformation, since the SDK keeps only the options that the last one returns.
func (c *Cluster) addOptions(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	var added []pulumi.ResourceOption
	if scope.CreatesObject(args) {
		added = append(added, c.guard)
	}
	// DeletedWith also replaces a resource with the cluster, and children inherit it. Generated keys must outlast a
	// rebuild, so it goes on each resource but them and our components, which hold them.
	outlasts := strings.HasPrefix(args.Type, "slipway:index:") || strings.HasPrefix(args.Type, "slipway:keys:")
	if c.owned != nil && !outlasts {
		added = append(added, pulumi.DeletedWith(c.owned))
	}
	if len(added) == 0 {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: slices.Concat(args.Opts, added)}
}
