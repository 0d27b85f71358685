//go:build addons && linux

package rig

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/wait"
)

// Timeout bounds a wait. cert-manager alone sleeps a minute for each DNS-01 challenge.
const Timeout = 6 * time.Minute

// Eventually fails the test unless probe returns nil within [Timeout].
func Eventually(t testing.TB, what string, probe func(context.Context) error) {
	t.Helper()
	require.NoError(t, wait.For(t.Context(), what, Timeout, probe))
}

// pause waits a second, or until ctx ends.
func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
}

// repeat calls step every second until the test ends.
func (r *Rig) repeat(what string, step func() error) {
	for {
		pause(r.ctx)
		if r.ctx.Err() != nil {
			return
		}
		err := step()
		if err != nil && r.ctx.Err() == nil {
			r.t.Logf("%s: %v", what, err)
		}
	}
}
