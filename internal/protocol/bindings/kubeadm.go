package bindings

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ConnectionArgs mirrors [protocol.Connection].
type ConnectionArgs struct {
	Identity       pulumi.StringInput `json:"identity" input:"secret"`
	SSHKey         pulumi.StringInput `json:"sshKey" input:"secret"`
	API            pulumi.StringInput `json:"api"`
	TimeoutSeconds int                `json:"timeoutSeconds"`
	DrainSeconds   int                `json:"drainSeconds"`
	MaxUnavailable int                `json:"maxUnavailable"`
}

// MemberArgs mirrors [protocol.Member].
type MemberArgs struct {
	Name    string             `json:"name"`
	Role    config.Role        `json:"role"`
	Server  pulumi.StringInput `json:"server"`
	Address pulumi.StringInput `json:"address,omitempty"`
}

// ClusterSpecArgs mirrors [protocol.ClusterSpec].
type ClusterSpecArgs struct {
	Version string           `json:"version"`
	Fixed   pulumi.StringMap `json:"fixed"`
	Members []MemberArgs     `json:"members"`
	Backups bool             `json:"backups,omitempty"`
}

// ClusterCheckArgs mirrors [protocol.ClusterCheck].
type ClusterCheckArgs struct {
	ConnectionArgs
	ClusterSpec ClusterSpecArgs   `json:"wanted"`
	Restarts    map[string]string `json:"restarts,omitempty"`
}

// NewClusterCheck registers the check that refuses unsafe edits of a cluster.
func NewClusterCheck(
	ctx *pulumi.Context, name string, args ClusterCheckArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.ClusterCheckType, name, args, opts...)
}

// RouteInput is a [RouteArgs], or the [RouteOutput] of a [Host].
type RouteInput interface {
	isRoute()
}

// RouteArgs mirrors [protocol.Route].
type RouteArgs struct {
	Address pulumi.StringInput `json:"address"`
	Port    int                `json:"port"`
	User    string             `json:"user"`
	HostKey pulumi.StringInput `json:"hostKey,omitempty"`
	Via     RouteInput         `json:"via,omitempty"`
}

func (RouteArgs) isRoute() {}

// RouteOutput is a [protocol.Route] that the plugin has completed with the host key.
type RouteOutput struct {
	*pulumi.OutputState
}

func (RouteOutput) isRoute() {}

// ElementType implements [pulumi.Output]. The program only hands a route on, so it stays as the plugin encoded it.
func (RouteOutput) ElementType() reflect.Type { return reflect.TypeFor[map[string]any]() }

// HostArgs mirrors [protocol.Host].
type HostArgs struct {
	ConnectionArgs
	MemberArgs
	Login          RouteArgs          `json:"login"`
	Machine        pulumi.StringInput `json:"machine" input:"optional"`
	AuthorizedKeys []string           `json:"authorizedKeys,omitempty"`
	Prepare        bool               `json:"prepare,omitempty"`
	Software       *protocol.Software `json:"software,omitempty"`
	OSUpdates      string             `json:"osUpdates,omitempty"`
	Upkeep         string             `json:"upkeep,omitempty"`
}

// Host is a server that is ready for a node, or a bastion.
type Host struct {
	pulumi.CustomResourceState

	Route RouteOutput `pulumi:"route"`
	// Server repeats the input. A Node that takes it from here leaves the cluster before its Host is replaced.
	Server pulumi.StringOutput `pulumi:"server"`
}

// NewHost registers a server to be prepared over SSH.
func NewHost(
	ctx *pulumi.Context, name string, args HostArgs, opts ...pulumi.ResourceOption,
) (*Host, error) {
	return register[Host](ctx, protocol.HostType, name, args, opts...)
}

// PlacementArgs mirrors [protocol.Placement].
type PlacementArgs struct {
	config.Node
	Server         pulumi.StringInput `json:"server"`
	Route          RouteInput         `json:"route"`
	PrivateAddress pulumi.StringInput `json:"privateAddress"`
	Machine        pulumi.StringInput `json:"machine" input:"optional"`
	// ProviderID may be nil beside a Machine only at UpCloud. Other clouds give theirs, or the empty string for none.
	ProviderID pulumi.StringInput `json:"providerID" input:"optional"`
}

// SetupArgs mirrors [protocol.Setup].
type SetupArgs struct {
	Endpoint              pulumi.StringInput     `json:"endpoint"`
	Software              protocol.Software      `json:"software"`
	KubeletArgs           map[string]string      `json:"kubeletArgs,omitempty"`
	IgnorePreflightErrors []string               `json:"ignorePreflightErrors,omitempty"`
	OSUpdates             string                 `json:"osUpdates,omitempty"`
	Prepare               bool                   `json:"prepare,omitempty"`
	PublicName            pulumi.StringInput     `json:"publicName" input:"optional"`
	ControlPlane          *protocol.ControlPlane `json:"controlPlane,omitempty"`
	Backup                *BackupArgs            `json:"backup,omitempty"`
}

// BackupArgs mirrors [protocol.Backup].
type BackupArgs struct {
	Endpoint     pulumi.StringInput `json:"endpoint"`
	Region       string             `json:"region"`
	Bucket       string             `json:"bucket"`
	Prefix       string             `json:"prefix"`
	AccessKey    pulumi.StringInput `json:"accessKey"`
	SecretKey    pulumi.StringInput `json:"secretKey" input:"secret"`
	Recipients   []string           `json:"recipients"`
	EverySeconds int                `json:"everySeconds"`
	Keep         int                `json:"keep"`
}

// BootstrapArgs mirrors [protocol.Bootstrap].
type BootstrapArgs struct {
	ClusterCheckArgs
	SetupArgs
	ControlPlanes []PlacementArgs `json:"controlPlanes"`
}

// Bootstrap is a cluster that kubeadm has started.
type Bootstrap struct {
	pulumi.CustomResourceState

	// UID is that of the kube-system namespace.
	UID pulumi.StringOutput `pulumi:"uid"`
}

// NewBootstrap registers the one resource that may start a cluster.
func NewBootstrap(
	ctx *pulumi.Context, name string, args BootstrapArgs, opts ...pulumi.ResourceOption,
) (*Bootstrap, error) {
	return register[Bootstrap](ctx, protocol.BootstrapType, name, args, opts...)
}

// NodeArgs mirrors [protocol.Node].
type NodeArgs struct {
	ConnectionArgs
	PlacementArgs
	SetupArgs
}

// NewNode registers a node, which joins the cluster, follows edits and leaves.
func NewNode(
	ctx *pulumi.Context, name string, args NodeArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.NodeType, name, args, opts...)
}

// AdminKubeconfigArgs mirrors [protocol.AdminKubeconfig].
type AdminKubeconfigArgs struct {
	Identity pulumi.StringInput `json:"identity" input:"secret"`
	API      pulumi.StringInput `json:"api"`
	Name     string             `json:"name"`
	Cluster  pulumi.StringInput `json:"cluster"`
	Days     int                `json:"days"`
}

// NewAdminKubeconfig registers the administrator's access to a cluster that kubeadm built.
func NewAdminKubeconfig(
	ctx *pulumi.Context, name string, args AdminKubeconfigArgs, opts ...pulumi.ResourceOption,
) (*Cluster, error) {
	return register[Cluster](ctx, protocol.AccessType, name, args, withSecretOutput("kubeconfig", opts))
}
