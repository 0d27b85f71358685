package kubeadm

import (
	"context"
	"slices"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// rosterTimeout is short, since a stack's first bastion comes before its cluster.
const rosterTimeout = 5 * time.Second

// SwitchBastion leads the roster's routes through a new bastion. A control plane that is replaced in the same run
// leaves etcd through the others, before the Bootstrap can publish their new routes.
func (c *Cluster) SwitchBastion(ctx context.Context, bastion protocol.Route) error {
	if !c.hasRoster(ctx) {
		return nil
	}
	return editRoster(ctx, c.api, func(r *roster) {
		r.Bastion = &bastion
		for i, peer := range r.Peers {
			old := peer.Route.Via
			if old != nil && old.HostKey != bastion.HostKey && !slices.Contains(r.OldBastions, old.HostKey) {
				r.OldBastions = append(r.OldBastions, old.HostKey)
			}
			r.Peers[i].Route.Via = &bastion
		}
	})
}

// rerouted mends a route through an old bastion, as a node has whose turn in a rebuild is still to come.
func (r roster) rerouted(route protocol.Route) protocol.Route {
	if route.Via != nil && slices.Contains(r.OldBastions, route.Via.HostKey) {
		route.Via = r.Bastion
	}
	return route
}

func (c *Cluster) hasRoster(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, rosterTimeout)
	defer cancel()
	_, err := c.roster(ctx, c.api)
	return err == nil
}
