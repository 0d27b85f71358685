package cluster

import (
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/components/upcloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
)

// This file is all that the package knows of UpCloud. It differs from any other cloud in that the stack file has
// sections and providers for it, and in that its servers are registered before the cluster.

// Watch implements [machines.Gate].
func (g *Gate) Watch(ctx *pulumi.Context, servers *machines.Machines) (pulumi.ResourceOption, error) {
	args := g.args
	args.Cloud = &upcloud.Cloud{Machines: servers}
	settings, err := resolve(ctx, g.name, args)
	if err != nil {
		return nil, err
	}
	if provider := settings.cluster.Provider; provider != config.ProviderUpCloud {
		return nil, fmt.Errorf("cluster.provider: %q does not run on Machines; use upcloud", provider)
	}
	if err := g.registerForCloud(ctx, settings, cloud.Cluster{Name: g.name, Settings: settings.cluster}); err != nil {
		return nil, err
	}
	return g.serverOption, nil
}

// withUpCloud turns Args.Machines and Args.Firewall into Args.Cloud and Args.Gate.
func withUpCloud(args Args) Args {
	// Resolving accepts the provider in any letter case. Problems are reported when the whole section is resolved.
	normalized, _ := config.Resolve("", config.Cluster{Provider: args.Settings.Provider})
	if args.Cloud != nil || args.Machines == nil || !normalized.Provider.OnUpCloud() {
		return args
	}
	args.Cloud = &upcloud.Cloud{Machines: args.Machines, Firewall: args.Firewall}
	if args.Gate == nil {
		args.Gate, _ = args.Machines.Gate.(*Gate)
	}
	return args
}

// upCloudSettings returns the upcloud section that the cluster must agree with, or nil for any other cloud.
func upCloudSettings(given cloud.Cloud) *config.UpCloud {
	atUpCloud, ok := given.(*upcloud.Cloud)
	if !ok || atUpCloud.Machines == nil {
		return nil
	}
	return &atUpCloud.Machines.Settings
}

// checkUpCloud checks that UpCloud's providers have their components, and that no server escaped the Gate.
func checkUpCloud(provider config.Provider, args Args) error {
	if !provider.OnUpCloud() {
		return nil
	}
	atUpCloud, ok := args.Cloud.(*upcloud.Cloud)
	if !ok || atUpCloud.Machines == nil || atUpCloud.Firewall == nil {
		return fmt.Errorf("provider %s needs Args.Machines and Args.Firewall, or an upcloud.Cloud with both", provider)
	}
	if provider == config.ProviderUpCloud && (!args.Gate.registered() || atUpCloud.Machines.Gate != args.Gate) {
		return errors.New("provider upcloud needs Machines that were given a Gate, and the same one in Args.Gate; " +
			"see cluster.NewGate")
	}
	return nil
}

// isManaged tells that the provider names a cloud's managed Kubernetes.
func isManaged(provider config.Provider) bool { return provider == config.ProviderUKS }

// withManagedNetworks puts in the networks of a managed cluster, which the settings cannot choose.
func withManagedNetworks(cluster config.Cluster) config.Cluster {
	if cluster.Provider == config.ProviderUKS {
		cluster.PodCIDR = sdk.ManagedPodCIDR
		cluster.ServiceCIDR = sdk.ManagedServiceCIDR
	}
	return cluster
}

// providerIDIsImplied tells that our plugin derives this provider ID from the server's ID by itself. Deployed UpCloud
// stacks have no providerID input, and adding one would update every node.
func providerIDIsImplied(server cloud.Server) bool {
	return server.ProviderIDPrefix == sdk.ProviderIDPrefix
}
