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
	lifecycle.Passive[protocol.Node, protocol.NodeOutputs]
	// Restore is a restore that is under way.
	Restore *kubeadm.Pending

	mu sync.Mutex
	// listings are by the cluster's API address, so that a run lists the nodes once and not for each node.
	listings map[string]listing
}

type nodeInstance = lifecycle.Instance[protocol.Node, protocol.NodeOutputs]

// listing is the result of one attempt to list a cluster's nodes.
type listing struct {
	at      time.Time
	settled map[string]bool
	err     error
}

const (
	listingLifetime = 30 * time.Second
	listingTimeout  = 5 * time.Second
)

// Schema makes a node leave before its server is replaced.
func (*Node) Schema() lifecycle.Schema {
	return lifecycle.Schema{Immutable: protocol.Immutable[protocol.NodeType]}
}

// Create joins the node, or adopts it. A node that fails stays in the state, so that it can be removed in good order.
func (*Node) Create(ctx context.Context, _ string, in protocol.Node) (string, protocol.NodeOutputs, error) {
	err := reconcile(ctx, in)
	return in.Name, protocol.NodeOutputs{}, lifecycle.Unfinished(err)
}

// Update brings the node in line with its inputs.
func (*Node) Update(ctx context.Context, _ nodeInstance, next protocol.Node) (protocol.NodeOutputs, error) {
	err := reconcile(ctx, next)
	return protocol.NodeOutputs{}, lifecycle.Unfinished(err)
}

func reconcile(ctx context.Context, in protocol.Node) error {
	cluster, err := open(ctx, in.Connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	return cluster.ReconcileNode(ctx, in)
}

// Read records how the node has drifted. A host that does not answer is kept as it was, and never taken for gone.
func (*Node) Read(ctx context.Context, current nodeInstance) (protocol.NodeOutputs, error) {
	cluster, err := open(ctx, current.Inputs.Connection)
	if err != nil {
		return current.Outputs, err
	}
	defer cluster.Close()
	drift, err := cluster.Drift(ctx, current.Inputs)
	if err != nil {
		lifecycle.NotChecked(ctx, "node "+current.Inputs.Name+" is kept as it was, since it cannot be seen", err)
		return current.Outputs, nil
	}
	if drift != "" {
		lifecycle.Warn(ctx, drift+"; `up` mends that")
	}
	return protocol.NodeOutputs{Drift: drift}, nil
}

// Inspect asks to update a node that has drifted, or that an interrupted run left half done, even if the edit was
// undone since.
func (n *Node) Inspect(ctx context.Context, current nodeInstance, _ protocol.Node) (lifecycle.Change, error) {
	if current.Outputs.Drift != "" {
		return lifecycle.Change{Property: "drift"}, nil
	}
	nodes := n.cachedListing(ctx, current.Inputs.Connection)
	if nodes.err == nil && !nodes.settled[current.Inputs.Name] {
		return lifecycle.Change{Property: "membership"}, nil
	}
	return lifecycle.Change{}, nil
}

func (n *Node) cachedListing(ctx context.Context, connection protocol.Connection) listing {
	n.mu.Lock()
	defer n.mu.Unlock()
	if cached := n.listings[connection.API]; time.Since(cached.at) < listingLifetime {
		return cached
	}
	settled, err := settledNodes(ctx, connection)
	if err != nil {
		lifecycle.NotChecked(ctx, "which nodes are in the cluster", err)
	}
	if n.listings == nil {
		n.listings = map[string]listing{}
	}
	n.listings[connection.API] = listing{at: time.Now(), settled: settled, err: err}
	return n.listings[connection.API]
}

func settledNodes(ctx context.Context, connection protocol.Connection) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	cluster, err := open(ctx, connection)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	return cluster.SettledNodes(ctx)
}

// Delete removes the node from the cluster, for a scale-in or a replacement. A destroy skips it.
func (n *Node) Delete(ctx context.Context, current nodeInstance) error {
	in := current.Inputs
	if n.Restore.For(in.Identity) != nil {
		// There is no cluster to leave, and the restore removes the node from the restored one.
		return nil
	}
	cluster, err := open(ctx, in.Connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	member := protocol.Member{Name: in.Name, Role: in.Role, Server: in.Server, Address: in.PrivateAddress}
	return cluster.RemoveNode(ctx, member, in.Route)
}
