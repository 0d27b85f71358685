//go:build addons && linux

package rig

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/wait"
)

// Patience bounds a wait. cert-manager alone sleeps a minute for each DNS-01 challenge.
const Patience = 6 * time.Minute

// Eventually fails the test unless probe returns nil within [Patience].
func Eventually(t testing.TB, what string, probe func(context.Context) error) {
	t.Helper()
	require.NoError(t, wait.For(t.Context(), what, Patience, probe))
}

// pause waits a second, and tells whether ctx still goes on.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(time.Second):
		return true
	}
}

// repeat calls step every second until the test ends.
func (r *Rig) repeat(what string, step func() error) {
	for pause(r.ctx) {
		err := step()
		if err != nil && r.ctx.Err() == nil {
			r.t.Logf("%s: %v", what, err)
		}
	}
}
