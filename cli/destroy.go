package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/deploy"
)

func (a *app) destroyCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Delete everything that a stack created",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(&flags, func(ctx context.Context, runner *deploy.Runner) error {
			return runner.Destroy(ctx)
		}),
	}
	flags.addStack(cmd)
	flags.addYes(cmd)
	return cmd
}
