package deploy

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

// Refresh records the live resources in the state, and changes none of them.
func (r *Runner) Refresh(ctx context.Context) error {
	stack, err := r.Open(ctx)
	if err != nil {
		return err
	}
	defer stack.Close()
	_, err = stack.Refresh(ctx,
		optrefresh.ProgressStreams(&engine.Progress{Out: r.Out}),
		optrefresh.Color(r.Color),
		optrefresh.SuppressProgress(),
	)
	return engine.Failed("refresh", err)
}
