package cluster

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// installer registers the resources by which our plugin runs kubeadm on servers.
type installer struct {
	*builder
	servers *servers
	gate    *Gate
	// backup is nil if backups are off.
	backup *bindings.BackupArgs
}

// registerWithKubeadm prepares all hosts at once. Then the control planes join in turn, and the workers all at once.
func (b *builder) registerWithKubeadm(all *servers) (*bareCluster, error) {
	backup, err := b.registerBackup(all.gate)
	if err != nil {
		return nil, err
	}
	install := installer{builder: b, servers: all, gate: all.gate, backup: backup}
	hosts, err := install.registerHosts()
	if err != nil {
		return nil, err
	}
	bootstrap, err := install.registerBootstrap(hosts)
	if err != nil {
		return nil, err
	}
	nodes, err := install.registerNodes(hosts, bootstrap)
	if err != nil {
		return nil, err
	}
	access, err := bindings.NewAdminKubeconfig(b.ctx, b.name, bindings.AdminKubeconfigArgs{
		Identity: all.gate.connection.Identity,
		API:      all.gate.connection.API,
		Name:     b.settings.cluster.Name,
		Cluster:  bootstrap.UID,
		Days:     b.settings.cluster.Kubeadm.KubeconfigDays,
	}, b.parent())
	if err != nil {
		return nil, err
	}
	bare := newBareCluster(access, bootstrap)
	bare.nodes = nodes
	bare.servers = all
	return bare, nil
}

// registerHosts registers the bastion and the nodes' hosts. It returns the latter by their server's key.
func (in installer) registerHosts() (map[string]*bindings.Host, error) {
	var bastion *bindings.Host
	if in.servers.bastion != nil {
		args := in.hostArgs(*in.servers.bastion)
		args.OSUpdates = in.settings.cluster.Kubeadm.OSUpdates
		var err error
		bastion, err = in.registerHost(*in.servers.bastion, args)
		if err != nil {
			return nil, err
		}
	}
	hosts := map[string]*bindings.Host{}
	for _, server := range in.servers.nodes {
		args := in.hostArgs(server)
		args.Prepare = in.servers.prepare
		args.Software = new(in.software(server.node.Role))
		args.Upkeep = kubeadm.Upkeep(server.node.Role)
		if bastion != nil {
			args.Login.Via = bastion.Route
		}
		host, err := in.registerHost(server, args)
		if err != nil {
			return nil, err
		}
		hosts[server.key] = host
	}
	return hosts, nil
}

// hostArgs returns the inputs that the bastion and the nodes' hosts have in common.
func (in installer) hostArgs(server server) bindings.HostArgs {
	return bindings.HostArgs{
		ConnectionArgs: in.gate.connection,
		MemberArgs:     server.member,
		Login:          server.login,
		Machine:        server.machineID,
		AuthorizedKeys: slices.Sorted(slices.Values(in.servers.authorizedKeys)),
	}
}

func (in installer) registerHost(server server, args bindings.HostArgs) (*bindings.Host, error) {
	after := append([]pulumi.Resource{in.gate.check}, server.sshReady...)
	return bindings.NewHost(in.ctx, in.name+"-"+server.key, args, in.parent(), pulumi.DependsOn(after))
}

func (in installer) registerBootstrap(hosts map[string]*bindings.Host) (*bindings.Bootstrap, error) {
	// Every node waits for this resource, so no node is upgraded before every host has its downloads.
	after := slices.Clone(in.servers.endpointReady)
	var controlPlanes []bindings.PlacementArgs
	for _, server := range in.servers.nodes {
		host := hosts[server.key]
		after = append(after, host)
		if server.node.Role == config.ControlPlane {
			controlPlanes = append(controlPlanes, placement(server, host))
		}
	}
	if count := len(controlPlanes); count%2 == 0 {
		message := fmt.Sprintf("%d control planes survive no more failures than %d. Use an odd number.", count, count-1)
		_ = in.ctx.Log.Warn(message, &pulumi.LogArgs{Resource: in.gate})
	}
	return bindings.NewBootstrap(in.ctx, in.name, bindings.BootstrapArgs{
		ClusterCheckArgs: bindings.ClusterCheckArgs{
			ConnectionArgs: in.gate.connection,
			ClusterSpec:    in.gate.spec,
		},
		SetupArgs:     in.setup(config.ControlPlane),
		ControlPlanes: controlPlanes,
	}, in.parent(), pulumi.DependsOn(after), pulumi.Protect(in.gate.protect))
}

