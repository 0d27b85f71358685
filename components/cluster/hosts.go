package cluster

import (
	"cmp"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/late"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// registerOnHosts builds the cluster on servers that the stack neither creates nor deletes.
func (b *builder) registerOnHosts() (*bareCluster, error) {
	hosts, addresses := *b.settings.cluster.Hosts, b.settings.addresses
	all := &servers{
		gate:           &Gate{name: b.name, options: []pulumi.ResourceOption{b.parent()}},
		endpoint:       addresses.endpoint,
		publicHost:     hostOf(addresses.publicEndpoint),
		authorizedKeys: hosts.SSHKeys,
		prepare:        hosts.Prepares(),
	}
	var bastion bindings.RouteInput
	if hosts.Bastion != nil {
		bastion = bastionRoute(hosts, b.settings.args.Hosts.Bastion)
	}
	var members []bindings.MemberArgs
	for _, node := range b.settings.cluster.Nodes() {
		server := b.hostServer(node)
		server.login.Via = bastion
		all.nodes = append(all.nodes, server)
		all.networks = append(all.networks, pulumi.Sprintf("%s/32", server.privateAddress))
		members = append(members, server.member)
	}

	section := late.Section[config.Hosts]{Path: hostsPath, Settings: hosts}
	field := func(h *config.Hosts) *config.Secret { return &h.PrivateKey }
	privateKey, err := section.Secret("privateKey", field, b.settings.args.Hosts.PrivateKey)
	if err != nil {
		return nil, err
	}
	err = all.gate.register(b.ctx, b.settings, gateArgs{
		members: members,
		fixed: pulumi.StringMap{
			"cluster.hosts.endpoint":       addresses.checkedEndpoint(b.settings),
			"cluster.hosts.publicEndpoint": addresses.publicEndpoint,
		},
		api:     addresses.publicEndpoint,
		sshKey:  privateKey,
		protect: hosts.Protects(),
	})
	if err != nil {
		return nil, err
	}
	return b.registerWithKubeadm(all)
}

func (b *builder) hostServer(node config.Node) server {
	hosts := b.settings.cluster.Hosts
	host, addresses := hosts.Of(node), b.settings.addresses.nodes[node.Name]
	section := late.Section[config.Host]{Path: hostPath(node.Pool(), node.Name), Settings: host}
	hostKey := func(h *config.Host) *string { return &h.HostKey }
	return server{
		key:  node.Name,
		node: node,
		member: bindings.MemberArgs{
			Name:    node.Name,
			Role:    node.Role,
			Address: addresses.private,
			// A change of this text replaces the node.
			Server: pulumi.Sprintf("%s at %s, generation %d", string(node.Role), addresses.private, host.Generation),
		},
		login: bindings.RouteArgs{
			Address: addresses.ssh,
			Port:    host.Port,
			User:    cmp.Or(host.User, hosts.User),
			HostKey: section.Text("hostKey", hostKey, b.settings.args.Hosts.Nodes[node.Name].HostKey),
		},
		privateAddress: addresses.private,
	}
}

func bastionRoute(hosts config.Hosts, inputs LoginInputs) bindings.RouteArgs {
	bastion := *hosts.Bastion
	section := late.Section[config.Login]{Path: bastionPath, Settings: bastion}
	return bindings.RouteArgs{
		Address: section.Text("address", func(l *config.Login) *string { return &l.Address }, inputs.Address),
		Port:    bastion.Port,
		User:    cmp.Or(bastion.User, hosts.User),
		HostKey: section.Text("hostKey", func(l *config.Login) *string { return &l.HostKey }, inputs.HostKey),
	}
}
