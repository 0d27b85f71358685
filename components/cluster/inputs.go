package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/internal/late"
	"github.com/slipway-platform/slipway/config"
)

// HostInputs has the values of [config.Hosts] that come from other resources, such as servers that the same program
// makes. Each is optional, and takes the place of the setting of the same name. It is checked by that setting's rules
// once it is known.
//
// The servers stay yours: no node is drained before their own plugin restarts or replaces them. To have that,
// implement a cloud.Cloud instead.
type HostInputs struct {
	// PrivateKey is always kept secret.
	PrivateKey pulumi.StringInput
	// Endpoint and PublicEndpoint are HOST or HOST:PORT.
	Endpoint, PublicEndpoint pulumi.StringInput
	// Bastion is the server that SSH passes through. Setting its Address is enough to have one.
	Bastion LoginInputs
	// Nodes is by node name. Each must also be named in a pool of the settings, where an empty [config.Host] will do.
	Nodes map[string]NodeInputs
}

// LoginInputs has the values of a [config.Login] that come from other resources.
type LoginInputs struct {
	Address, HostKey pulumi.StringInput
}

// NodeInputs has the values of a [config.Host] that come from other resources.
type NodeInputs struct {
	Address, PrivateAddress, HostKey pulumi.StringInput
}

// S3Inputs has the values of a [config.S3] that come from other resources. Each is optional, and takes the place of
// the setting of the same name. SecretKey is always kept secret.
type S3Inputs struct {
	Endpoint, AccessKey, SecretKey pulumi.StringInput
}

func (in HostInputs) isEmpty() bool {
	noEndpoint := in.Endpoint == nil && in.PublicEndpoint == nil
	return in.PrivateKey == nil && noEndpoint && in.Bastion.isEmpty() && len(in.Nodes) == 0
}

func (in LoginInputs) isEmpty() bool { return in.Address == nil && in.HostKey == nil }

func (in NodeInputs) hasAddress() bool { return in.Address != nil || in.PrivateAddress != nil }

// deferClusterInputs returns a copy of the cluster's settings with [config.Deferred] wherever an Input is set.
func deferClusterInputs(args Args) (config.Cluster, error) {
	cluster := args.Settings
	if args.Kubeconfig != nil {
		existing := *cmp.Or(cluster.Existing, &config.Existing{})
		existing.KubeconfigData = config.Deferred
		cluster.Existing = &existing
	}
	if args.Hosts.isEmpty() {
		return cluster, nil
	}
	hosts, err := deferHostInputs(*cmp.Or(cluster.Hosts, &config.Hosts{}), args.Hosts)
	if err != nil {
		return config.Cluster{}, err
	}
	cluster.Hosts = &hosts
	return cluster, nil
}

func deferHostInputs(hosts config.Hosts, inputs HostInputs) (config.Hosts, error) {
	late.Defer(&hosts.PrivateKey, inputs.PrivateKey)
	late.Defer(&hosts.Endpoint, inputs.Endpoint)
	late.Defer(&hosts.PublicEndpoint, inputs.PublicEndpoint)
	if !inputs.Bastion.isEmpty() {
		bastion := *cmp.Or(hosts.Bastion, &config.Login{})
		late.Defer(&bastion.Address, inputs.Bastion.Address)
		late.Defer(&bastion.HostKey, inputs.Bastion.HostKey)
		hosts.Bastion = &bastion
	}

	hosts = cloneHosts(hosts)
	unclaimed := maps.Clone(inputs.Nodes)
	for _, pool := range hosts.Pools {
		for name, host := range pool.Nodes {
			node := inputs.Nodes[name]
			late.Defer(&host.HostKey, node.HostKey)
			// The two addresses are checked together, because one is the default of the other.
			if node.hasAddress() {
				host.Address = string(config.Deferred)
			}
			if node.PrivateAddress != nil {
				host.PrivateAddress = netip.Addr{}
			}
			pool.Nodes[name] = host
			delete(unclaimed, name)
		}
	}
	var problems config.Problems
	for _, name := range slices.Sorted(maps.Keys(unclaimed)) {
		problems = append(problems, config.Problem{
			Path:    "cluster.hosts.pools",
			Message: fmt.Sprintf("has no node %q, which Args.Hosts.Nodes names; add it to a pool", name),
		})
	}
	if len(problems) > 0 {
		return config.Hosts{}, problems
	}
	return hosts, nil
}

// cloneHosts returns settings whose nodes can be changed without changing the caller's.
func cloneHosts(hosts config.Hosts) config.Hosts {
	hosts.Pools = maps.Clone(hosts.Pools)
	for name, pool := range hosts.Pools {
		pool.Nodes = maps.Clone(pool.Nodes)
		hosts.Pools[name] = pool
	}
	return hosts
}

// deferBackupInputs returns a copy of the backup settings with [config.Deferred] wherever an Input is set.
func deferBackupInputs(args Args) config.Backup {
	backup, inputs := args.Backup, args.BackupStore
	if inputs.Endpoint == nil && inputs.AccessKey == nil && inputs.SecretKey == nil {
		return backup
	}
	store := *cmp.Or(backup.S3, &config.S3{})
	late.Defer(&store.Endpoint, inputs.Endpoint)
	late.Defer(&store.AccessKey, inputs.AccessKey)
	late.Defer(&store.SecretKey, inputs.SecretKey)
	backup.S3 = &store
	return backup
}
