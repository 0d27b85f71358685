package bindings

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// CRDBundleArgs mirrors [protocol.CRDBundle].
type CRDBundleArgs struct {
	Kubeconfig pulumi.StringInput `json:"kubeconfig" input:"secret"`
	Source     pulumi.StringInput `json:"source"`
	SHA256     string             `json:"sha256"`
}

// NewCRDBundle registers a file of CRDs that is applied and never deleted.
func NewCRDBundle(
	ctx *pulumi.Context, name string, args CRDBundleArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.CRDBundleType, name, args, opts...)
}

// DNSHostsArgs mirrors [protocol.DNSHosts].
type DNSHostsArgs struct {
	Kubeconfig pulumi.StringInput `json:"kubeconfig" input:"secret"`
	Hosts      pulumi.StringMap   `json:"hosts"`
}

// NewDNSHosts registers host entries in the cluster's CoreDNS.
func NewDNSHosts(
	ctx *pulumi.Context, name string, args DNSHostsArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.DNSHostsType, name, args, opts...)
}

// CoreDNSArgs mirrors [protocol.CoreDNS].
type CoreDNSArgs struct {
	Kubeconfig pulumi.StringInput `json:"kubeconfig" input:"secret"`
	Redundant  bool               `json:"redundant"`
	Wait       bool               `json:"wait"`
}

// NewCoreDNS registers the settings that spread kubeadm's DNS pods over nodes.
func NewCoreDNS(
	ctx *pulumi.Context, name string, args CoreDNSArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.CoreDNSType, name, args, opts...)
}

// RolloutArgs mirrors [protocol.Rollout].
type RolloutArgs struct {
	Kubeconfig     pulumi.StringInput `json:"kubeconfig" input:"secret"`
	Namespace      string             `json:"namespace"`
	Release        string             `json:"release"`
	TimeoutSeconds int                `json:"timeoutSeconds"`
}

// NewRollout registers a wait for all pods of a Helm release.
func NewRollout(
	ctx *pulumi.Context, name string, args RolloutArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.RolloutType, name, args, opts...)
}

// WorkloadsArgs mirrors [protocol.Workloads].
type WorkloadsArgs struct {
	Kubeconfig     pulumi.StringInput  `json:"kubeconfig" input:"secret"`
	Addon          string              `json:"addon"`
	Workloads      []protocol.Workload `json:"workloads"`
	Checksum       pulumi.StringInput  `json:"checksum"`
	TimeoutSeconds int                 `json:"timeoutSeconds"`
}

// NewWorkloads registers a wait for the pods of an add-on.
func NewWorkloads(
	ctx *pulumi.Context, name string, args WorkloadsArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.WorkloadsType, name, args, opts...)
}

// FluxInstallArgs mirrors [protocol.FluxInstall].
type FluxInstallArgs struct {
	Kubeconfig     pulumi.StringInput `json:"kubeconfig" input:"secret"`
	Path           string             `json:"path"`
	TimeoutSeconds int                `json:"timeoutSeconds"`
}

// NewFluxInstall registers Flux as a kustomize folder describes it.
func NewFluxInstall(
	ctx *pulumi.Context, name string, args FluxInstallArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.FluxInstallType, name, args, opts...)
}

// FluxSyncArgs mirrors [protocol.FluxSync].
type FluxSyncArgs struct {
	Kubeconfig     pulumi.StringInput `json:"kubeconfig" input:"secret"`
	Namespace      string             `json:"namespace"`
	Repository     string             `json:"repository"`
	Kustomization  string             `json:"kustomization"`
	Following      pulumi.StringInput `json:"following"`
	PublicKey      pulumi.StringInput `json:"publicKey" input:"optional"`
	TimeoutSeconds int                `json:"timeoutSeconds"`
}

// NewFluxSync registers a wait for Flux to apply its repository.
func NewFluxSync(
	ctx *pulumi.Context, name string, args FluxSyncArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, protocol.FluxSyncType, name, args, opts...)
}

// AnswerArgs mirrors [protocol.Answer].
type AnswerArgs struct {
	URL            pulumi.StringInput `json:"url"`
	IngressURL     pulumi.StringInput `json:"ingressURL" input:"optional"`
	CACertificate  pulumi.StringInput `json:"caCertificate" input:"optional"`
	TimeoutSeconds int                `json:"timeoutSeconds"`
}

// Answer is a URL that has answered.
type Answer struct {
	pulumi.CustomResourceState

	// Answered is the URL with the ingress's port. It resolves once the wait is over.
	Answered pulumi.StringOutput `pulumi:"answered"`
}

// NewAnswer registers a wait for a URL to answer through the ingress.
func NewAnswer(
	ctx *pulumi.Context, name string, args AnswerArgs, opts ...pulumi.ResourceOption,
) (*Answer, error) {
	return register[Answer](ctx, protocol.AnswerType, name, args, opts...)
}
