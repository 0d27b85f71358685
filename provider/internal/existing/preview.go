package existing

import (
	"context"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// Foresee implements [lifecycle.Foreseer]. With the kubeconfig, a stack's first preview can see what is taken.
func (Cluster) Foresee(ctx context.Context, _ *instance, in protocol.Existing) (*protocol.Access, error) {
	isKnown := in.Context != "" && (in.Path != "" || in.Data != "")
	if !isKnown {
		return nil, nil
	}
	access, err := connect(ctx, in)
	return &access, err
}
