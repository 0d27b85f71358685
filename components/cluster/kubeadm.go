package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// installer registers a cluster that kubeadm builds on a fleet. Hosts are prepared all at once, control planes
// join in turn, and then workers all at once.
type installer struct {
	*fleet
	ctx    *pulumi.Context
	name   string
	parent pulumi.ResourceOption
	s      config.Cluster
	charts config.Charts
	// backup is nil without backups.
	backup pulumi.Map
}

// prepared is a protocol.Host.
type prepared struct {
	pulumi.CustomResourceState

	Route  pulumi.MapOutput    `pulumi:"route"`
	Server pulumi.StringOutput `pulumi:"server"`
}

// started is a protocol.Bootstrap.
type started struct {
	pulumi.CustomResourceState

	UID pulumi.StringOutput `pulumi:"uid"`
}

// install returns the access to the cluster, the resource that is the cluster, and its nodes.
func (b installer) install() (access *backing, bootstrap *started, nodes []pulumi.Resource, err error) {
	hosts, err := b.hosts()
	if err != nil {
		return nil, nil, nil, err
	}
	if bootstrap, err = b.bootstrap(hosts); err != nil {
		return nil, nil, nil, err
	}
	// Deletes are ordered by direct edges alone, so each control plane depends on all before it.
	before := []pulumi.Resource{bootstrap}
	for i, s := range b.servers {
		later := b.gate.reach(b.place(s, hosts[i]))
		maps.Copy(later, b.setupOutputs(s.node.Role))
		in := protocol.Node{Connection: b.gate.limits(), Placement: protocol.Placement{Node: s.node}, Setup: b.setup(s.node.Role)}
		node, err := protocol.Register(b.ctx, protocol.NodeType, b.name+"-"+s.key, in, later, b.parent, pulumi.DependsOn(slices.Clone(before)), pulumi.DeletedWith(bootstrap))
		if err != nil {
			return nil, nil, nil, err
		}
		if nodes = append(nodes, node); s.node.Role == config.ControlPlane {
			before = append(before, node)
		}
	}
	access = &backing{}
	err = protocol.RegisterInto(b.ctx, protocol.AccessType, b.name, protocol.Admin{Name: b.s.Name, Days: b.s.Kubeadm.KubeconfigDays},
		pulumi.Map{"identity": pulumi.ToSecret(b.gate.identity), "api": b.gate.api, "cluster": bootstrap.UID},
		access, b.parent, pulumi.AdditionalSecretOutputs([]string{"kubeconfig"}))
	return access, bootstrap, nodes, err
}

func (b installer) hosts() ([]*prepared, error) {
	register := func(s server, in protocol.Host) (*prepared, error) {
		in.Connection, in.Member, in.AuthorizedKeys = b.gate.limits(), s.member, slices.Sorted(slices.Values(b.authorizedKeys))
		later, host := b.gate.reach(pulumi.Map{"login": s.login}), &prepared{}
		if s.machine != nil {
			later["machine"] = s.machine
		}
		return host, protocol.RegisterInto(b.ctx, protocol.HostType, b.name+"-"+s.key, in, later, host, b.parent,
			pulumi.DependsOn(append([]pulumi.Resource{b.gate.outline}, s.reachable...)))
	}
	var via pulumi.Input
	if b.bastion != nil {
		bastion, err := register(*b.bastion, protocol.Host{OSUpdates: b.s.Kubeadm.OSUpdates})
		if err != nil {
			return nil, err
		}
		via = bastion.Route
	}
	var hosts []*prepared
	for _, s := range b.servers {
		if via != nil {
			s.login["via"] = via
		}
		role := s.node.Role
		host, err := register(s, protocol.Host{Prepare: b.prepare, Software: new(b.software(role)), Upkeep: kubeadm.Upkeep(role)})
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, host)
	}
	return hosts, nil
}

