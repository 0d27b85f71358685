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

type syncInstance = lifecycle.Instance[protocol.FluxSync, struct{}]

// Create waits for the first sync.
func (Sync) Create(ctx context.Context, _ string, in protocol.FluxSync) (string, struct{}, error) {
	return "sync", struct{}{}, awaitSync(ctx, in)
}

// Update waits for the sync of the new repository or revision.
func (Sync) Update(ctx context.Context, _ syncInstance, next protocol.FluxSync) (struct{}, error) {
	return struct{}{}, awaitSync(ctx, next)
}

func awaitSync(ctx context.Context, in protocol.FluxSync) error {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return err
	}
	var shown string
	return wait.For(ctx, "Flux to apply "+in.Following, seconds(in.TimeoutSeconds), func(ctx context.Context) error {
		err := checkSync(ctx, client, in)
		if err != nil && err.Error() != shown {
			shown = err.Error()
			lifecycle.Progress(ctx, shown)
		}
		return err
	})
}

// checkSync returns nil if Flux has fetched the repository and applied it.
func checkSync(ctx context.Context, client *kube.Client, in protocol.FluxSync) error {
	source := kube.Ref{
		APIVersion: "source.toolkit.fluxcd.io/v1",
		Kind:       "GitRepository",
		Namespace:  in.Namespace,
		Name:       in.Repository,
	}
	// The source comes first: when it fails, the Kustomization only says that it has nothing to apply.
	if err := client.Condition(ctx, source, "Ready"); err != nil {
		if in.PublicKey == "" {
			return err
		}
		// A failed run saves no outputs, so the user may not have seen the key yet.
		return fmt.Errorf("%w; the repository must know this deploy key: %s", err, in.PublicKey)
	}
	kustomization := kube.Ref{
		APIVersion: "kustomize.toolkit.fluxcd.io/v1",
		Kind:       "Kustomization",
		Namespace:  in.Namespace,
		Name:       in.Kustomization,
	}
	return client.Condition(ctx, kustomization, "Ready")
}
