// Package nodes holds the resources of a cluster that kubeadm builds. They only map Pulumi's calls to package kubeadm.
package nodes

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// began is when the run began. An operation that the engine starts late must still see an earlier node's failure.
var began = time.Now()

// on runs one operation, with its progress in the engine's output.
func on(ctx context.Context, reach protocol.Connection, do func(*kubeadm.Cluster) error) error {
	c, err := kubeadm.Open(reach, kubeadm.Env{
		Began:    began,
		Progress: func(message string) { lifecycle.Progress(ctx, message) },
		Warn:     func(message string) { lifecycle.Warn(ctx, message) },
	})
	if err != nil {
		return err
	}
	defer c.Close()
	return do(c)
}

// ClusterCheck refuses unsafe edits, already in a preview. Every server and host waits for it.
type ClusterCheck struct {
	lifecycle.Passive[protocol.ClusterCheck, struct{}]
	// Restore makes every edit moot: the cluster is about to be built anew.
	Restore *kubeadm.Pending
	// OneRun is set under plain Pulumi, where nobody splits a rebuild into batches.
	OneRun bool
}

// Create only lets the state remember.
func (ClusterCheck) Create(context.Context, string, protocol.ClusterCheck) (string, struct{}, error) {
	return "outline", struct{}{}, nil
}

// Inspect asks the cluster at its old address, which may be what the edit changes. If that is silent, the
// Bootstrap checks again, and nothing passes the gate.
func (o ClusterCheck) Inspect(ctx context.Context, current lifecycle.Instance[protocol.ClusterCheck, struct{}], next protocol.ClusterCheck) (lifecycle.Change, error) {
	edited := !reflect.DeepEqual(current.Inputs.ClusterSpec, next.ClusterSpec)
	if !edited && !o.OneRun || o.Restore.For(next.Identity) != nil {
		return lifecycle.Change{}, nil
	}
	reach := current.Inputs.Connection
	reach.MaxUnavailable = next.MaxUnavailable
	err := on(ctx, reach, func(c *kubeadm.Cluster) error {
		if edited {
			if err := c.Check(ctx, next.ClusterSpec); err != nil || !o.OneRun {
				return err
			}
		}
		// Even without an edit, since a rebuild that was cut leaves batches to do.
		return c.CheckOneRun(ctx, current.Inputs, next)
	})
	if errors.Is(err, kubeadm.ErrUnchecked) {
		if edited {
			lifecycle.Warn(ctx, err.Error())
		}
		return lifecycle.Change{}, nil
	}
	return lifecycle.Change{}, err
}

// Update tells the cluster.
func (o ClusterCheck) Update(ctx context.Context, _ lifecycle.Instance[protocol.ClusterCheck, struct{}], next protocol.ClusterCheck) (struct{}, error) {
	if o.Restore.For(next.Identity) != nil {
		return struct{}{}, nil
	}
	err := on(ctx, next.Connection, func(c *kubeadm.Cluster) error { return c.Accept(ctx, next.ClusterSpec) })
	if errors.Is(err, kubeadm.ErrUnchecked) {
		err = nil
	}
	return struct{}{}, err
}

// Bootstrap is the cluster itself. No edit replaces it, and only its creation can start one.
type Bootstrap struct {
	lifecycle.Passive[protocol.Bootstrap, protocol.Started]
	Restore *kubeadm.Pending
}

// Create starts, finishes or adopts the cluster.
func (Bootstrap) Create(ctx context.Context, _ string, in protocol.Bootstrap) (string, protocol.Started, error) {
	var out protocol.Started
	err := on(ctx, in.Connection, func(c *kubeadm.Cluster) (err error) {
		out.UID, err = c.Start(ctx, in)
		return err
	})
	return in.ControlPlane.Name, out, err
}

// Inspect refuses what it can without the cluster.
func (b Bootstrap) Inspect(_ context.Context, current lifecycle.Instance[protocol.Bootstrap, protocol.Started], next protocol.Bootstrap) (lifecycle.Change, error) {
	var change lifecycle.Change
	if b.Restore.For(next.Identity) != nil {
		change.Property = "data"
	}
	return change, kubeadm.CheckFixed(current.Inputs.ClusterSpec.Fixed, next.ClusterSpec.Fixed)
}

// Update stores the settings in the cluster, or restores it.
func (b Bootstrap) Update(ctx context.Context, current lifecycle.Instance[protocol.Bootstrap, protocol.Started], next protocol.Bootstrap) (protocol.Started, error) {
	return current.Outputs, on(ctx, next.Connection, func(c *kubeadm.Cluster) error {
		snapshot := b.Restore.For(next.Identity)
		if snapshot == nil {
			return c.Follow(ctx, next)
		}
		err := c.Restore(ctx, current.Inputs, next, *snapshot)
		if err == nil {
			b.Restore.Done()
		}
		return err
	})
}

// Delete says what is left.
func (Bootstrap) Delete(ctx context.Context, current lifecycle.Instance[protocol.Bootstrap, protocol.Started]) error {
	return on(ctx, current.Inputs.Connection, func(c *kubeadm.Cluster) error {
		c.End(ctx, current.Inputs)
		return nil
	})
}

// Access is the administrator's kubeconfig.
type Access struct {
	lifecycle.Passive[protocol.Admin, protocol.Issued]
}

// Schema keeps the kubeconfig secret.
func (Access) Schema() lifecycle.Schema { return lifecycle.Schema{Secret: []string{"kubeconfig"}} }

// Create issues it.
func (Access) Create(_ context.Context, _ string, in protocol.Admin) (string, protocol.Issued, error) {
	id, err := pki.Parse(in.Identity)
	if err != nil {
		return "", protocol.Issued{}, err
	}
	lifetime := time.Duration(in.Days) * 24 * time.Hour
	out := protocol.Issued{Access: protocol.Access{Endpoint: "https://" + in.API, UID: in.Cluster, Status: protocol.Running}, RenewAfter: time.Now().Add(lifetime / 2)}
	out.Kubeconfig, err = id.Kubeconfig(in.Name, out.Endpoint, lifetime)
	return in.Name, out, err
}

// Inspect asks for a new one halfway through its life.
func (Access) Inspect(_ context.Context, current lifecycle.Instance[protocol.Admin, protocol.Issued], _ protocol.Admin) (lifecycle.Change, error) {
	if time.Now().After(current.Outputs.RenewAfter) {
		return lifecycle.Change{Property: "kubeconfig"}, nil
	}
	return lifecycle.Change{}, nil
}

// Update issues a new one.
func (a Access) Update(ctx context.Context, _ lifecycle.Instance[protocol.Admin, protocol.Issued], next protocol.Admin) (protocol.Issued, error) {
	_, out, err := a.Create(ctx, "", next)
	return out, err
}