func (in installer) registerNodes(
	hosts map[string]*bindings.Host, bootstrap *bindings.Bootstrap,
) ([]pulumi.Resource, error) {
	// The engine orders deletes by direct edges alone, so each node depends on all control planes before it.
	after := []pulumi.Resource{bootstrap}
	var nodes []pulumi.Resource
	for _, server := range in.servers.nodes {
		node, err := bindings.NewNode(in.ctx, in.name+"-"+server.key, bindings.NodeArgs{
			ConnectionArgs: in.gate.connection,
			PlacementArgs:  placement(server, hosts[server.key]),
			SetupArgs:      in.setup(server.node.Role),
		}, in.parent(), pulumi.DependsOn(slices.Clone(after)), pulumi.DeletedWith(bootstrap))
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
		if server.node.Role == config.ControlPlane {
			after = append(after, node)
		}
	}
	return nodes, nil
}

// placement takes Server from the Host's outputs, so that a node leaves the cluster before its host is replaced.
func placement(server server, host *bindings.Host) bindings.PlacementArgs {
	return bindings.PlacementArgs{
		Node:           server.node,
		Server:         host.Server,
		Route:          host.Route,
		PrivateAddress: server.privateAddress,
		Machine:        server.machineID,
		ProviderID:     server.providerID,
	}
}

// setup leaves the control planes' settings out for a worker, so that editing them does not disturb the workers.
func (in installer) setup(role config.Role) bindings.SetupArgs {
	settings := in.settings.cluster.Kubeadm
	setup := bindings.SetupArgs{
		Endpoint:              in.servers.endpoint,
		Software:              in.software(role),
		KubeletArgs:           settings.KubeletArgs,
		IgnorePreflightErrors: slices.Sorted(slices.Values(settings.IgnorePreflightErrors)),
		OSUpdates:             settings.OSUpdates,
		Prepare:               in.servers.prepare,
	}
	if role == config.ControlPlane {
		setup.PublicName = in.servers.publicHost
		setup.ControlPlane = controlPlaneSettings(in.settings.cluster, in.settings.charts.Image("registry.k8s.io"))
		setup.Backup = in.backup
	}
	return setup
}

func controlPlaneSettings(cluster config.Cluster, registry string) *protocol.ControlPlane {
	settings := cluster.Kubeadm
	return &protocol.ControlPlane{
		Name:                  cluster.Name,
		PodCIDR:               cluster.PodCIDR.String(),
		ServiceCIDR:           cluster.ServiceCIDR.String(),
		KubeProxy:             cluster.CNI != config.CNICilium,
		Registry:              registry,
		ExtraSANs:             slices.Compact(slices.Sorted(slices.Values(settings.ExtraSANs))),
		APIServerArgs:         settings.APIServerArgs,
		ControllerManagerArgs: settings.ControllerManagerArgs,
		SchedulerArgs:         settings.SchedulerArgs,
		AuditLog:              settings.AuditLog,
		OIDC:                  settings.OIDC,
		CertificateDays:       settings.CertificateDays,
	}
}

// software lists the downloads of each architecture whose checksums are all known, because only a host can tell
// which architecture it has.
func (in installer) software(role config.Role) protocol.Software {
	cluster := in.settings.cluster
	software := protocol.Software{
		Version: in.gate.spec.Version,
		Pause:   in.settings.charts.Image("registry.k8s.io/pause:" + downloads.Pause(cluster.Minor())),
		Files:   map[string]map[string]protocol.File{},
	}
	choice := downloads.Choice{
		Kubernetes: software.Version,
		Containerd: cluster.Kubeadm.Containerd,
		Runc:       cluster.Kubeadm.Runc,
	}
	for _, architecture := range downloads.Architectures {
		files, complete := downloadFiles(choice.Paths(architecture), cluster.Kubeadm.Downloads, role)
		if complete {
			software.Files[architecture] = files
		}
	}
	return software
}

// downloadFiles gives each path its URL and checksum. It reports false if a checksum is not known.
func downloadFiles(
	paths map[string]string, source config.Downloads, role config.Role,
) (map[string]protocol.File, bool) {
	// A path starts with its host, so without a mirror it only lacks the scheme.
	base := cmp.Or(source.Mirror, "https:/")
	files := map[string]protocol.File{}
	for name, path := range paths {
		if name == "etcd" && role != config.ControlPlane {
			continue
		}
		checksum := source.Checksum(path)
		if checksum == "" {
			return nil, false
		}
		files[name] = protocol.File{URL: base + "/" + path, SHA256: checksum}
	}
	return files, true
}
