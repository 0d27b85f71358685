package bindings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// Cluster gives access to a running cluster.
type Cluster struct {
	pulumi.CustomResourceState

	// Kubeconfig is secret.
	Kubeconfig pulumi.StringOutput `pulumi:"kubeconfig"`
	Endpoint   pulumi.StringOutput `pulumi:"endpoint"`
	UID        pulumi.StringOutput `pulumi:"uid"`
	// AddressPool has free addresses of a kind cluster's container network. Other clusters leave it empty.
	AddressPool pulumi.StringOutput `pulumi:"addressPool"`
}

// KindClusterArgs holds only plain values.
type KindClusterArgs = protocol.Kind

// NewKindCluster registers a cluster in containers on this machine.
func NewKindCluster(
	ctx *pulumi.Context, name string, args KindClusterArgs, opts ...pulumi.ResourceOption,
) (*Cluster, error) {
	return register[Cluster](ctx, protocol.KindCluster, name, args, withSecretOutput("kubeconfig", opts))
}

// SandboxClusterArgs holds only plain values.
type SandboxClusterArgs = protocol.Sandbox

// NewSandboxCluster registers a real API server with simulated nodes.
func NewSandboxCluster(
	ctx *pulumi.Context, name string, args SandboxClusterArgs, opts ...pulumi.ResourceOption,
) (*Cluster, error) {
	return register[Cluster](ctx, protocol.SandboxCluster, name, args, withSecretOutput("kubeconfig", opts))
}

// ExistingClusterArgs mirrors [protocol.Existing].
type ExistingClusterArgs struct {
	Path    string             `json:"path,omitempty"`
	Data    pulumi.StringInput `json:"data,omitempty" input:"secret"`
	Context string             `json:"context"`
}

// NewExistingCluster registers a cluster that someone else made.
func NewExistingCluster(
	ctx *pulumi.Context, name string, args ExistingClusterArgs, opts ...pulumi.ResourceOption,
) (*Cluster, error) {
	return register[Cluster](ctx, protocol.ExistingCluster, name, args, withSecretOutput("kubeconfig", opts))
}

// GuardArgs holds only plain values, so that every preview can check them.
type GuardArgs = protocol.Guard

// NewGuard registers the check that refuses unsafe edits of a cloud's settings.
func NewGuard(
	ctx *pulumi.Context, name string, args GuardArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.GuardType, name, args, opts...)
}
