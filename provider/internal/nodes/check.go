package nodes

import (
	"context"
	"errors"
	"reflect"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// ClusterCheck refuses unsafe edits, already in a preview. Every server and host waits for it.
type ClusterCheck struct {
	lifecycle.Passive[protocol.ClusterCheck, struct{}]
	// Restore is a restore that is under way. No edit is refused then, since the cluster is about to be built anew.
	Restore *kubeadm.Pending
	// OneRun is set under plain Pulumi, where nothing splits a rebuild into batches.
	OneRun bool
}

type checkInstance = lifecycle.Instance[protocol.ClusterCheck, struct{}]

// Schema keeps a preview that could not check from looking like one that found nothing wrong.
func (ClusterCheck) Schema() lifecycle.Schema {
	return lifecycle.Schema{
		UncheckedWarning: "An address or a key of this cluster is not known yet, so this edit has not been checked. " +
			"`up` checks it once they are known, before it changes any node.",
	}
}

// Create has nothing to do: the state records the inputs, for Inspect to compare with.
func (ClusterCheck) Create(context.Context, string, protocol.ClusterCheck) (string, struct{}, error) {
	return "outline", struct{}{}, nil
}

// Inspect refuses an unsafe edit. A cluster that does not answer is only a warning here: the Bootstrap checks again,
// and no node is taken out of service without the cluster's lease.
func (c ClusterCheck) Inspect(
	ctx context.Context, current checkInstance, next protocol.ClusterCheck,
) (lifecycle.Change, error) {
	if c.Restore.For(next.Identity) != nil {
		return lifecycle.Change{}, nil
	}
	edited := !reflect.DeepEqual(current.Inputs.ClusterSpec, next.ClusterSpec)
	if !edited && !c.OneRun {
		return lifecycle.Change{}, nil
	}
	err := c.askCluster(ctx, current.Inputs, next, edited)
	if !errors.Is(err, kubeadm.ErrUnchecked) {
		return lifecycle.Change{}, err
	}
	if edited {
		lifecycle.Warn(ctx, err.Error())
	}
	return lifecycle.Change{}, nil
}

// askCluster connects to the cluster's old address, since the edit may change it to one that does not answer yet.
func (c ClusterCheck) askCluster(ctx context.Context, previous, next protocol.ClusterCheck, edited bool) error {
	connection := previous.Connection
	connection.MaxUnavailable = next.MaxUnavailable
	cluster, err := open(ctx, connection)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if edited {
		if err := cluster.Check(ctx, next.ClusterSpec); err != nil {
			return err
		}
	}
	if !c.OneRun {
		return nil
	}
	// This check runs even without an edit, since an interrupted rebuild leaves batches to do.
	return cluster.CheckOneRun(ctx, previous, next)
}

// Update records the new spec in the cluster, if that answers.
func (c ClusterCheck) Update(ctx context.Context, _ checkInstance, next protocol.ClusterCheck) (struct{}, error) {
	if c.Restore.For(next.Identity) != nil {
		return struct{}{}, nil
	}
	cluster, err := open(ctx, next.Connection)
	if err != nil {
		return struct{}{}, err
	}
	defer cluster.Close()
	err = cluster.AcceptSpec(ctx, next.ClusterSpec)
	if errors.Is(err, kubeadm.ErrUnchecked) {
		return struct{}{}, nil
	}
	return struct{}{}, err
}
