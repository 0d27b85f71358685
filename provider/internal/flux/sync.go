package flux

import (
	"context"
	"fmt"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Sync implements [lifecycle.Resource]. It only waits, and a failed wait is tried again by the next run.
type Sync struct {
	lifecycle.Passive[protocol.FluxSync, struct{}]
}

// Create waits for the first sync.
func (Sync) Create(ctx context.Context, _ string, in protocol.FluxSync) (string, struct{}, error) {
	return "sync", struct{}{}, awaitSync(ctx, in)
}

// Update waits for the sync of what is now followed.
func (Sync) Update(ctx context.Context, _ lifecycle.Instance[protocol.FluxSync, struct{}], next protocol.FluxSync) (struct{}, error) {
	return struct{}{}, awaitSync(ctx, next)
}

func awaitSync(ctx context.Context, in protocol.FluxSync) error {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return err
	}
	source := kube.Ref{APIVersion: "source.toolkit.fluxcd.io/v1", Kind: "GitRepository", Namespace: in.Namespace, Name: in.Repository}
	applied := kube.Ref{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization", Namespace: in.Namespace, Name: in.Kustomization}
	var shown string
	return wait.For(ctx, "Flux to apply "+in.Following, seconds(in.TimeoutSeconds), func(ctx context.Context) error {
		// The source first: when it fails, the Kustomization only says that it has nothing to apply.
		err := client.Condition(ctx, source, "Ready")
		if err == nil {
			err = client.Condition(ctx, applied, "Ready")
		} else if in.PublicKey != "" {
			// A failed run saves no outputs, so the user may not have seen the key yet.
			err = fmt.Errorf("%w; the repository must know this deploy key: %s", err, in.PublicKey)
		}
		if err != nil && err.Error() != shown {
			shown = err.Error()
			lifecycle.Progress(ctx, shown)
		}
		return err
	})
}
