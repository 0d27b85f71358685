package machines

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// setAtCreation are the inputs whose change would replace a server, and the disks, among which Kubernetes puts the
// volumes of pods. A new generation is the only way to a new server.
var setAtCreation = []string{"login", "userData", "template.storage", "template.tier", "template.encrypt", "storageDevices"}

// Restarts tells whether UpCloud stops a server for an update of its inputs, and gives its host name.
func Restarts(before, after resource.PropertyMap) (hostname string, restarts bool) {
	if name := after["hostname"]; name.IsString() {
		hostname = name.StringValue()
	}
	return hostname, slices.ContainsFunc(sdk.RestartedBy, func(key string) bool {
		return !before[resource.PropertyKey(key)].DeepEquals(after[resource.PropertyKey(key)])
	})
}

func (b *builder) servers() error {
	s := b.Settings
	key, err := protocol.NewKey(b.ctx, protocol.SSHKeyType, b.id("ssh-key"), b.child(b.protected()))
	if err != nil {
		return err
	}
	b.SSHKey = key.Private
	login := &sdk.ServerLoginArgs{
		User: pulumi.String(s.User), CreatePassword: pulumi.Bool(false),
		Keys: append(pulumi.StringArray{key.Public}, pulumi.ToStringArray(s.SSHKeys)...),
	}
	groups, err := b.serverGroups()
	if err != nil {
		return err
	}
	if err := b.registerUpdateCheck(); err != nil {
		return err
	}
	var gated []pulumi.ResourceOption
	if b.Gate != nil {
		option, err := b.Gate.Watch(b.ctx, b.Machines)
		if err != nil {
			return err
		}
		gated = append(gated, option)
	}
	for _, node := range s.Nodes() {
		pool := s.Pools[node.Pool()]
		server, err := b.server(node, pool, &sdk.ServerArgs{Login: login, ServerGroup: cmp.Or(groups[pool.ServerGroup], pulumi.StringInput(pulumi.String("")))}, gated...)
		if err != nil {
			return err
		}
		b.Nodes = append(b.Nodes, *server)
	}
	if s.Access == config.AccessPrivate {
		small := config.ServerPool{Plan: s.BastionPlan, DiskSize: 10, DiskTier: "standard", Encrypt: new(true)}
		b.Bastion, err = b.server(config.Node{Name: config.Bastion}, small, &sdk.ServerArgs{Login: login})
	}
	return err
}

// serverGroups have no list of members: each server joins by itself, or the two would undo each other.
func (b *builder) serverGroups() (map[string]pulumi.StringInput, error) {
	policies := map[string]string{}
	for _, pool := range b.Settings.Pools {
		if pool.ServerGroup != "" {
			policies[pool.ServerGroup] = "" // only groups in use, and those that are configured
		}
	}
	maps.Copy(policies, b.Settings.ServerGroups)
	ids := map[string]pulumi.StringInput{}
	for name, policy := range policies {
		group, err := sdk.NewServerGroup(b.ctx, b.id("group-"+name), &sdk.ServerGroupArgs{
			Title: b.title(name), AntiAffinityPolicy: pulumi.String(cmp.Or(policy, "yes")), TrackMembers: pulumi.Bool(false), Labels: b.Labels(),
		}, b.child())
		if err != nil {
			return nil, err
		}
		ids[name] = group.ID()
	}
	return ids, nil
}

// server completes args and registers it.
func (b *builder) server(node config.Node, pool config.ServerPool, args *sdk.ServerArgs, opts ...pulumi.ResourceOption) (*Server, error) {
	s, isBastion := b.Settings, node.Name == config.Bastion
	public := isBastion || s.Access == config.AccessPublic
	labels := b.Labels()
	labels[generationLabel] = pulumi.String(strconv.Itoa(b.Generation(node.Name)))

	args.Hostname, args.Title, args.Zone, args.Labels = b.title(node.Name), b.title(node.Name), pulumi.String(s.Zone), labels
	args.Metadata = pulumi.Bool(true) // cloud-init templates do not start without it
	args.Firewall = pulumi.Bool(public)
	args.UserData = pulumi.String(b.userData(isBastion))
	args.NetworkInterfaces = b.interfaces(public)
	args.Template = &sdk.ServerTemplateArgs{
		Storage: pulumi.String(cmp.Or(pool.Template, s.Template)), Size: pulumi.Int(pool.DiskSize),
		Tier: pulumi.String(pool.DiskTier), Encrypt: pulumi.Bool(pool.Encrypts()),
	}
	if pool.Plan != "" {
		args.Plan = pulumi.String(pool.Plan)
	} else {
		args.Cpu, args.Mem = pulumi.Int(pool.CPU), pulumi.Int(pool.Memory)
	}
	args.StorageDevices = sdk.ServerStorageDeviceArray{}
	for _, name := range slices.Sorted(maps.Keys(pool.Disks)) {
		disk, err := sdk.NewStorage(b.ctx, b.id(node.Name+"."+name), &sdk.StorageArgs{
			Title: b.title(node.Name + "." + name), Zone: pulumi.String(s.Zone), Labels: b.Labels(),
			Size: pulumi.Int(pool.Disks[name].Size), Tier: pulumi.String(pool.Disks[name].Tier), Encrypt: pulumi.Bool(pool.Encrypts()),
		}, b.child(b.protected()))
		if err != nil {
			return nil, err
		}
		args.StorageDevices = append(args.StorageDevices, &sdk.ServerStorageDeviceArgs{Storage: disk.ID(), Address: pulumi.String("virtio"), Type: pulumi.String("disk")})
	}

	created, err := sdk.NewServer(b.ctx, b.id(node.Name), args,
		b.child(b.Routed(), pulumi.ResourceHooks(b.updateCheck), pulumi.Composite(opts...)),
		b.replacedByGeneration(node.Name), pulumi.IgnoreChanges(setAtCreation))
	if err != nil {
		return nil, err
	}
	server := &Server{Node: node, Resource: created, ID: created.ID().ToStringOutput(), PrivateAddress: address(created, "private")}
	if public {
		server.PublicAddress = address(created, "public")
	}
	return server, nil
}

// interfaces keeps each at its index, so no edit gives the private one a new address.
func (b *builder) interfaces(public bool) sdk.ServerNetworkInterfaceArray {
	var all sdk.ServerNetworkInterfaceArray
	add := func(kind, family string) *sdk.ServerNetworkInterfaceArgs {
		all = append(all, &sdk.ServerNetworkInterfaceArgs{Index: pulumi.Int(len(all) + 1), Type: pulumi.String(kind), IpAddressFamily: pulumi.String(family)})
		return all[len(all)-1]
	}
	if public {
		add("public", "IPv4")
	}
	private := add("private", "IPv4")
	private.Network = b.NetworkID
	private.SourceIpFiltering = pulumi.Bool(false) // pods send from their own addresses
	if public && b.Settings.IPv6 {
		add("public", "IPv6")
	}
	return all
}

func address(server *sdk.Server, kind string) pulumi.StringOutput {
	return server.NetworkInterfaces.ApplyT(func(interfaces []sdk.ServerNetworkInterface) string {
		for _, nic := range interfaces {
			if nic.Type == kind && ptr.Deref(nic.IpAddressFamily, "") != "IPv6" {
				return ptr.Deref(nic.IpAddress, "")
			}
		}
		return ""
	}).(pulumi.StringOutput)
}
