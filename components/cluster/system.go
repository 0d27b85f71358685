package cluster

import (
	"errors"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cloud"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/csrapprover"
	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/protocol/bindings"
)

// This file has what only a cluster that kubeadm built runs in kube-system. On any other, each function does nothing.

// cloudController comes before all else, because nodes take no pods until it has seen them.
func (n *networking) cloudController() ([]pulumi.Resource, error) {
	servers := n.bare.servers
	if servers == nil || servers.cloud == nil {
		return nil, nil
	}
	controller, err := servers.cloud.CloudController(n.ctx, n.cloudTarget(nil))
	if err != nil {
		return nil, err
	}
	if servers.needCloudController && len(controller) == 0 {
		return nil, errors.New("the Cloud's servers have a ProviderIDPrefix, so the nodes would wait for a cloud " +
			"controller, but its CloudController returned none; install one, or leave the prefix empty")
	}
	return controller, nil
}

func (n *networking) storageDriver(after []pulumi.Resource) error {
	servers := n.bare.servers
	if servers == nil || servers.cloud == nil {
		return nil
	}
	return servers.cloud.StorageDriver(n.ctx, n.cloudTarget(after))
}

func (n *networking) cloudTarget(after []pulumi.Resource) cloud.Target {
	return cloud.Target{
		Cluster:    cloud.Cluster{Name: n.name, Parent: n, Settings: n.settings},
		After:      after,
		Kubeconfig: n.bare.kubeconfig,
		UID:        n.bare.uid,
		Charts:     n.info.Charts,
	}
}

// certificateApprover returns what metrics-server must wait for, because that verifies the kubelets' certificates.
func (n *networking) certificateApprover(after []pulumi.Resource) ([]pulumi.Resource, error) {
	servers := n.bare.servers
	if servers == nil || !n.settings.Kubeadm.Approves() {
		return nil, nil
	}
	var nodeNames []string
	for _, server := range servers.nodes {
		nodeNames = append(nodeNames, server.node.Name)
	}
	target := kubesystem.Target{
		Ctx:    n.ctx,
		Name:   n.name,
		Parent: n,
		After:  after,
		Charts: n.info.Charts,
	}.On(n.settings)
	approver, err := csrapprover.Install(target, nodeNames, servers.networks)
	if err != nil {
		return nil, err
	}
	return []pulumi.Resource{approver}, nil
}

// coreDNS keeps one drain or one lost node from taking all of the DNS pods that kubeadm made.
func (n *networking) coreDNS(after []pulumi.Resource) error {
	if n.bare.servers == nil {
		return nil
	}
	suitableNodes := 0
	for _, server := range n.bare.servers.nodes {
		if !slices.ContainsFunc(server.node.Taints, protocol.RepelsCoreDNS) {
			suitableNodes++
		}
	}
	_, err := bindings.NewCoreDNS(n.ctx, n.name+"-coredns", bindings.CoreDNSArgs{
		Kubeconfig: n.bare.kubeconfig,
		Redundant:  suitableNodes > 1,
		Wait:       n.settings.CNI == config.CNICilium,
	}, pulumi.Parent(n), pulumi.DependsOn(after))
	return err
}
