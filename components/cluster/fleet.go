package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// fleet is the servers that kubeadm builds a cluster on, whoever made them.
type fleet struct {
	gate    *Gate
	servers []server
	// bastion is set if the stack owns one.
	bastion *server
	// host and port are where nodes reach the API. publicHost is where operators do.
	host, publicHost pulumi.StringInput
	port             int
	// endpointReady is what the API's address needs in order to answer.
	endpointReady  []pulumi.Resource
	authorizedKeys []string
	prepare        bool
}

type server struct {
	// key names its resources. Its node may have a longer name.
	key    string
	node   config.Node
	member protocol.Member
	// login is a protocol.Route.
	login          pulumi.Map
	privateAddress pulumi.StringInput
	// publicAddress and machine are nil where there is none.
	publicAddress, machine pulumi.StringInput
	// reachable is what SSH to it needs.
	reachable []pulumi.Resource
}

// upCloudMember has its server's host name, by which the storage driver finds that.
func upCloudMember(m *machines.Machines, node config.Node) protocol.Member {
	return protocol.Member{Name: m.Hostname(node.Name), Role: node.Role, Server: fmt.Sprint("generation ", m.Generation(node.Name))}
}

func upCloudFleet(args *Args) (*fleet, error) {
	m := args.Machines
	if m == nil || args.Firewall == nil {
		return nil, errors.New("provider upcloud needs Args.Machines and Args.Firewall")
	}
	gate, ok := m.Gate.(*Gate)
	if !ok {
		return nil, errors.New("provider upcloud needs Machines that were given a Gate; see cluster.NewGate")
	}
	f := &fleet{
		gate: gate, host: m.PrivateName, publicHost: m.PublicName, port: config.APIPort, prepare: true, authorizedKeys: m.Settings.SSHKeys,
		endpointReady: slices.Concat(args.Firewall.OfAPI(), m.APIBackend),
	}
	of := func(s machines.Server) server {
		member, node := upCloudMember(m, s.Node), s.Node
		node.Name = member.Name
		return server{
			key: s.Name, node: node, member: member, privateAddress: s.PrivateAddress, publicAddress: s.PublicAddress, machine: s.ID,
			login: pulumi.Map{
				"address": cmp.Or[pulumi.StringInput](s.PublicAddress, s.PrivateAddress), "port": pulumi.Int(22), "user": pulumi.String(m.Settings.User),
			},
			reachable: args.Firewall.OfServer(s.Name),
		}
	}
	for _, s := range m.Nodes {
		f.servers = append(f.servers, of(s))
	}
	if m.Bastion != nil {
		f.bastion = new(of(*m.Bastion))
	}
	return f, nil
}

func hostsFleet(ctx *pulumi.Context, name string, s config.Cluster, backup config.Backup, parent pulumi.ResourceOption) (*fleet, error) {
	h := s.Hosts
	private, public := h.Endpoints()
	host, port := apiAddress(s)
	publicHost, _, _ := net.SplitHostPort(public)
	f := &fleet{
		gate: &Gate{name: name, settings: s, backup: backup, protect: h.Protects(), api: pulumi.String(public), sshKey: h.PrivateKey.Output()},
		host: pulumi.String(host), publicHost: pulumi.String(publicHost), port: port, prepare: h.Prepares(), authorizedKeys: h.SSHKeys,
	}
	route := func(l config.Login) protocol.Route {
		return protocol.Route{Address: l.Address, Port: l.Port, User: cmp.Or(l.User, h.User), HostKey: l.HostKey}
	}
	var members []protocol.Member
	for _, node := range s.Nodes() {
		of := h.Of(node)
		address, to := of.PrivateAddress.String(), route(of.Login())
		if h.Bastion != nil {
			to.Via = new(route(*h.Bastion))
		}
		login, err := protocol.Inputs(to)
		if err != nil {
			return nil, err
		}
		member := protocol.Member{Name: node.Name, Role: node.Role, Address: address, Server: fmt.Sprintf("%s at %s, generation %d", node.Role, address, of.Generation)}
		members = append(members, member)
		f.servers = append(f.servers, server{key: node.Name, node: node, member: member, login: login, privateAddress: pulumi.String(address)})
	}
	return f, f.gate.register(ctx, members, map[string]string{"cluster.hosts.endpoint": private, "cluster.hosts.publicEndpoint": public}, parent)
}
