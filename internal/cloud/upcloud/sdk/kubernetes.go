package sdk

import (
	"net/netip"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// BalancerAnnotation on a Service sets up the load balancer that a managed cluster makes for it.
const BalancerAnnotation = "service.beta.kubernetes.io/upcloud-load-balancer-config"

// Every managed cluster has these networks.
var (
	ManagedPodCIDR     = netip.MustParsePrefix("192.168.0.0/16")
	ManagedServiceCIDR = netip.MustParsePrefix("10.128.0.0/12")
)

// KubernetesClusterArgs are the inputs of NewKubernetesCluster.
type KubernetesClusterArgs struct {
	Name                  pulumi.StringInput
	Zone                  pulumi.StringInput
	Network               pulumi.StringInput
	Plan                  pulumi.StringInput
	Version               pulumi.StringInput
	UpgradeStrategyType   pulumi.StringInput
	PrivateNodeGroups     pulumi.BoolInput
	ControlPlaneIpFilters pulumi.StringArrayInput
	Labels                pulumi.StringMapInput
}

// NewKubernetesCluster registers a KubernetesCluster of UpCloud's plugin.
func NewKubernetesCluster(
	ctx *pulumi.Context, name string, args *KubernetesClusterArgs, opts ...pulumi.ResourceOption,
) (*Resource, error) {
	return register[Resource](ctx, "KubernetesCluster", name, args, opts)
}

// KubernetesNodeGroupArgs are the inputs of NewKubernetesNodeGroup.
type KubernetesNodeGroupArgs struct {
	Name              pulumi.StringInput
	Cluster           pulumi.StringInput
	Plan              pulumi.StringInput
	NodeCount         pulumi.IntInput
	AntiAffinity      pulumi.BoolInput
	StorageEncryption pulumi.StringInput
	SshKeys           pulumi.StringArrayInput
	Labels            pulumi.StringMapInput
	Taints            KubernetesNodeGroupTaintArray
	CustomPlan        *KubernetesNodeGroupCustomPlanArgs
	CloudNativePlan   *KubernetesNodeGroupCloudNativePlanArgs
}

// NewKubernetesNodeGroup registers a KubernetesNodeGroup of UpCloud's plugin.
func NewKubernetesNodeGroup(
	ctx *pulumi.Context, name string, args *KubernetesNodeGroupArgs, opts ...pulumi.ResourceOption,
) (*KubernetesNodeGroup, error) {
	return register[KubernetesNodeGroup](ctx, "KubernetesNodeGroup", name, args, opts)
}

// KubernetesNodeGroup has the outputs that Slipway reads.
type KubernetesNodeGroup struct {
	pulumi.CustomResourceState

	SshKeys pulumi.StringArrayOutput `pulumi:"sshKeys"`
}

// KubernetesNodeGroupTaintArgs is one entry of a KubernetesNodeGroupTaintArray.
type KubernetesNodeGroupTaintArgs struct {
	Key    pulumi.StringInput
	Value  pulumi.StringInput
	Effect pulumi.StringInput
}

// KubernetesNodeGroupTaintArray is a list input.
type KubernetesNodeGroupTaintArray []*KubernetesNodeGroupTaintArgs

// KubernetesNodeGroupCustomPlanArgs is an object within the inputs of a resource.
type KubernetesNodeGroupCustomPlanArgs struct {
	Cores       pulumi.IntInput
	Memory      pulumi.IntInput
	StorageSize pulumi.IntInput
	StorageTier pulumi.StringInput
}

// KubernetesNodeGroupCloudNativePlanArgs is an object within the inputs of a resource.
type KubernetesNodeGroupCloudNativePlanArgs struct {
	StorageSize pulumi.IntInput
	StorageTier pulumi.StringInput
}

// LookupKubernetesClusterArgs names a managed cluster.
type LookupKubernetesClusterArgs struct {
	Id string `pulumi:"id"`
}

// LookupKubernetesClusterResult is how to reach it.
type LookupKubernetesClusterResult struct {
	Host       string `pulumi:"host"`
	Kubeconfig string `pulumi:"kubeconfig"`
}

// LookupKubernetesCluster calls getKubernetesCluster.
func LookupKubernetesCluster(
	ctx *pulumi.Context, args *LookupKubernetesClusterArgs, opts ...pulumi.InvokeOption,
) (*LookupKubernetesClusterResult, error) {
	var result LookupKubernetesClusterResult
	opts = append([]pulumi.InvokeOption{pulumi.Version(Version), pulumi.PluginDownloadURL(DownloadURL)}, opts...)
	if err := ctx.Invoke("upcloud:index/getKubernetesCluster:getKubernetesCluster", args, &result, opts...); err != nil {
		return nil, err
	}
	return &result, nil
}
