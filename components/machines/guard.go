package machines

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// guard refuses the edits that would replace the network, the load balancer or a disk, or silently do nothing.
func (b *builder) guard(networkOnly bool) (err error) {
	s := b.Settings
	fixed := func(value any) protocol.Guarded {
		return protocol.Guarded{Value: fmt.Sprint(value), Advice: "that would rebuild the cluster; undo the edit, or make a new stack and move over"}
	}
	settings := map[string]protocol.Guarded{
		"cluster.provider":                   fixed(config.ProviderUpCloud),
		"upcloud.zone":                       fixed(s.Zone),
		"upcloud.publicZone":                 fixed(s.PublicZone),
		"upcloud.prefix":                     fixed(s.Prefix),
		"upcloud.access":                     fixed(s.Access),
		"upcloud.networkCIDR":                fixed(s.NetworkCIDR),
		"upcloud.loadBalancer.legacyNetwork": fixed(s.LoadBalancer.LegacyNetwork),
	}
	for name, pool := range s.Pools {
		settings[protocol.PoolGenerationKey(name)] = protocol.Guarded{
			Size: pool.Generation, Advice: "that would replace the pool's servers; put the number back",
		}
	}
	guard := protocol.Guard{Settings: settings, Unprotected: !s.Protects()}
	if networkOnly {
		settings["cluster.provider"], settings["upcloud.kubernetesPlan"] = fixed(config.ProviderUKS), fixed(s.KubernetesPlan)
		guard.Groups = b.guardedGroups()
	} else {
		b.guardDisks(settings)
		b.guardGenerations(settings)
		guard.Servers = b.guardedServers()
	}
	b.guarded, err = protocol.Register(b.ctx, protocol.GuardType, b.name, guard, nil, pulumi.Parent(b.Machines), b.checks.first)
	return err
}

// guardGenerations keeps a tidied or reverted stack file from replacing servers.
func (b *builder) guardGenerations(settings map[string]protocol.Guarded) {
	for _, server := range append(b.Settings.Nodes(), config.Node{Name: config.Bastion}) {
		settings[protocol.GenerationKey(server.Name)] = protocol.Guarded{
			Size: cmp.Or(b.Settings.Generations[server.Name], 1), Advice: "that would replace the server; put the entry back",
		}
	}
}

func (b *builder) guardedServers() map[string]protocol.GuardedServer {
	s, servers := b.Settings, map[string]protocol.GuardedServer{}
	for _, node := range s.Nodes() {
		pool := s.Pools[node.Pool()]
		servers[node.Name] = protocol.GuardedServer{
			Pool: node.Pool(), Generation: b.Generation(node.Name),
			Template: cmp.Or(pool.Template, s.Template), HasPlan: pool.Plan != "",
		}
	}
	if s.Access == config.AccessPrivate {
		servers[config.Bastion] = protocol.GuardedServer{Generation: b.Generation(config.Bastion), Template: s.Template}
	}
	return servers
}

func (b *builder) guardedGroups() map[string]protocol.GuardedGroup {
	groups := map[string]protocol.GuardedGroup{}
	for name, pool := range b.Settings.Pools {
		if pool.Shape().Size() > 0 {
			groups[name] = protocol.GuardedGroup{Generation: pool.Generation, SSHKeys: b.Settings.SSHKeys}
		}
	}
	return groups
}

// guardDisks names the generation in a key where a new server lifts the refusal.
func (b *builder) guardDisks(settings map[string]protocol.Guarded) {
	for _, node := range b.Settings.Nodes() {
		pool := b.Settings.Pools[node.Pool()]
		server := fmt.Sprintf("node %s (generation %d)", node.Name, b.Generation(node.Name))
		renew := fmt.Sprintf("raise %s or %s to replace the server, or add a pool", protocol.GenerationKey(node.Name), protocol.PoolGenerationKey(node.Pool()))
		settings[server+" role"] = protocol.Guarded{Value: string(node.Role), Advice: "a server keeps its role; " + renew}
		settings[server+" diskSize"] = protocol.Guarded{Size: pool.DiskSize, Advice: "a disk only grows; " + renew}
		settings[server+" disks"] = protocol.Guarded{
			Value:  strings.Join(slices.Sorted(maps.Keys(pool.Disks)), ", "),
			Advice: "UpCloud's plugin sets a server's disks all at once, which would detach the volumes of pods; " + renew,
		}
		for name, disk := range pool.Disks {
			settings[protocol.DiskKey(node.Name, name)] = protocol.Guarded{
				Value: fmt.Sprintf("%s, encrypt: %t", disk.Tier, pool.Encrypts()), Size: disk.Size,
				Advice: "that would replace the disk and lose its data; add a disk with another name",
			}
		}
	}
}
