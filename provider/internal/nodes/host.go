package nodes

import (
	"cmp"
	"context"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Host is a server that is ready for a node. It keeps the host key that the server showed at first contact.
type Host struct {
	lifecycle.Passive[protocol.Host, protocol.HostOutputs]
}

type hostInstance = lifecycle.Instance[protocol.Host, protocol.HostOutputs]

// Schema replaces the Host with its server, which is the only time that an unknown host key is accepted.
func (Host) Schema() lifecycle.Schema {
	return lifecycle.Schema{
		Immutable:   protocol.Immutable[protocol.HostType],
		DerivedFrom: map[string]string{"route": "login"},
	}
}

// Create prepares the server. The state keeps its host key even if a later step fails.
func (Host) Create(ctx context.Context, _ string, in protocol.Host) (string, protocol.HostOutputs, error) {
	route, err := prepare(ctx, in, in.Login)
	if route.HostKey != "" {
		err = lifecycle.Unfinished(err)
	}
	return in.Name, protocol.HostOutputs{Route: route}, err
}

// Update prepares the server again. It must show the host key that the state holds, unless the inputs give another.
func (Host) Update(ctx context.Context, current hostInstance, next protocol.Host) (protocol.HostOutputs, error) {
	known := current.Outputs.Route
	login := next.Login
	login.HostKey = cmp.Or(login.HostKey, known.HostKey)
	if next.Machine != "" {
		// The cloud creates the user with the server, so an edited user name applies only to new servers.
		login.User = known.User
	}
	if isSameServer(login.Via, known.Via) {
		login.Via.HostKey = cmp.Or(login.Via.HostKey, known.Via.HostKey)
	}
	route, err := prepare(ctx, next, login)
	return protocol.HostOutputs{Route: cmp.Or(route, known)}, lifecycle.Unfinished(err)
}

func isSameServer(a, b *protocol.Route) bool {
	return a != nil && b != nil && a.Address == b.Address && a.Port == b.Port
}

// prepare returns the login with the server's host key, also with an error if it got as far as seeing the key.
func prepare(ctx context.Context, in protocol.Host, login protocol.Route) (protocol.Route, error) {
	cluster, err := open(ctx, in.Connection)
	if err != nil {
		return protocol.Route{}, err
	}
	defer cluster.Close()
	route, err := cluster.PrepareHost(ctx, in, login)
	isBastion := in.Software == nil
	if err != nil || !isBastion {
		return route, err
	}
	return route, cluster.SwitchBastion(ctx, route)
}

// Delete resets a host that outlasts the stack.
func (Host) Delete(ctx context.Context, current hostInstance) error {
	cluster, err := open(ctx, current.Inputs.Connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	return cluster.ReleaseHost(ctx, current.Inputs, current.Outputs.Route)
}
