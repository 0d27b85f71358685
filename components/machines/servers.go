package machines

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/utils/ptr"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// setAtCreation lists the inputs whose later changes are ignored. A change of the first five would replace the server,
// which only a raised generation may do. The disks are ignored because Kubernetes adds the volumes of pods to them.
var setAtCreation = []string{
	"login",
	"userData",
	"template.storage",
	"template.tier",
	"template.encrypt",
	"storageDevices",
}

// serverSpec is what differs between the servers.
type serverSpec struct {
	node config.Node
	pool config.ServerPool
	// group is the ID of its server group, or the empty string. It is nil for the bastion.
	group pulumi.StringInput
}

// registerServers registers the SSH key, the nodes' servers and the bastion.
func (b *builder) registerServers() error {
	settings := b.Settings
	key, err := bindings.NewSSHKey(b.ctx, b.pulumiName("ssh-key"), b.child(b.protected()))
	if err != nil {
		return err
	}
	b.SSHKey = key.Private
	login := &sdk.ServerLoginArgs{
		User:           pulumi.String(settings.User),
		CreatePassword: pulumi.Bool(false),
		Keys:           append(pulumi.StringArray{key.Public}, pulumi.ToStringArray(settings.SSHKeys)...),
	}
	groups, err := b.registerServerGroups()
	if err != nil {
		return err
	}
	updateCheck, err := b.registerUpdateCheck()
	if err != nil {
		return err
	}
	clusterCheck, err := b.clusterCheck()
	if err != nil {
		return err
	}

	for _, node := range settings.Nodes() {
		spec := serverSpec{node: node, pool: settings.Pools[node.Pool()], group: pulumi.String("")}
		if spec.pool.ServerGroup != "" {
			spec.group = groups[spec.pool.ServerGroup]
		}
		server, err := b.registerServer(spec, login, updateCheck, clusterCheck)
		if err != nil {
			return err
		}
		b.Nodes = append(b.Nodes, *server)
	}
	if settings.Access != config.AccessPrivate {
		return nil
	}
	bastion := serverSpec{
		node: config.Node{Name: config.Bastion},
		pool: config.ServerPool{Plan: settings.BastionPlan, DiskSize: 10, DiskTier: "standard", Encrypt: new(true)},
	}
	b.Bastion, err = b.registerServer(bastion, login, updateCheck)
	return err
}

// clusterCheck returns the option that the Gate puts on each node's server.
func (b *builder) clusterCheck() (pulumi.ResourceOption, error) {
	if b.Gate == nil {
		return pulumi.Composite(), nil
	}
	return b.Gate.Watch(b.ctx, b.Machines)
}

// registerServerGroups registers each group that is configured or that a pool joins, and returns their IDs by name.
// A group does not list its members, because that list and each server's own setting would undo each other.
func (b *builder) registerServerGroups() (map[string]pulumi.StringInput, error) {
	policies := map[string]string{}
	for _, pool := range b.Settings.Pools {
		if pool.ServerGroup != "" {
			policies[pool.ServerGroup] = ""
		}
	}
	maps.Copy(policies, b.Settings.ServerGroups)
	ids := map[string]pulumi.StringInput{}
	for name, policy := range policies {
		group, err := sdk.NewServerGroup(b.ctx, b.pulumiName("group-"+name), &sdk.ServerGroupArgs{
			Title:              b.cloudName(name),
			AntiAffinityPolicy: pulumi.String(cmp.Or(policy, "yes")),
			TrackMembers:       pulumi.Bool(false),
			Labels:             b.Labels(),
		}, b.child())
		if err != nil {
			return nil, err
		}
		ids[name] = group.ID()
	}
	return ids, nil
}

