// Package guard is the resource that refuses an edit, already in a preview. A program cannot see the state, so
// this resource remembers for it the settings that must not change. The guarded resources depend on it.
package guard

import (
	"context"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Guard implements [lifecycle.Resource].
type Guard struct {
	lifecycle.Passive[protocol.Guard, struct{}]
}

type instance = lifecycle.Instance[protocol.Guard, struct{}]

// Create has nothing to do: the state records the inputs, for Inspect to compare with.
func (Guard) Create(context.Context, string, protocol.Guard) (string, struct{}, error) {
	return "guard", struct{}{}, nil
}

// Inspect refuses, and warns of edits that existing servers do not get.
func (Guard) Inspect(ctx context.Context, current instance, next protocol.Guard) (lifecycle.Change, error) {
	for _, warning := range current.Inputs.Warnings(next) {
		lifecycle.Warn(ctx, warning)
	}
	return lifecycle.Change{}, current.Inputs.Check(next)
}