func (b installer) bootstrap(hosts []*prepared) (*started, error) {
	var places pulumi.Array
	for i, s := range b.servers {
		if s.node.Role == config.ControlPlane {
			place, err := protocol.Inputs(s.node)
			if err != nil {
				return nil, err
			}
			maps.Copy(place, b.place(s, hosts[i]))
			places = append(places, place)
		}
	}
	if len(places)%2 == 0 {
		_ = b.ctx.Log.Warn(fmt.Sprintf("%d control planes survive no more failures than %d. Use an odd number.", len(places), len(places)-1), &pulumi.LogArgs{Resource: b.gate})
	}
	later := b.gate.reach(b.setupOutputs(config.ControlPlane))
	later["controlPlanes"] = places
	in := protocol.Bootstrap{ClusterCheck: protocol.ClusterCheck{Connection: b.gate.limits(), ClusterSpec: b.gate.wanted}, Setup: b.setup(config.ControlPlane)}
	// Every node waits for this resource, so no node is upgraded before every host has its downloads.
	after := slices.Clone(b.endpointReady)
	for _, host := range hosts {
		after = append(after, host)
	}
	bootstrap := &started{}
	return bootstrap, protocol.RegisterInto(b.ctx, protocol.BootstrapType, b.name, in, later, bootstrap,
		b.parent, pulumi.DependsOn(after), pulumi.Protect(b.gate.protect))
}

// place takes server from the Host, so that a node leaves before its host is replaced.
func (installer) place(s server, host *prepared) pulumi.Map {
	place := pulumi.Map{"server": host.Server, "route": host.Route, "privateAddress": s.privateAddress}
	if s.machine != nil {
		place["machine"] = s.machine
	}
	return place
}

func (b installer) setup(role config.Role) protocol.Setup {
	k := b.s.Kubeadm
	setup := protocol.Setup{
		Software: b.software(role), KubeletArgs: k.KubeletArgs, IgnorePreflightErrors: slices.Sorted(slices.Values(k.IgnorePreflightErrors)),
		OSUpdates: k.OSUpdates, Prepare: b.prepare,
	}
	if role == config.ControlPlane {
		setup.ControlPlane = controlPlaneSettings(b.s, b.charts.Image("registry.k8s.io"))
	}
	return setup
}

func controlPlaneSettings(s config.Cluster, registry string) *protocol.ControlPlane {
	k := s.Kubeadm
	return &protocol.ControlPlane{
		Name:                  s.Name,
		PodCIDR:               s.PodCIDR.String(),
		ServiceCIDR:           s.ServiceCIDR.String(),
		KubeProxy:             s.CNI != config.CNICilium,
		Registry:              registry,
		ExtraSANs:             slices.Compact(slices.Sorted(slices.Values(k.ExtraSANs))),
		APIServerArgs:         k.APIServerArgs,
		ControllerManagerArgs: k.ControllerManagerArgs,
		SchedulerArgs:         k.SchedulerArgs,
		AuditLog:              k.AuditLog,
		OIDC:                  k.OIDC,
		CertificateDays:       k.CertificateDays,
	}
}

// setupOutputs is the part of a protocol.Setup that comes from other resources, or is secret.
func (b installer) setupOutputs(role config.Role) pulumi.Map {
	outputs := pulumi.Map{"endpoint": b.host.ToStringOutput().ApplyT(func(host string) string { return net.JoinHostPort(host, strconv.Itoa(b.port)) })}
	if role == config.ControlPlane {
		if outputs["publicName"] = b.publicHost; b.backup != nil {
			outputs["backup"] = b.backup
		}
	}
	return outputs
}

// software has each architecture whose checksums are all known, since only a host tells which it has.
func (b installer) software(role config.Role) protocol.Software {
	source := b.s.Kubeadm.Downloads
	software := protocol.Software{
		Version: b.gate.wanted.Version, Pause: b.charts.Image("registry.k8s.io/pause:" + downloads.Pause(b.s.Minor())), Files: map[string]map[string]protocol.File{},
	}
	choice := downloads.Choice{Kubernetes: software.Version, Containerd: b.s.Kubeadm.Containerd, Runc: b.s.Kubeadm.Runc}
	for _, arch := range downloads.Architectures {
		files, known := map[string]protocol.File{}, true
		for name, path := range choice.Paths(arch) {
			if name != "etcd" || role == config.ControlPlane {
				files[name] = protocol.File{URL: cmp.Or(source.Mirror, "https:/") + "/" + path, SHA256: source.Checksum(path)}
				known = known && files[name].SHA256 != ""
			}
		}
		if known {
			software.Files[arch] = files
		}
	}
	return software
}
