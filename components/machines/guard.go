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
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// guardedSettings is by a name that the user will recognise.
type guardedSettings = map[string]protocol.GuardedSetting

// registerGuard registers the resource that refuses the edits which would replace the network, the load balancer or a
// disk, or which would silently do nothing.
func (b *builder) registerGuard() error {
	settings := b.Settings
	guarded := guardedSettings{
		"upcloud.zone":                       fixed(settings.Zone),
		"upcloud.publicZone":                 fixed(settings.PublicZone),
		"upcloud.prefix":                     fixed(settings.Prefix),
		"upcloud.access":                     fixed(settings.Access),
		"upcloud.networkCIDR":                fixed(settings.NetworkCIDR),
		"upcloud.loadBalancer.legacyNetwork": fixed(settings.LoadBalancer.LegacyNetwork),
	}
	for name, pool := range settings.Pools {
		guarded[protocol.PoolGenerationKey(name)] = protocol.GuardedSetting{
			Size:   pool.Generation,
			Advice: "that would replace the pool's servers; put the number back",
		}
	}
	args := bindings.GuardArgs{Settings: guarded, Unprotected: !settings.Protects()}
	if b.networkOnly {
		guarded["cluster.provider"] = fixed(config.ProviderUKS)
		guarded["upcloud.kubernetesPlan"] = fixed(settings.KubernetesPlan)
		args.Groups = b.guardedGroups()
	} else {
		guarded["cluster.provider"] = fixed(config.ProviderUpCloud)
		maps.Copy(guarded, b.guardedDisks())
		maps.Copy(guarded, b.guardedGenerations())
		args.Servers = b.guardedServers()
	}
	guard, err := bindings.NewGuard(b.ctx, b.name, args, pulumi.Parent(b.Machines), b.checks.beforeAll)
	if err != nil {
		return err
	}
	b.guard = guard
	return nil
}

// fixed is a setting that cannot change at all.
func fixed[T any](value T) protocol.GuardedSetting {
	return protocol.GuardedSetting{
		Value:  fmt.Sprint(value),
		Advice: "that would rebuild the cluster; undo the edit, or make a new stack and move over",
	}
}

// guardedGenerations keeps a tidied or reverted stack file from replacing servers.
func (b *builder) guardedGenerations() guardedSettings {
	guarded := guardedSettings{}
	for _, server := range append(b.Settings.Nodes(), config.Node{Name: config.Bastion}) {
		guarded[protocol.GenerationKey(server.Name)] = protocol.GuardedSetting{
			Size:   cmp.Or(b.Settings.Generations[server.Name], 1),
			Advice: "that would replace the server; put the entry back",
		}
	}
	return guarded
}

func (b *builder) guardedServers() map[string]protocol.GuardedServer {
	settings := b.Settings
	servers := map[string]protocol.GuardedServer{}
	for _, node := range settings.Nodes() {
		pool := settings.Pools[node.Pool()]
		servers[node.Name] = protocol.GuardedServer{
			Pool:       node.Pool(),
			Generation: b.Generation(node.Name),
			Template:   cmp.Or(pool.Template, settings.Template),
			HasPlan:    pool.Plan != "",
		}
	}
	if settings.Access == config.AccessPrivate {
		servers[config.Bastion] = protocol.GuardedServer{
			Generation: b.Generation(config.Bastion),
			Template:   settings.Template,
		}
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

// guardedDisks guards each node's role and disks. Where a new server may have other values, the key includes the
// generation, so that raising it starts afresh.
func (b *builder) guardedDisks() guardedSettings {
	guarded := guardedSettings{}
	for _, node := range b.Settings.Nodes() {
		pool := b.Settings.Pools[node.Pool()]
		server := fmt.Sprintf("node %s (generation %d)", node.Name, b.Generation(node.Name))
		replace := fmt.Sprintf("raise %s or %s to replace the server, or add a pool",
			protocol.GenerationKey(node.Name), protocol.PoolGenerationKey(node.Pool()))
		guarded[server+" role"] = protocol.GuardedSetting{
			Value:  string(node.Role),
			Advice: "a server keeps its role; " + replace,
		}
		guarded[server+" diskSize"] = protocol.GuardedSetting{
			Size:   pool.DiskSize,
			Advice: "a disk only grows; " + replace,
		}
		guarded[server+" disks"] = protocol.GuardedSetting{
			Value:  strings.Join(slices.Sorted(maps.Keys(pool.Disks)), ", "),
			Advice: "UpCloud's plugin sets a server's disks all at once, which would detach the volumes of pods; " + replace,
		}
		for name, disk := range pool.Disks {
			guarded[protocol.DiskKey(node.Name, name)] = protocol.GuardedSetting{
				Value:  fmt.Sprintf("%s, encrypt: %t", disk.Tier, pool.Encrypts()),
				Size:   disk.Size,
				Advice: "that would replace the disk and lose its data; add a disk with another name",
			}
		}
	}
	return guarded
}
