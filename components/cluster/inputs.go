package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
)

// HostInputs has the values of [config.Hosts] that come from other resources, such as servers that the same program
// makes. Each is optional, and takes the place of the setting of the same name, which must then be unset. It is
// checked by that setting's rules once it is known.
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

// NodeInputs has the values of a [config.Host] that come from other resources. The addresses must not be secret.
type NodeInputs struct {
	Address, PrivateAddress, HostKey pulumi.StringInput
}

// S3Inputs has the values of a [config.S3] that come from other resources. Each is optional, and takes the place of
// the setting of the same name. SecretKey is always kept secret.
type S3Inputs struct {
	Endpoint, AccessKey, SecretKey pulumi.StringInput
}

// These name the sections that Inputs belong to, in messages.
const (
	hostsPath   = "cluster.hosts"
	bastionPath = "cluster.hosts.bastion"
	s3Path      = "backup.s3"
)

// hostPath names a node's settings in messages.
func hostPath(pool, node string) string { return hostsPath + ".pools." + pool + ".nodes." + node }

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
		err := late.Defer("cluster.existing.kubeconfigData", &existing.KubeconfigData, "Kubeconfig", args.Kubeconfig)
		if err != nil {
			return config.Cluster{}, err
		}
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

func deferHostInputs(given config.Hosts, inputs HostInputs) (config.Hosts, error) {
	hosts := cloneHosts(given)
	problems := []error{
		late.Defer(hostsPath+".privateKey", &hosts.PrivateKey, "Hosts.PrivateKey", inputs.PrivateKey),
		late.Defer(hostsPath+".endpoint", &hosts.Endpoint, "Hosts.Endpoint", inputs.Endpoint),
		late.Defer(hostsPath+".publicEndpoint", &hosts.PublicEndpoint, "Hosts.PublicEndpoint", inputs.PublicEndpoint),
	}
	if !inputs.Bastion.isEmpty() {
		bastion := *cmp.Or(hosts.Bastion, &config.Login{})
		problems = append(problems,
			late.Defer(bastionPath+".address", &bastion.Address, "Hosts.Bastion.Address", inputs.Bastion.Address),
			late.Defer(bastionPath+".hostKey", &bastion.HostKey, "Hosts.Bastion.HostKey", inputs.Bastion.HostKey),
		)
		hosts.Bastion = &bastion
	}
	for _, name := range slices.Sorted(maps.Keys(inputs.Nodes)) {
		problems = append(problems, deferNodeInputs(hosts, name, inputs.Nodes[name]))
	}
	return hosts, errors.Join(problems...)
}

// deferNodeInputs changes the node's entry in hosts.
func deferNodeInputs(hosts config.Hosts, name string, inputs NodeInputs) error {
	poolName, found := poolOf(hosts, name)
	if !found {
		message := fmt.Sprintf("has no node %q, which Args.Hosts.Nodes names; add it to a pool", name)
		return late.Problem(hostsPath+".pools", message)
	}
	host := hosts.Pools[poolName].Nodes[name]
	path, field := hostPath(poolName, name), fmt.Sprintf("Hosts.Nodes[%q]", name)
	if err := late.Defer(path+".hostKey", &host.HostKey, field+".HostKey", inputs.HostKey); err != nil {
		return err
	}
	if err := late.Defer(path+".address", &host.Address, field+".Address", inputs.Address); err != nil {
		return err
	}
	if inputs.PrivateAddress != nil {
		if host.PrivateAddress.IsValid() {
			return late.GivenTwice(path+".privateAddress", field+".PrivateAddress")
		}
		// The two addresses are checked together, because one is the default of the other.
		if host.Address != "" {
			host.Address = string(config.Deferred)
		}
	}
	hosts.Pools[poolName].Nodes[name] = host
	return nil
}

func poolOf(hosts config.Hosts, node string) (string, bool) {
	for name, pool := range hosts.Pools {
		if _, found := pool.Nodes[node]; found {
			return name, true
		}
	}
	return "", false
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
func deferBackupInputs(args Args) (config.Backup, error) {
	backup, inputs := args.Backup, args.BackupStore
	if inputs.Endpoint == nil && inputs.AccessKey == nil && inputs.SecretKey == nil {
		return backup, nil
	}
	store := *cmp.Or(backup.S3, &config.S3{})
	err := errors.Join(
		late.Defer(s3Path+".endpoint", &store.Endpoint, "BackupStore.Endpoint", inputs.Endpoint),
		late.Defer(s3Path+".accessKey", &store.AccessKey, "BackupStore.AccessKey", inputs.AccessKey),
		late.Defer(s3Path+".secretKey", &store.SecretKey, "BackupStore.SecretKey", inputs.SecretKey),
	)
	backup.S3 = &store
	return backup, err
}
