package cluster

import (
	"errors"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/names"
)

// maxName is the length of the longest cluster name that kind takes.
const maxName = names.MaxCluster

// settings is a copy of Args whose sections have their defaults and were checked. A value that comes from an Input is
// [config.Deferred] in its section.
type settings struct {
	args Args

	cluster config.Cluster
	charts  config.Charts
	gitOps  config.GitOps
	backup  config.Backup
	// related is what the add-ons' settings are checked against.
	related config.Related
	// addresses is set for the hosts provider.
	addresses hostAddresses
}

// resolve applies the rules of a stack file to Args, those between sections included. It registers nothing.
func resolve(ctx *pulumi.Context, name string, args Args) (*settings, error) {
	args = withUpCloud(args)
	related := config.Related{Ingress: args.Ingress, UpCloud: upCloudSettings(args.Cloud)}

	givenCluster, err := deferClusterInputs(args)
	if err != nil {
		return nil, err
	}
	givenBackup, err := deferBackupInputs(args)
	if err != nil {
		return nil, err
	}
	cluster, clusterErr := related.ResolveCluster(givenCluster)
	if clusterErr == nil {
		related.Cluster = new(cluster)
	}
	backup, backupErr := related.ResolveBackup(givenBackup)
	charts, chartsErr := config.Resolve("charts", args.Charts)
	gitOps, gitOpsErr := config.Resolve("gitops", args.GitOps)
	if err := errors.Join(backupErr, chartsErr, clusterErr, gitOpsErr); err != nil {
		return nil, err
	}
	if err := related.CheckDeployable(ctx); err != nil {
		return nil, err
	}

	if cluster.Name == "" {
		cluster.Name = names.OfStack(ctx, name, "cluster", maxName)
	}
	resolved := &settings{
		args:    args,
		cluster: withManagedNetworks(cluster),
		charts:  charts,
		gitOps:  gitOps,
		backup:  backup,
		related: related,
	}
	if cluster.Provider == config.ProviderHosts {
		resolved.addresses = newHostAddresses(resolved)
	}
	return resolved, nil
}

// simulated tells that no container runs in the cluster.
func simulated(cluster config.Cluster) bool {
	return cluster.Rehearsal || cluster.Provider == config.ProviderSandbox
}
