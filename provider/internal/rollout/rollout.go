// Package rollout holds the resources that wait for every pod of a Helm release or an add-on. Helm's own wait lets
// maxUnavailable pods be unready, and on a small cluster that is all of them.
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
	if err := awaitRelease(ctx, client, in); err != nil {
		return "", struct{}{}, client.Explain(ctx, in.Namespace, err)
	}
	return in.Release, struct{}{}, nil
}

func awaitRelease(ctx context.Context, client *kube.Client, in protocol.Rollout) error {
	limit := time.Duration(in.TimeoutSeconds) * time.Second
	var agents kube.Agents
	err := wait.For(ctx, "the pods of release "+in.Release, limit, func(ctx context.Context) error {
		err := client.ReleaseRolledOut(ctx, in.Namespace, in.Release)
		if err != nil {
			return err
		}
		agents, err = client.CiliumAgents(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return client.ProbeNetwork(ctx, agents, limit)
}