func (b *builder) registerServer(
	spec serverSpec, login *sdk.ServerLoginArgs, checks ...pulumi.ResourceOption,
) (*Server, error) {
	name, pool := spec.node.Name, spec.pool
	isBastion := name == config.Bastion
	public := isBastion || b.Settings.Access == config.AccessPublic
	labels := b.Labels()
	labels[generationLabel] = pulumi.String(strconv.Itoa(b.Generation(name)))
	disks, err := b.registerDisks(name, pool)
	if err != nil {
		return nil, err
	}

	args := &sdk.ServerArgs{
		Hostname:    b.cloudName(name),
		Title:       b.cloudName(name),
		Zone:        pulumi.String(b.Settings.Zone),
		Labels:      labels,
		Login:       login,
		ServerGroup: spec.group,
		// Templates with cloud-init do not start without the metadata service.
		Metadata:          pulumi.Bool(true),
		Firewall:          pulumi.Bool(public),
		UserData:          pulumi.String(b.userData(isBastion)),
		NetworkInterfaces: b.interfaces(public),
		StorageDevices:    disks,
		Template: &sdk.ServerTemplateArgs{
			Storage: pulumi.String(cmp.Or(pool.Template, b.Settings.Template)),
			Size:    pulumi.Int(pool.DiskSize),
			Tier:    pulumi.String(pool.DiskTier),
			Encrypt: pulumi.Bool(pool.Encrypts()),
		},
	}
	if pool.Plan != "" {
		args.Plan = pulumi.String(pool.Plan)
	} else {
		args.Cpu = pulumi.Int(pool.CPU)
		args.Mem = pulumi.Int(pool.Memory)
	}
	created, err := sdk.NewServer(b.ctx, b.pulumiName(name), args,
		b.child(b.Routed(), pulumi.Composite(checks...)),
		b.replacedByGeneration(name),
		pulumi.IgnoreChanges(setAtCreation),
	)
	if err != nil {
		return nil, err
	}

	server := &Server{
		Node:           spec.node,
		Resource:       created,
		ID:             created.ID().ToStringOutput(),
		PrivateAddress: ipv4Address(created, privateNetwork),
	}
	if public {
		server.PublicAddress = ipv4Address(created, publicNetwork)
	}
	return server, nil
}

// registerDisks registers a server's extra disks, and returns the input that attaches them.
func (b *builder) registerDisks(server string, pool config.ServerPool) (sdk.ServerStorageDeviceArray, error) {
	devices := sdk.ServerStorageDeviceArray{}
	for _, name := range slices.Sorted(maps.Keys(pool.Disks)) {
		role := server + "." + name
		disk, err := sdk.NewStorage(b.ctx, b.pulumiName(role), &sdk.StorageArgs{
			Title:   b.cloudName(role),
			Zone:    pulumi.String(b.Settings.Zone),
			Labels:  b.Labels(),
			Size:    pulumi.Int(pool.Disks[name].Size),
			Tier:    pulumi.String(pool.Disks[name].Tier),
			Encrypt: pulumi.Bool(pool.Encrypts()),
		}, b.child(b.protected()))
		if err != nil {
			return nil, err
		}
		devices = append(devices, &sdk.ServerStorageDeviceArgs{
			Storage: disk.ID(),
			Address: pulumi.String("virtio"),
			Type:    pulumi.String("disk"),
		})
	}
	return devices, nil
}

// interfaces puts IPv6 last, so that turning it on or off moves no other interface. One that moves gets a new address.
func (b *builder) interfaces(public bool) sdk.ServerNetworkInterfaceArray {
	var all sdk.ServerNetworkInterfaceArray
	if public {
		all = append(all, &sdk.ServerNetworkInterfaceArgs{
			Type:            pulumi.String(publicNetwork),
			IpAddressFamily: pulumi.String("IPv4"),
		})
	}
	all = append(all, &sdk.ServerNetworkInterfaceArgs{
		Type:            pulumi.String(privateNetwork),
		IpAddressFamily: pulumi.String("IPv4"),
		Network:         b.NetworkID,
		// Pods send from their own addresses.
		SourceIpFiltering: pulumi.Bool(false),
	})
	if public && b.Settings.IPv6 {
		all = append(all, &sdk.ServerNetworkInterfaceArgs{
			Type:            pulumi.String(publicNetwork),
			IpAddressFamily: pulumi.String("IPv6"),
		})
	}
	for i, nic := range all {
		nic.Index = pulumi.Int(i + 1)
	}
	return all
}

// ipv4Address returns a server's address on the public or the private network.
func ipv4Address(server *sdk.Server, networkType string) pulumi.StringOutput {
	return server.NetworkInterfaces.ApplyT(func(interfaces []sdk.ServerNetworkInterface) string {
		for _, nic := range interfaces {
			if nic.Type == networkType && ptr.Deref(nic.IpAddressFamily, "") != "IPv6" {
				return ptr.Deref(nic.IpAddress, "")
			}
		}
		return ""
	}).(pulumi.StringOutput)
}
