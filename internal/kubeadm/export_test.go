package kubeadm

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/config"
)

// WhileDrained acquires the lease for a worker, drains the worker and calls work.
func (c *Cluster) WhileDrained(ctx context.Context, name string, work func(context.Context) error) error {
	node, err := c.api.Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	checkBudget := func(leaseHolders []string) error { return c.budget.admitWorker(ctx, name, leaseHolders) }
	return c.lease.hold(ctx, name, config.Worker, checkBudget, func(ctx context.Context) error {
		if err := c.drainer.drain(ctx, node); err != nil {
			return err
		}
		return work(ctx)
	})
}

// CheckWorkerBudget lets a test choose which nodes the disruption budget takes for the holders of the lease.
func (c *Cluster) CheckWorkerBudget(ctx context.Context, name string, leaseHolders []string) error {
	return c.budget.admitWorker(ctx, name, leaseHolders)
}
