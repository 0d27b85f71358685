// Package recovery brings the state back in line with the world after a run was interrupted or killed, so that the
// next run of the engine ends well. It also sees a destroy through in a cluster that outlasts the stack.
//
// Each of its own steps can be cut too: what it has learnt is in the state before it goes on.
package recovery

import (
	"context"
	"errors"
	"slices"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// Recovery works on one open stack.
type Recovery struct {
	Stack *engine.Stack
	// Say gets notes and warnings.
	Say func(message string)
	// Destroying tells that a destroy follows, and not an update.
	Destroying bool
}

// Mend comes before the engine's run. It changes the state, and removes a local cluster that was left half made.
func (r Recovery) Mend(ctx context.Context) error {
	signs := []string{"pending_operations", "initErrors", protocol.ExistingCluster}
	if !slices.ContainsFunc(signs, r.Stack.MayHold) {
		return nil
	}
	state, err := r.Stack.State(ctx)
	if err != nil {
		return err
	}
	if len(state.Pending) > 0 {
		state, err = r.settlePending(ctx, state.Pending)
		if err != nil {
			return err
		}
	}
	if err := r.Stack.Redact(ctx, state); err != nil && !errors.Is(err, engine.ErrPending) {
		return err
	}
	return r.recordDeletions(ctx, state)
}

// save does without the edits while the state has pending operations that must stay. The user has been told of those.
func (r Recovery) save(ctx context.Context, state *engine.State) error {
	if len(state.Pending) > 0 {
		return nil
	}
	return r.Stack.Save(ctx, state)
}

func (r Recovery) warn(message string) { r.Say("warning: " + message) }
