package deploy

import (
	"context"

	"github.com/slipway-platform/slipway/internal/run/recovery"
)

// mendBeforeUp settles what an interrupted or killed run has left.
func (s *session) mendBeforeUp(ctx context.Context) error {
	return recovery.Recovery{Stack: s.engine, Say: s.say}.Mend(ctx)
}
