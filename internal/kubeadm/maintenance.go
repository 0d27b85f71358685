package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm/lease"
)

// maintenanceLease holds the cluster's lease for one operation. No node is taken out of service without it.
type maintenanceLease struct {
	api apiClient
	// owner tells this operation from another that works on the same node.
	owner    string
	runStart time.Time
	limits   *limits
	report   reporter
}

// claim describes this operation's share of the lease for one node. A control plane needs the lease to itself.
func (l *maintenanceLease) claim(node string, role config.Role) lease.Claim {
	return lease.Claim{
		Leases:    l.api.Leases(metav1.NamespaceSystem),
		Node:      node,
		Owner:     l.owner,
		Exclusive: role == config.ControlPlane,
		MaxNodes:  l.limits.MaxUnavailable,
		Duration:  max(l.limits.stepTimeout()/5, 5*time.Second),
		RunStart:  l.runStart,
	}
}

// acquire waits until the lease has room for a node and check passes. The caller must renew and release the claim.
func (l *maintenanceLease) acquire(
	ctx context.Context, node string, role config.Role, check lease.Check,
) (lease.Claim, error) {
	claim := l.claim(node, role)
	progress := func(message string) { l.report.progressf("%s", message) }
	err := claim.Acquire(ctx, l.limits.stepTimeout()/2, progress, check)
	return claim, err
}

// hold acquires the lease for a node, does the work and releases the lease. The work's context ends if the lease is
// lost. If the work fails, the nodes that are waiting for the lease give up.
func (l *maintenanceLease) hold(
	ctx context.Context, node string, role config.Role, check lease.Check, work func(context.Context) error,
) error {
	claim, err := l.acquire(ctx, node, role, check)
	if err != nil {
		return err
	}
	held, stopRenewing := claim.KeepAlive(ctx)
	err = work(held)
	cause := context.Cause(held)
	if err != nil && errors.Is(cause, lease.ErrLost) {
		err = fmt.Errorf("%w, so the work on it was stopped; run `up` again\n%w", cause, err)
	}
	stopRenewing()
	release(ctx, claim, err != nil)
	return err
}

// release gives a claim up, even if the run is being cancelled. It ignores a failure, because the claim then expires.
func release(ctx context.Context, claim lease.Claim, failed bool) {
	_ = claim.Release(context.WithoutCancel(ctx), failed)
}

// isHeldFor reports whether any operation, of any run, holds the lease for a worker.
func (l *maintenanceLease) isHeldFor(ctx context.Context, worker string) (bool, error) {
	return l.claim(worker, config.Worker).Held(ctx)
}
