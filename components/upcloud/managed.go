package upcloud

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// CreateManagedCluster registers a cluster of UpCloud's managed Kubernetes, with a node group for each pool. Machines
// refuses the edits that would replace it.
func (c *Cloud) CreateManagedCluster(ctx *pulumi.Context, cluster cloud.Cluster) (*cloud.ManagedCluster, error) {
	settings := c.Machines.Settings
	parent := pulumi.Parent(cluster.Parent)
	if settings.Access == config.AccessPublic {
		message := "With upcloud.access: public, a managed cluster's nodes get public addresses that Slipway cannot filter."
		_ = ctx.Log.Warn(message, &pulumi.LogArgs{Resource: cluster.Parent})
	}
	upgradeCheck, err := registerUpgradeCheck(ctx, cluster.Name)
	if err != nil {
		return nil, err
	}
	managed, err := sdk.NewKubernetesCluster(ctx, cluster.Name, &sdk.KubernetesClusterArgs{
		Name:                  pulumi.String(settings.Prefix + "-k8s"),
		Zone:                  pulumi.String(settings.Zone),
		Network:               c.Machines.NetworkID,
		Plan:                  pulumi.String(settings.KubernetesPlan),
		Labels:                c.Machines.Labels(),
		Version:               pulumi.String(cluster.Settings.Minor()),
		UpgradeStrategyType:   pulumi.String("rolling-update"),
		PrivateNodeGroups:     pulumi.Bool(settings.Access == config.AccessPrivate),
		ControlPlaneIpFilters: pulumi.ToStringArray(c.Firewall.APINetworks),
	}, parent, c.Machines.Routed(), pulumi.Protect(settings.Protects()), upgradeCheck)
	if err != nil {
		return nil, err
	}

	var groups []pulumi.Resource
	for poolName, pool := range settings.Pools {
		if pool.Shape().Size() == 0 {
			// The plugin leaves a count of 0 out of its request, so the nodes would stay. The group is deleted instead.
			continue
		}
		args := nodeGroupArgs(settings, poolName, pool)
		args.Cluster = managed.ID()
		keepKeys := pulumi.IgnoreChanges([]string{"sshKeys"})
		group, err := sdk.NewKubernetesNodeGroup(ctx, cluster.Name+"-"+poolName, args, parent, keepKeys)
		if err != nil {
			return nil, err
		}
		warnOfOldKeys(ctx, group, poolName, settings.SSHKeys)
		groups = append(groups, group)
	}

	endpoint, kubeconfig := lookUpAccess(ctx, managed.ID(), parent)
	return &cloud.ManagedCluster{
		Kubeconfig:          kubeconfig,
		Endpoint:            endpoint,
		UID:                 managed.ID().ToStringOutput(),
		NodeGroups:          groups,
		BalancerAnnotations: balancerAnnotations(settings.LoadBalancer),
	}, nil
}

// lookUpAccess asks UpCloud for the cluster's endpoint and kubeconfig, which are not outputs of its resource.
func lookUpAccess(
	ctx *pulumi.Context, id pulumi.IDOutput, parent pulumi.InvokeOption,
) (endpoint, kubeconfig pulumi.StringOutput) {
	both := id.ApplyT(func(id pulumi.ID) ([]string, error) {
		found, err := sdk.LookupKubernetesCluster(ctx, &sdk.LookupKubernetesClusterArgs{Id: string(id)}, parent)
		if err != nil {
			return nil, err
		}
		return []string{found.Host, found.Kubeconfig}, nil
	}).(pulumi.StringArrayOutput)
	return both.Index(pulumi.Int(0)), pulumi.ToSecret(both.Index(pulumi.Int(1))).(pulumi.StringOutput)
}

