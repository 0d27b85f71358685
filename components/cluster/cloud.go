package cluster

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// sshPort is where the servers of a cloud listen.
const sshPort = 22

// checkCloud reports a missing or unsuitable Args.Cloud, before anything is registered.
func checkCloud(s *settings) error {
	provider := s.cluster.Provider
	if s.cluster.Rehearsal {
		return nil
	}
	if err := checkUpCloud(provider, s.args); err != nil {
		return err
	}
	if provider == config.ProviderCloud && s.args.Cloud == nil {
		return errors.New("provider cloud needs Args.Cloud; set it in your program, or change cluster.provider")
	}
	_, createsBuckets := s.args.Cloud.(cloud.BucketCreator)
	if s.backup.CreateBucket && provider.UsesKubeadm() && (!createsBuckets || provider == config.ProviderHosts) {
		return errors.New("backup.createBucket: needs a cloud that creates buckets, such as upcloud; set backup.s3 instead")
	}
	return nil
}

// describe is what the Cloud is told of the cluster.
func (b *builder) describe() cloud.Cluster {
	return cloud.Cluster{Name: b.name, Parent: b.component, Settings: b.settings.cluster}
}

// registerManaged has the Cloud run the cluster.
func (b *builder) registerManaged() (*bareCluster, error) {
	creator, ok := b.settings.args.Cloud.(cloud.ManagedClusterCreator)
	if !ok {
		return nil, fmt.Errorf("provider %s needs a Cloud that creates managed clusters", b.settings.cluster.Provider)
	}
	managed, err := creator.CreateManagedCluster(b.ctx, b.describe())
	if err != nil {
		return nil, err
	}
	b.component.Info.BalancerAnnotations = managed.BalancerAnnotations
	return &bareCluster{
		kubeconfig: managed.Kubeconfig,
		endpoint:   managed.Endpoint,
		uid:        managed.UID,
		nodes:      managed.NodeGroups,
	}, nil
}

// registerOnCloud builds the cluster on the servers of the Cloud.
func (b *builder) registerOnCloud() (*bareCluster, error) {
	gate, err := b.cloudGate()
	if err != nil {
		return nil, err
	}
	made, err := b.settings.args.Cloud.Servers(b.ctx, b.describe(), cloud.ServerArgs{
		Checked:      gate.serverOption,
		SSHPublicKey: gate.sshPublicKey,
	})
	if err != nil {
		return nil, err
	}
	all, err := b.cloudServers(gate, made)
	if err != nil {
		return nil, err
	}

	info := &b.component.Info
	info.APIHost = gate.cloudSpec.APIHost
	switch {
	case made.Ingress != nil:
		info.Entry = &Entry{Address: made.Ingress.Address, IsHostname: made.Ingress.IsHostname, HTTPSPort: httpsPort}
		info.ProxyProtocolFrom = made.Ingress.ProxyProtocolFrom
	case !all.needCloudController && !b.settings.cluster.MetalLB.On():
		// Nothing would give a LoadBalancer Service an address.
		info.IngressServiceType = "NodePort"
	}
	return b.registerWithKubeadm(all)
}

// cloudGate returns the Gate that the servers already wait for, or else registers one.
func (b *builder) cloudGate() (*Gate, error) {
	if gate := b.settings.args.Gate; gate.registered() {
		if err := gate.checkSameSettings(b.settings); err != nil {
			return nil, err
		}
		return gate, nil
	}
	gate := &Gate{name: b.name, options: []pulumi.ResourceOption{b.parent()}}
	if err := gate.registerForCloud(b.ctx, b.settings, b.describe()); err != nil {
		return nil, err
	}
	return gate, nil
}

