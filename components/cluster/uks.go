package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/names"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// The networks of every managed cluster.
var uksPods, uksServices = netip.MustParsePrefix("192.168.0.0/16"), netip.MustParsePrefix("10.128.0.0/12")

// newManaged registers a cluster of UpCloud's managed Kubernetes, and returns its node groups for add-ons to wait
// for. Machines refuses the edits that would replace it.
func newManaged(ctx *pulumi.Context, name string, s config.Cluster, args *Args, parent pulumi.Resource) (*backing, []pulumi.Resource, error) {
	m := args.Machines
	if m == nil || args.Firewall == nil {
		return nil, nil, errors.New("provider uks needs Args.Machines and Args.Firewall")
	}
	u := m.Settings
	if u.Access == config.AccessPublic {
		_ = ctx.Log.Warn("With upcloud.access: public, a managed cluster's nodes get public addresses that Slipway cannot filter.", &pulumi.LogArgs{Resource: parent})
	}
	checked, err := checkedUpgrade(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	managed, err := sdk.NewKubernetesCluster(ctx, name, &sdk.KubernetesClusterArgs{
		Name: pulumi.String(u.Prefix + "-k8s"), Zone: pulumi.String(u.Zone), Network: m.NetworkID, Plan: pulumi.String(u.KubernetesPlan), Labels: m.Labels(),
		Version: pulumi.String(s.Minor()), UpgradeStrategyType: pulumi.String("rolling-update"),
		PrivateNodeGroups:     pulumi.Bool(u.Access == config.AccessPrivate),
		ControlPlaneIpFilters: pulumi.ToStringArray(args.Firewall.APINetworks),
	}, pulumi.Parent(parent), m.Routed(), pulumi.Protect(u.Protects()), pulumi.ResourceHooks(checked))
	if err != nil {
		return nil, nil, err
	}
	var groups []pulumi.Resource
	for poolName, pool := range u.Pools {
		if pool.Shape().Size() == 0 {
			continue // the plugin leaves a count of 0 out of its request, so the nodes would stay
		}
		groupArgs := nodeGroup(u, poolName, pool)
		groupArgs.Cluster = managed.ID()
		group, err := sdk.NewKubernetesNodeGroup(ctx, name+"-"+poolName, groupArgs, pulumi.Parent(parent), pulumi.IgnoreChanges([]string{"sshKeys"}))
		if err != nil {
			return nil, nil, err
		}
		warnOfOldKeys(ctx, group, poolName, u.SSHKeys)
		groups = append(groups, group)
	}
	access := managed.ID().ApplyT(func(id pulumi.ID) ([]string, error) {
		found, err := sdk.LookupKubernetesCluster(ctx, &sdk.LookupKubernetesClusterArgs{Id: string(id)}, pulumi.Parent(parent))
		return []string{found.Host, found.Kubeconfig}, err
	}).(pulumi.StringArrayOutput)
	return &backing{
		Endpoint:   access.Index(pulumi.Int(0)),
		Kubeconfig: pulumi.ToSecret(access.Index(pulumi.Int(1))).(pulumi.StringOutput),
		UID:        managed.ID().ToStringOutput(),
	}, groups, nil
}

// checkedUpgrade judges a new version by the one that the cluster runs, so an upgrade that failed can be undone.
func checkedUpgrade(ctx *pulumi.Context, name string) (*pulumi.ResourceHookBinding, error) {
	if ctx.RunningWithMocks() {
		return nil, nil
	}
	hook, err := ctx.RegisterResourceHook(name+"-check-upgrade", func(args *pulumi.ResourceHookArgs) error {
		running, wanted := args.OldOutputs["version"], args.NewInputs["version"]
		if !running.IsString() || !wanted.IsString() {
			return nil
		}
		return sdk.CheckUpgrade(running.StringValue(), wanted.StringValue())
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	return &pulumi.ResourceHookBinding{BeforeUpdate: []*pulumi.ResourceHook{hook}}, err
}

// warnOfOldKeys tells, in every run, of a group that was made with other keys than the settings have now.
func warnOfOldKeys(ctx *pulumi.Context, group *sdk.KubernetesNodeGroup, pool string, wanted []string) {
	group.SshKeys.ApplyT(func(accepted []string) (bool, error) {
		if sets.New(accepted...).Equal(sets.New(wanted...)) {
			return false, nil
		}
		message := fmt.Sprintf("The nodes of pool %s accept other keys than upcloud.sshKeys until you raise %s.", pool, protocol.PoolGenerationKey(pool))
		return true, ctx.Log.Warn(message, &pulumi.LogArgs{Resource: group})
	})
}

// nodeGroup is named after all that would replace it, so the new nodes are there before the old ones go.
func nodeGroup(u config.UpCloud, name string, pool config.ServerPool) *sdk.KubernetesNodeGroupArgs {
	labels := pulumi.ToStringMap(pool.Labels)
	labels[config.PoolLabel] = pulumi.String(name)
	spread := pool.ServerGroup != "" && u.ServerGroups[pool.ServerGroup] != "no"
	args := &sdk.KubernetesNodeGroupArgs{
		Plan: pulumi.String(pool.Plan), NodeCount: pulumi.Int(pool.Shape().Size()), Labels: labels, AntiAffinity: pulumi.Bool(spread),
		SshKeys: pulumi.ToStringArray(u.SSHKeys),
	}
	if pool.Encrypts() { // UpCloud does not echo "none", so sending that would replace the group in every run
		args.StorageEncryption = pulumi.String("data-at-rest")
	}
	for _, t := range pool.Shape().ParsedTaints() {
		args.Taints = append(args.Taints, &sdk.KubernetesNodeGroupTaintArgs{Key: pulumi.String(t.Key), Value: pulumi.String(t.Value), Effect: pulumi.String(t.Effect)})
	}
	// Other plans come with their disk.
	disk := fmt.Sprint(pool.DiskSize, pool.DiskTier)
	switch size, tier := pulumi.Int(pool.DiskSize), pulumi.String(pool.DiskTier); {
	case pool.Plan == "":
		args.Plan = pulumi.String("custom")
		args.CustomPlan = &sdk.KubernetesNodeGroupCustomPlanArgs{Cores: pulumi.Int(pool.CPU), Memory: pulumi.Int(pool.Memory), StorageSize: size, StorageTier: tier}
	case pool.IsCloudNative():
		args.CloudNativePlan = &sdk.KubernetesNodeGroupCloudNativePlanArgs{StorageSize: size, StorageTier: tier}
	default:
		disk = ""
	}
	identity := fmt.Sprintln(name, pool.Plan, pool.CPU, pool.Memory, disk, pool.Encrypts(), spread, pool.Labels, pool.Taints)
	if pool.Generation > 1 { // groups from before this setting keep their names
		identity += fmt.Sprintln("generation", pool.Generation)
	}
	args.Name = pulumi.String(names.Hashed(fmt.Sprintf("%.50s", name), identity))
	return args
}

// managedBalancer tells UpCloud's cloud controller to pass TCP through. By itself it would speak HTTP, with a
// certificate of its own. It must hear of every port.
func managedBalancer(s config.LoadBalancer) func(map[string]int) (map[string]string, error) {
	type properties struct {
		TimeoutClient int    `json:"timeout_client,omitempty"`
		TimeoutServer int    `json:"timeout_server,omitempty"`
		Proxy         string `json:"outbound_proxy_protocol,omitempty"`
		HealthCheck   string `json:"health_check_type,omitempty"`
	}
	type part struct {
		Name       string     `json:"name"`
		Port       int        `json:"port,omitempty"`
		Mode       string     `json:"mode,omitempty"`
		Properties properties `json:"properties"`
	}
	const idleSeconds = 3600
	return func(ports map[string]int) (map[string]string, error) {
		settings := struct {
			Plan      string `json:"plan"`
			Frontends []part `json:"frontends"`
			Backends  []part `json:"backends"`
		}{Plan: s.Plan}
		for _, name := range slices.Sorted(maps.Keys(ports)) {
			backend := properties{TimeoutServer: idleSeconds}
			if s.SendsProxyHeader() && s.ServesIngress() {
				// The controller's own check asks the node's health port, which would not understand a PROXY header.
				backend.Proxy, backend.HealthCheck = "v2", "tcp"
			}
			settings.Frontends = append(settings.Frontends, part{name, ports[name], "tcp", properties{TimeoutClient: idleSeconds}})
			settings.Backends = append(settings.Backends, part{Name: name, Properties: backend})
		}
		data, err := json.Marshal(settings)
		return map[string]string{sdk.BalancerAnnotation: string(data)}, err
	}
}
