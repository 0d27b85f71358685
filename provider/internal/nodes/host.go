package nodes

import (
	"cmp"
	"context"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Host is a server that is ready for a node. It keeps the host key that the server showed at first contact.
type Host struct {
	lifecycle.Passive[protocol.Host, protocol.Pinned]
}

// Schema makes a new server the only way to a new host key.
func (Host) Schema() lifecycle.Schema {
	return lifecycle.Schema{Immutable: protocol.Immutable[protocol.HostType]}
}

// Create keeps the key even if a later step fails.
func (Host) Create(ctx context.Context, _ string, in protocol.Host) (string, protocol.Pinned, error) {
	out, err := prepare(ctx, in, in.Login)
	if out.Route.HostKey != "" {
		err = lifecycle.Unfinished(err)
	}
	return in.Name, out, err
}

// Update holds the host to its key.
func (Host) Update(ctx context.Context, current lifecycle.Instance[protocol.Host, protocol.Pinned], next protocol.Host) (protocol.Pinned, error) {
	route, pinned := next.Login, current.Outputs.Route
	route.HostKey = cmp.Or(route.HostKey, pinned.HostKey)
	if next.Machine != "" {
		route.User = pinned.User // a new name is for new servers
	}
	if via := route.Via; via != nil && pinned.Via != nil && via.Address == pinned.Via.Address && via.Port == pinned.Via.Port {
		via.HostKey = cmp.Or(via.HostKey, pinned.Via.HostKey)
	}
	out, err := prepare(ctx, next, route)
	out.Route = cmp.Or(out.Route, pinned)
	return out, lifecycle.Unfinished(err)
}

func prepare(ctx context.Context, in protocol.Host, route protocol.Route) (out protocol.Pinned, err error) {
	err = on(ctx, in.Connection, func(c *kubeadm.Cluster) error {
		out.Route, err = c.Prepare(ctx, in, route)
		isBastion := in.Software == nil
		if err != nil || !isBastion {
			return err
		}
		return c.FollowBastion(ctx, out.Route)
	})
	return out, err
}

// Delete resets a host that outlasts the stack.
func (Host) Delete(ctx context.Context, current lifecycle.Instance[protocol.Host, protocol.Pinned]) error {
	return on(ctx, current.Inputs.Connection, func(c *kubeadm.Cluster) error { return c.Release(ctx, current.Inputs, current.Outputs.Route) })
}