// registerForCloud has the Cloud prepare, and registers the gate for the servers that it describes.
func (g *Gate) registerForCloud(ctx *pulumi.Context, s *settings, cluster cloud.Cluster) error {
	spec, err := s.args.Cloud.Prepare(ctx, cluster)
	if err != nil {
		return err
	}
	if spec == nil || spec.APIHost == nil {
		return errors.New("the Cloud's Prepare returned no APIHost")
	}
	g.cloudSpec = *spec
	if spec.PublicAPIHost == nil {
		g.cloudSpec.PublicAPIHost = spec.APIHost
	}

	args := gateArgs{
		sizes:   map[string]string{},
		api:     withAPIPort(g.cloudSpec.PublicAPIHost),
		sshKey:  spec.SSHKey,
		protect: !spec.Unprotected,
	}
	for _, node := range s.cluster.Nodes() {
		member := cloudMember(node, spec.Nodes[node.Name])
		args.members = append(args.members, member)
		args.sizes[member.Name] = spec.Nodes[node.Name].Size
	}
	if err := g.register(ctx, s, args); err != nil {
		return err
	}
	hooks, err := g.registerRestartHooks(ctx, spec.Restarts)
	if err != nil {
		return err
	}
	g.serverOption = pulumi.Composite(pulumi.DependsOn([]pulumi.Resource{g.check}), hooks)
	return nil
}

func cloudMember(node config.Node, spec cloud.ServerSpec) bindings.MemberArgs {
	return bindings.MemberArgs{
		Name: cmp.Or(spec.Hostname, node.Name),
		Role: node.Role,
		// A change of this text replaces the node.
		Server: pulumi.String(fmt.Sprint("generation ", cmp.Or(spec.Generation, 1))),
	}
}

// cloudServers checks what the Cloud returned, and joins it with the nodes of the settings.
func (b *builder) cloudServers(gate *Gate, made *cloud.Servers) (*servers, error) {
	if made == nil {
		return nil, errors.New("the Cloud's Servers returned nothing")
	}
	if made.Ingress != nil && made.Ingress.Address == nil {
		return nil, errors.New("the Cloud's Servers returned an Ingress without an Address")
	}
	spec, user := gate.cloudSpec, cmp.Or(made.User, "root")
	all := &servers{
		gate:           gate,
		cloud:          b.settings.args.Cloud,
		endpoint:       withAPIPort(spec.APIHost),
		publicHost:     spec.PublicAPIHost,
		endpointReady:  made.APIReady,
		authorizedKeys: made.AuthorizedKeys,
		prepare:        true,
	}
	for _, network := range made.Networks {
		all.networks = append(all.networks, pulumi.String(network.String()))
	}
	for _, node := range b.settings.cluster.Nodes() {
		machine := made.Nodes[node.Name]
		server, err := cloudServer(node, spec.Nodes[node.Name], machine, user)
		if err != nil {
			return nil, err
		}
		all.nodes = append(all.nodes, server)
		if machine.ProviderIDPrefix != "" {
			all.needCloudController = true
		}
		if machine.PublicAddress != nil {
			all.networks = append(all.networks, pulumi.Sprintf("%s/32", machine.PublicAddress))
		}
		if len(made.Networks) == 0 {
			all.networks = append(all.networks, pulumi.Sprintf("%s/32", machine.PrivateAddress))
		}
	}
	if made.Bastion != nil {
		bastion, err := cloudServer(config.Node{Name: config.Bastion}, spec.Bastion, *made.Bastion, user)
		if err != nil {
			return nil, err
		}
		all.bastion = &bastion
	}
	return all, nil
}

func cloudServer(node config.Node, spec cloud.ServerSpec, machine cloud.Server, user string) (server, error) {
	if machine.ID == nil || machine.PrivateAddress == nil {
		return server{}, fmt.Errorf("the Cloud's Servers returned no ID or no PrivateAddress for %q", node.Name)
	}
	joined := server{
		key:            node.Name,
		node:           node,
		member:         cloudMember(node, spec),
		login:          bindings.RouteArgs{Address: machine.PrivateAddress, Port: sshPort, User: user},
		privateAddress: machine.PrivateAddress,
		machineID:      machine.ID,
		providerID:     providerID(machine),
		sshReady:       machine.SSHReady,
	}
	joined.node.Name = joined.member.Name
	if machine.PublicAddress != nil {
		joined.login.Address = machine.PublicAddress
	}
	return joined, nil
}

// providerID returns the providerID input of a node. The empty string says that there is no cloud controller.
func providerID(machine cloud.Server) pulumi.StringInput {
	switch {
	case providerIDIsImplied(machine):
		return nil
	case machine.ProviderIDPrefix == "":
		return pulumi.String("")
	default:
		return pulumi.Sprintf("%s%s", machine.ProviderIDPrefix, machine.ID)
	}
}
