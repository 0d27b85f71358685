package kubeadm

import (
	"context"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Start is [Cluster.Bootstrap].
func (c *Cluster) Start(ctx context.Context, in protocol.Bootstrap) (string, error) {
	return c.Bootstrap(ctx, in)
}

// Follow is [Cluster.UpdateSettings].
func (c *Cluster) Follow(ctx context.Context, in protocol.Bootstrap) error {
	return c.UpdateSettings(ctx, in)
}

// End is [Cluster.Teardown].
func (c *Cluster) End(ctx context.Context, in protocol.Bootstrap) { c.Teardown(ctx, in) }

// Leave is [Cluster.RemoveNode].
func (c *Cluster) Leave(ctx context.Context, member protocol.Member, route protocol.Route) error {
	return c.RemoveNode(ctx, member, route)
}

// Reconcile is [Cluster.ReconcileNode].
func (c *Cluster) Reconcile(ctx context.Context, in protocol.Node) error {
	return c.ReconcileNode(ctx, in)
}

// Prepare is [Cluster.PrepareHost].
func (c *Cluster) Prepare(ctx context.Context, in protocol.Host, route protocol.Route) (protocol.Route, error) {
	return c.PrepareHost(ctx, in, route)
}

// Release is [Cluster.ReleaseHost].
func (c *Cluster) Release(ctx context.Context, in protocol.Host, route protocol.Route) error {
	return c.ReleaseHost(ctx, in, route)
}

// Accept is [Cluster.AcceptSpec].
func (c *Cluster) Accept(ctx context.Context, spec protocol.ClusterSpec) error {
	return c.AcceptSpec(ctx, spec)
}

// FollowBastion is [Cluster.SwitchBastion].
func (c *Cluster) FollowBastion(ctx context.Context, bastion protocol.Route) error {
	return c.SwitchBastion(ctx, bastion)
}

// Members is [Cluster.EtcdMembers].
func (c *Cluster) Members(ctx context.Context, peers []Peer) (etcd.Members, error) {
	return c.EtcdMembers(ctx, peers)
}

// Settled is [Cluster.SettledNodes].
func (c *Cluster) Settled(ctx context.Context) (map[string]bool, error) { return c.SettledNodes(ctx) }
