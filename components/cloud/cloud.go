// Package cloud is the interface between the Cluster component and the cloud that it runs on.
//
// To add a cloud, implement [Cloud] in a package of your own, set cluster.provider to "cloud", describe the nodes in
// cluster.pools, and pass your implementation as cluster.Args.Cloud. Slipway then installs Kubernetes on your servers
// with kubeadm. Package upcloud is a complete implementation.
//
// The cluster calls the methods in this order:
//
//  1. Prepare registers what must exist before any server, such as the network and the API's load balancer.
//  2. Servers registers the servers. Each waits for the check that refuses an unsafe edit of the cluster.
//  3. CloudController runs once the nodes have joined, and before the network plugin is installed.
//  4. StorageDriver runs once the network plugin is ready.
package cloud

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
)

// Cloud gives a cluster its API endpoint, its servers and the controllers that run in it. A Cloud may also be a
// [BucketCreator].
type Cloud interface {
	// Prepare registers what comes before the servers, and describes the servers that Servers will register.
	Prepare(ctx *pulumi.Context, cluster Cluster) (*Spec, error)
	// Servers registers one server for each of cluster.Settings.Nodes(), running Debian or Ubuntu.
	Servers(ctx *pulumi.Context, cluster Cluster, args ServerArgs) (*Servers, error)
	// CloudController installs the cloud controller manager, and returns the resources that the network plugin must
	// wait for. Its pods must run on the host's network. A cloud that has none returns nil.
	CloudController(ctx *pulumi.Context, target Target) ([]pulumi.Resource, error)
	// StorageDriver installs the CSI driver and its storage classes. A cloud that has none returns nil.
	StorageDriver(ctx *pulumi.Context, target Target) error
}

// Cluster describes the cluster that a Cloud works for.
type Cluster struct {
	// Name is the Pulumi name of the Cluster component. Start the name of each resource with it.
	Name string
	// Parent is the component to pass to pulumi.Parent.
	Parent pulumi.Resource
	// Settings have their defaults applied and were checked. Settings.Name is the cluster's name outside Pulumi.
	Settings config.Cluster
}

// Spec is what a cloud knows before it has any server. None of its Inputs may come from a node's server, because
// those servers wait for a check that uses them.
type Spec struct {
	// APIHost is the IP address or host name at which nodes reach the API. It must pass TCP from port 6443 to the same
	// port of each control plane. Required.
	APIHost pulumi.StringInput
	// PublicAPIHost is where operators reach the API. The default is APIHost.
	PublicAPIHost pulumi.StringInput
	// SSHKey is the private key that opens every server. If it is nil, the cluster generates one.
	SSHKey pulumi.StringInput
	// Unprotected allows deleting the cluster and its keys. Without it, destroy is refused.
	Unprotected bool
	// Nodes describes the servers by node name. A node without an entry has the defaults.
	Nodes map[string]ServerSpec
	// Bastion describes the bastion, if there will be one.
	Bastion ServerSpec
	// Restarts tells whether the cloud stops a server to update its inputs from before to after, and returns that
	// server's Hostname. The cluster then drains the node first, and lets servers restart only in turn. If Restarts is
	// nil, every update goes ahead at once.
	Restarts func(before, after resource.PropertyMap) (hostname string, restarts bool)
}

// ServerSpec describes a server before it exists.
type ServerSpec struct {
	// Hostname is the node's name in Kubernetes. The default is its name in cluster.pools.
	Hostname string
	// Generation is a number that the operator raises to replace the server. Only then are servers replaced in turn,
	// so no other edit may replace one: give the server pulumi.ReplacementTrigger with this number, and
	// pulumi.IgnoreChanges for the inputs that would replace it. The default is 1.
	Generation int
	// Size is any text that changes when an edit restarts the server, such as the name of its plan.
	Size string
}

// ServerArgs is what the cluster asks of its servers.
type ServerArgs struct {
	// Checked must be among the options of each node's server, and of no other resource. It makes the server wait for
	// the check of the edit, and restart in turn.
	Checked pulumi.ResourceOption
	// SSHPublicKey must be an authorized key of Servers.User on every server. It is nil if Spec.SSHKey was set.
	SSHPublicKey pulumi.StringInput
}

// Servers is the servers of one cluster.
type Servers struct {
	// Nodes has a server for each node, by its name in cluster.pools. Required.
	Nodes map[string]Server
	// Bastion is the server that SSH to the nodes passes through, or nil.
	Bastion *Server
	// User logs in on port 22. It must be root, which is the default, or may sudo without a password.
	User string
	// AuthorizedKeys are operators' public keys. The user's authorized_keys holds only these and the cluster's own.
	AuthorizedKeys []string
	// Networks hold the nodes' private addresses and any IPv6 ones. A kubelet gets a certificate only for addresses in
	// them and for the nodes' public addresses. The default is each node's private address.
	Networks []netip.Prefix
	// APIReady lists the resources without which APIHost does not answer, such as the load balancer's members.
	APIReady []pulumi.Resource
	// Ingress is set if a load balancer of the cloud leads to the ingress.
	Ingress *Ingress
}

// Server is one virtual machine.
type Server struct {
	// ID is the cloud's ID of the server. A new ID replaces the node. Required.
	ID pulumi.StringInput
	// PrivateAddress is the IPv4 address at which other nodes reach it. Required.
	PrivateAddress pulumi.StringInput
	// PublicAddress is its public IPv4 address, or nil. SSH uses it if it is set.
	PublicAddress pulumi.StringInput
	// ProviderIDPrefix and ID together are the node's provider ID, by which the cloud controller finds the server. An
	// example is "digitalocean://". Leave it empty if there is no cloud controller, or the node would wait for one.
	ProviderIDPrefix string
	// SSHReady lists the resources that must exist before anyone logs in, such as firewall rules.
	SSHReady []pulumi.Resource
}

// Ingress is a load balancer that passes TCP from ports 80 and 443 to [config.HTTPNodePort] and
// [config.HTTPSNodePort] of the nodes.
type Ingress struct {
	// Address is the IP address or host name that clients connect to. Required.
	Address pulumi.StringInput
	// IsHostname tells which of the two Address is.
	IsHostname bool
	// ProxyProtocolFrom is set if it sends the PROXY protocol, version 2. It lists the networks that it connects from.
	ProxyProtocolFrom []netip.Prefix
}

// Target is a running cluster to install controllers in. Children of Parent get its Kubernetes provider.
type Target struct {
	Cluster
	// After lists what each resource must depend on.
	After []pulumi.Resource
	// Kubeconfig gives an administrator's access. It is secret.
	Kubeconfig pulumi.StringOutput
	// UID identifies the cluster. It survives a restore, and differs after a rebuild.
	UID pulumi.StringOutput
	// Charts says where charts and images come from.
	Charts config.Charts
}
