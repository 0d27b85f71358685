package cluster

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/scope"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

// Args configures a Cluster. New does not change it.
type Args struct {
	// Settings must name a provider. All else has a default.
	Settings config.Cluster
	// Charts says where charts and images come from, here and for the add-ons that get this cluster's Info.
	Charts config.Charts
	// GitOps matters when Cilium comes from a HelmRelease file. It has the file's variables, and if it is on, Flux
	// takes the release over.
	GitOps config.GitOps
	// Backup is for the providers on which Slipway installs Kubernetes: upcloud, hosts and cloud.
	Backup config.Backup
	// Ingress is the settings of the ingress that will run in the cluster. As in a stack file, the Gateway API then
	// follows the ingress controller, and other add-ons are checked against the ingress. Optional.
	Ingress *config.Ingress

	// Cloud supplies the servers, or the whole cluster, for the upcloud, uks and cloud providers.
	Cloud cloud.Cloud
	// Gate is the one that Machines got, for the upcloud provider. With any other Cloud the cluster makes its own.
	Gate *Gate
	// Machines and Firewall are another way to set Cloud to an upcloud.Cloud, and Gate to that of the Machines.
	Machines *machines.Machines
	Firewall *firewall.Firewall

	// Hosts has the values of Settings.Hosts that come from other resources.
	Hosts HostInputs
	// BackupStore has the values of Backup.S3 that come from other resources.
	BackupStore S3Inputs
	// Kubeconfig takes the place of Settings.Existing.KubeconfigData. It is always kept secret.
	Kubeconfig pulumi.StringInput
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

	// deletedWith is the resource whose deletion also removes everything in the cluster. It is nil if there is none.
	deletedWith pulumi.Resource
	// ready is what must exist before any add-on starts, and must outlast the add-ons.
	ready []pulumi.Resource
	// adoptionGuard keeps the provider from adopting somebody else's objects.
	adoptionGuard pulumi.ResourceOption
}

// New registers a Cluster.
func New(ctx *pulumi.Context, name string, args *Args, opts ...pulumi.ResourceOption) (*Cluster, error) {
	settings, err := resolve(ctx, name, *cmp.Or(args, &Args{}))
	if err != nil {
		return nil, err
	}
	if err := checkCloud(settings); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	if err := ctx.RequirePulumiVersion(">=" + toolchain.OldestPulumi); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	if err := refuseOldBinary(ctx); err != nil {
		return nil, err
	}
	component := &Cluster{Info: newInfo(settings)}
	if err := ctx.RegisterComponentResource("slipway:index:Cluster", name, component, opts...); err != nil {
		return nil, err
	}
	if err := component.warnOfUnsupported(ctx, settings.cluster); err != nil {
		return nil, err
	}
	b := &builder{ctx: ctx, name: name, settings: settings, component: component}
	b.advise()
	if err := b.build(); err != nil {
		return nil, fmt.Errorf("cluster %q: %w", name, err)
	}
	outputs := pulumi.Map{"kubeconfig": component.Kubeconfig, "endpoint": component.Endpoint}
	if err := ctx.RegisterResourceOutputs(component, outputs); err != nil {
		return nil, err
	}
	return component, nil
}

// builder registers the children of a Cluster, and fills in the component's fields.
type builder struct {
	ctx       *pulumi.Context
	name      string
	settings  *settings
	component *Cluster
}

// bareCluster is a running Kubernetes that has no networking yet.
type bareCluster struct {
	kubeconfig, endpoint, uid pulumi.StringOutput
	// addressPool has free addresses of kind's container network. Other providers leave it unset.
	addressPool pulumi.StringOutput
	// resource is set if the stack owns the cluster. Its deletion also removes everything in the cluster.
	resource pulumi.Resource
	// nodes is what must exist before pods can run.
	nodes []pulumi.Resource
	// servers is set where kubeadm built the cluster.
	servers *servers
}

func (b *builder) build() error {
	bare, err := b.registerBareCluster()
	if err != nil {
		return err
	}
	component := b.component
	component.Kubeconfig = bare.kubeconfig
	component.Endpoint = bare.endpoint
	component.Info.Kubeconfig = bare.kubeconfig
	component.deletedWith = bare.resource

	guard, err := scope.Guard(b.ctx, b.name, bare.kubeconfig)
	if err != nil {
		return err
	}
	handOver, err := scope.HandOver(b.ctx, b.name, bare.kubeconfig)
	if err != nil {
		return err
	}
	component.adoptionGuard = pulumi.Composite(guard, handOver)
	component.Provider, err = b.registerProvider(bare)
	if err != nil {
		return err
	}
	network := &networking{
		ctx:      b.ctx,
		name:     b.name,
		settings: b.settings.cluster,
		gitOps:   b.settings.gitOps,
		info:     component.Info,
		api:      newAPIAddress(b.settings),
		bare:     bare,
	}
	err = network.register(
		b.parent(),
		component.targeted(),
		pulumi.DependsOn(bare.nodes),
		bindings.Collect(&component.ready),
	)
	if err != nil {
		return err
	}
	component.ready = append(component.ready, bare.nodes...)
	return nil
}

func (b *builder) parent() pulumi.ResourceOption { return pulumi.Parent(b.component) }

// registerBareCluster chooses how the provider's cluster is built.
func (b *builder) registerBareCluster() (*bareCluster, error) {
	cluster := b.settings.cluster
	switch {
	case simulated(cluster):
		return b.registerSandbox()
	case cluster.Provider == config.ProviderKind:
		return b.registerKind()
	case cluster.Provider == config.ProviderExisting:
		return b.registerExisting()
	case cluster.Provider == config.ProviderHosts:
		return b.registerOnHosts()
	case isManaged(cluster.Provider):
		return b.registerManaged()
	default:
		return b.registerOnCloud()
	}
}

func (b *builder) registerProvider(bare *bareCluster) (*kubernetes.Provider, error) {
	args := &kubernetes.ProviderArgs{
		Kubeconfig: bare.kubeconfig,
		// Without it, new credentials or a new address would replace everything in the cluster.
		ClusterIdentifier: bare.uid,
		// Editing data in place leaves no moment without it.
		EnableConfigMapMutable: pulumi.Bool(true),
		EnableSecretMutable:    pulumi.Bool(true),
		// A killed run leaves objects that the state lacks, and the plugin would refuse to create them again.
		UpsertExistingObjects: pulumi.Bool(true),
	}
	if cluster := b.settings.cluster; cluster.Provider == config.ProviderKind || simulated(cluster) {
		// A refresh then reports a stopped or deleted local cluster instead of failing on each add-on. No update is
		// skipped, because `up` starts or rebuilds the cluster before it reaches the add-ons.
		args.SkipUpdateUnreachable = pulumi.Bool(true)
	}
	return kubernetes.NewProvider(b.ctx, b.name, args, b.parent())
}
