package nodes

import (
	"context"
	"sync"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Node is a member of the cluster.
type Node struct {
	lifecycle.Passive[protocol.Node, protocol.Joined]
	Restore *kubeadm.Pending

	mu sync.Mutex
	// seen is by the cluster's API, so that a run lists the nodes once and not for each.
	seen map[string]listing
}

type listing struct {
	at      time.Time
	settled map[string]bool
	err     error
}

const listingLasts, listingTimeout = 30 * time.Second, 5 * time.Second

// Schema makes a node leave before its server is replaced.
func (*Node) Schema() lifecycle.Schema {
	return lifecycle.Schema{Immutable: protocol.Immutable[protocol.NodeType]}
}

// Create joins or adopts. A node that fails stays in the state, so that it can be removed in good order.
func (n *Node) Create(ctx context.Context, _ string, in protocol.Node) (string, protocol.Joined, error) {
	out, err := n.Update(ctx, lifecycle.Instance[protocol.Node, protocol.Joined]{}, in)
	return in.Name, out, err
}

// Update does what the node lacks.
func (*Node) Update(ctx context.Context, _ lifecycle.Instance[protocol.Node, protocol.Joined], next protocol.Node) (protocol.Joined, error) {
	return protocol.Joined{}, lifecycle.Unfinished(on(ctx, next.Connection, func(c *kubeadm.Cluster) error { return c.Reconcile(ctx, next) }))
}

// Read never takes a silent host for one that is gone.
func (*Node) Read(ctx context.Context, current lifecycle.Instance[protocol.Node, protocol.Joined]) (protocol.Joined, error) {
	out := current.Outputs
	err := on(ctx, current.Inputs.Connection, func(c *kubeadm.Cluster) error {
		if drift, err := c.Drift(ctx, current.Inputs); err != nil {
			lifecycle.Warn(ctx, "kept as it was, since it cannot be seen: "+err.Error())
		} else if out.Drift = drift; drift != "" {
			lifecycle.Warn(ctx, drift+"; `up` mends that")
		}
		return nil
	})
	return out, err
}

// Inspect finds a node that an interrupted run has left, even if its edit was undone since.
func (n *Node) Inspect(ctx context.Context, current lifecycle.Instance[protocol.Node, protocol.Joined], _ protocol.Node) (lifecycle.Change, error) {
	if current.Outputs.Drift != "" {
		return lifecycle.Change{Property: "drift"}, nil
	}
	if seen := n.list(ctx, current.Inputs.Connection); seen.err == nil && !seen.settled[current.Inputs.Name] {
		return lifecycle.Change{Property: "membership"}, nil
	}
	return lifecycle.Change{}, nil
}

func (n *Node) list(ctx context.Context, reach protocol.Connection) listing {
	n.mu.Lock()
	defer n.mu.Unlock()
	seen := n.seen[reach.API]
	if time.Since(seen.at) < listingLasts {
		return seen
	}
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	seen.err = on(ctx, reach, func(c *kubeadm.Cluster) (err error) {
		seen.settled, err = c.Settled(ctx)
		return err
	})
	if seen.at = time.Now(); n.seen == nil {
		n.seen = map[string]listing{}
	}
	n.seen[reach.API] = seen
	return seen
}

// Delete is a scale-in or a replacement. A destroy skips it.
func (n *Node) Delete(ctx context.Context, current lifecycle.Instance[protocol.Node, protocol.Joined]) error {
	in := current.Inputs
	if n.Restore.For(in.Identity) != nil {
		return nil // there is no cluster to leave, and the restored one forgets it
	}
	return on(ctx, in.Connection, func(c *kubeadm.Cluster) error {
		return c.Leave(ctx, protocol.Member{Name: in.Name, Role: in.Role, Server: in.Server, Address: in.PrivateAddress}, in.Route)
	})
}
