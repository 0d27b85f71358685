package cluster

import (
	"cmp"
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/controllers"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func (n *networking) target(after []pulumi.Resource) controllers.Target {
	var taints []string
	for _, s := range n.fleet.servers {
		for _, taint := range s.node.Taints {
			if s.node.Role == config.ControlPlane && taint.Key != config.ControlPlaneKey {
				taints = append(taints, taint.Key)
			}
		}
	}
	return controllers.Target{
		Ctx: n.ctx, Name: n.name, Parent: n, After: after, Charts: n.info.Charts, Timeout: n.settings.Kubeadm.Timeout,
		ControlPlanes: config.CountControlPlanes(n.settings.Nodes()), Wait: n.settings.CNI == config.CNICilium, Taints: slices.Compact(slices.Sorted(slices.Values(taints))),
	}
}

func (n *networking) cloud() (controllers.UpCloud, error) {
	u := n.machines.Settings
	if u.ClusterCredentials == nil && !n.ctx.DryRun() {
		return controllers.UpCloud{}, errors.New("upcloud.clusterCredentials: is required; set it to a sub-account for the controllers in the cluster")
	}
	credentials := cmp.Or(u.ClusterCredentials, &config.Credentials{Username: "unset", Password: "unset"})
	return controllers.UpCloud{
		ClusterName: n.settings.Name, ClusterID: n.backing.UID, Zone: u.Zone, LoadBalancerPlan: u.LoadBalancer.Plan,
		Username: pulumi.String(credentials.Username), Password: credentials.Password.Output(), APIHost: n.fleet.host, APIPort: n.fleet.port,
	}, nil
}

// cloudController comes before all else: nodes take no pods until it has seen them.
func (n *networking) cloudController() ([]pulumi.Resource, error) {
	if n.fleet == nil || n.machines == nil {
		return nil, nil
	}
	cloud, err := n.cloud()
	if err != nil {
		return nil, err
	}
	controller, err := controllers.CloudController(n.target(nil), cloud)
	return []pulumi.Resource{controller}, err
}

// nodeServices are the storage driver and the approver of kubelets' certificates. It returns the approver, for
// metrics-server to wait for.
func (n *networking) nodeServices(network []pulumi.Resource) ([]pulumi.Resource, error) {
	if n.fleet == nil {
		return nil, nil
	}
	var (
		names    []string
		networks pulumi.StringArray
	)
	for _, s := range n.fleet.servers {
		names = append(names, s.node.Name)
		if n.machines == nil {
			networks = append(networks, pulumi.String(s.member.Address+"/32"))
		} else if s.publicAddress != nil {
			networks = append(networks, pulumi.Sprintf("%s/32", s.publicAddress))
		}
	}
	if n.machines != nil {
		if networks = append(networks, pulumi.String(n.machines.Settings.NetworkCIDR.String())); n.machines.Settings.IPv6 {
			networks = append(networks, pulumi.String(config.AllIPv6.String()))
		}
		cloud, err := n.cloud()
		if err == nil {
			err = controllers.Storage(n.target(network), cloud)
		}
		if err != nil {
			return nil, err
		}
	}
	if !n.settings.Kubeadm.Approves() {
		return nil, nil
	}
	approver, err := controllers.Approver(n.target(network), names, networks)
	return []pulumi.Resource{approver}, err
}

// coreDNS keeps one drain or one lost node from taking all of the DNS pods that kubeadm made.
func (n *networking) coreDNS(network []pulumi.Resource) error {
	if n.fleet == nil {
		return nil
	}
	nodes := 0
	for _, s := range n.fleet.servers {
		if !slices.ContainsFunc(s.node.Taints, protocol.RepelsCoreDNS) {
			nodes++
		}
	}
	in := protocol.CoreDNS{Redundant: nodes > 1, Wait: n.settings.CNI == config.CNICilium}
	_, err := protocol.Register(n.ctx, protocol.CoreDNSType, n.name+"-coredns", in, protocol.In(n.info.Kubeconfig),
		pulumi.Parent(n), pulumi.DependsOn(network))
	return err
}