// registerUpgradeCheck returns the option that refuses a version which the cluster cannot move to. It compares with
// the version that the cluster runs, and not the last one asked for, so that an upgrade that failed can be undone.
func registerUpgradeCheck(ctx *pulumi.Context, name string) (pulumi.ResourceOption, error) {
	if ctx.RunningWithMocks() {
		return pulumi.Composite(), nil
	}
	check := func(args *pulumi.ResourceHookArgs) error {
		running, next := args.OldOutputs["version"], args.NewInputs["version"]
		if !running.IsString() || !next.IsString() {
			return nil
		}
		return sdk.CheckUpgrade(running.StringValue(), next.StringValue())
	}
	hook, err := ctx.RegisterResourceHook(name+"-check-upgrade", check, &pulumi.ResourceHookOptions{OnDryRun: true})
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{hook}}), nil
}

// warnOfOldKeys warns, in every run, of a group that was made with other SSH keys than the settings have.
func warnOfOldKeys(ctx *pulumi.Context, group *sdk.KubernetesNodeGroup, pool string, configured []string) {
	group.SshKeys.ApplyT(func(accepted []string) (bool, error) {
		if sets.New(accepted...).Equal(sets.New(configured...)) {
			return false, nil
		}
		message := fmt.Sprintf("The nodes of pool %s accept other keys than upcloud.sshKeys until you raise %s.",
			pool, protocol.PoolGenerationKey(pool))
		return true, ctx.Log.Warn(message, &pulumi.LogArgs{Resource: group})
	})
}

func nodeGroupArgs(settings config.UpCloud, name string, pool config.ServerPool) *sdk.KubernetesNodeGroupArgs {
	labels := pulumi.ToStringMap(pool.Labels)
	labels[config.PoolLabel] = pulumi.String(name)
	antiAffinity := pool.ServerGroup != "" && settings.ServerGroups[pool.ServerGroup] != "no"
	args := &sdk.KubernetesNodeGroupArgs{
		Name:         pulumi.String(nodeGroupName(name, pool, antiAffinity)),
		Plan:         pulumi.String(pool.Plan),
		NodeCount:    pulumi.Int(pool.Shape().Size()),
		Labels:       labels,
		AntiAffinity: pulumi.Bool(antiAffinity),
		SshKeys:      pulumi.ToStringArray(settings.SSHKeys),
	}
	// UpCloud does not return the value "none", so sending that would replace the group in every run.
	if pool.Encrypts() {
		args.StorageEncryption = pulumi.String("data-at-rest")
	}
	for _, taint := range pool.Shape().ParsedTaints() {
		args.Taints = append(args.Taints, &sdk.KubernetesNodeGroupTaintArgs{
			Key:    pulumi.String(taint.Key),
			Value:  pulumi.String(taint.Value),
			Effect: pulumi.String(taint.Effect),
		})
	}
	// Every other plan comes with its own disk.
	switch {
	case pool.Plan == "":
		args.Plan = pulumi.String("custom")
		args.CustomPlan = &sdk.KubernetesNodeGroupCustomPlanArgs{
			Cores:       pulumi.Int(pool.CPU),
			Memory:      pulumi.Int(pool.Memory),
			StorageSize: pulumi.Int(pool.DiskSize),
			StorageTier: pulumi.String(pool.DiskTier),
		}
	case pool.IsCloudNative():
		args.CloudNativePlan = &sdk.KubernetesNodeGroupCloudNativePlanArgs{
			StorageSize: pulumi.Int(pool.DiskSize),
			StorageTier: pulumi.String(pool.DiskTier),
		}
	}
	return args
}

// nodeGroupName ends in a hash of every setting that replaces the group. The new group then has another name, so its
// nodes are there before the old ones go. A change to what is hashed replaces every deployed group.
func nodeGroupName(name string, pool config.ServerPool, antiAffinity bool) string {
	disk := ""
	if pool.Plan == "" || pool.IsCloudNative() {
		disk = fmt.Sprint(pool.DiskSize, pool.DiskTier)
	}
	hashed := fmt.Sprintln(
		name, pool.Plan, pool.CPU, pool.Memory, disk, pool.Encrypts(), antiAffinity, pool.Labels, pool.Taints)
	// The first generation is left out, because deployed groups were named without it.
	if pool.Generation > 1 {
		hashed += fmt.Sprintln("generation", pool.Generation)
	}
	return names.Hashed(fmt.Sprintf("%.50s", name), hashed)
}
