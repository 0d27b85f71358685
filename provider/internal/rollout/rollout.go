// Package rollout is the resource that waits for every pod of a release. Helm is content with all but
// maxUnavailable of them, which on a small cluster is none.
package rollout

import (
	"context"
	"time"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Rollout implements [lifecycle.Resource]. It waits once, and a failed wait is tried again by the next run.
type Rollout struct {
	lifecycle.Passive[protocol.Rollout, struct{}]
}

// Create waits for the pods, and then until each node that has a Cilium agent gives a new pod an address.
func (Rollout) Create(ctx context.Context, _ string, in protocol.Rollout) (string, struct{}, error) {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return "", struct{}{}, err
	}
	limit := time.Duration(in.TimeoutSeconds) * time.Second
	var agents kube.Agents
	err = wait.For(ctx, "the pods of release "+in.Release, limit, func(ctx context.Context) (err error) {
		if err := client.ReleaseRolledOut(ctx, in.Namespace, in.Release); err != nil {
			return err
		}
		agents, err = client.CiliumAgents(ctx)
		return err
	})
	if err == nil {
		err = client.ProbeNetwork(ctx, agents, limit)
	}
	if err != nil {
		err = client.Explain(ctx, in.Namespace, err)
	}
	return in.Release, struct{}{}, err
}
