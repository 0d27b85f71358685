package nodes

import (
	"context"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Bootstrap is the cluster itself. No edit replaces it, and only its creation can start one.
type Bootstrap struct {
	lifecycle.Passive[protocol.Bootstrap, protocol.BootstrapOutputs]
	// Restore is a restore that is under way, which Update carries out.
	Restore *kubeadm.Pending
}

type bootstrapInstance = lifecycle.Instance[protocol.Bootstrap, protocol.BootstrapOutputs]

// Create starts the cluster, finishes a start that was interrupted, or adopts the cluster if it runs already.
func (Bootstrap) Create(
	ctx context.Context, _ string, in protocol.Bootstrap,
) (string, protocol.BootstrapOutputs, error) {
	cluster, err := open(ctx, in.Connection)
	if err != nil {
		return "", protocol.BootstrapOutputs{}, err
	}
	defer cluster.Close()
	uid, err := cluster.Bootstrap(ctx, in)
	return in.ControlPlane.Name, protocol.BootstrapOutputs{UID: uid}, err
}

// Inspect refuses an edit of the fixed settings, for which it needs no cluster. It asks for an update to restore.
func (b Bootstrap) Inspect(
	_ context.Context, current bootstrapInstance, next protocol.Bootstrap,
) (lifecycle.Change, error) {
	if err := kubeadm.CheckFixed(current.Inputs.ClusterSpec.Fixed, next.ClusterSpec.Fixed); err != nil {
		return lifecycle.Change{}, err
	}
	if b.Restore.For(next.Identity) != nil {
		return lifecycle.Change{Property: "data"}, nil
	}
	return lifecycle.Change{}, nil
}

// Update stores the settings in the cluster, or restores it.
func (b Bootstrap) Update(
	ctx context.Context, current bootstrapInstance, next protocol.Bootstrap,
) (protocol.BootstrapOutputs, error) {
	cluster, err := open(ctx, next.Connection)
	if err != nil {
		return current.Outputs, err
	}
	defer cluster.Close()
	snapshot := b.Restore.For(next.Identity)
	if snapshot == nil {
		return current.Outputs, cluster.UpdateSettings(ctx, next)
	}
	if err := cluster.Restore(ctx, current.Inputs, next, *snapshot); err != nil {
		return current.Outputs, err
	}
	b.Restore.Done()
	return current.Outputs, nil
}

// Delete warns of what the cluster leaves behind, such as its volumes at the cloud.
func (Bootstrap) Delete(ctx context.Context, current bootstrapInstance) error {
	cluster, err := open(ctx, current.Inputs.Connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	cluster.Teardown(ctx, current.Inputs)
	return nil
}
