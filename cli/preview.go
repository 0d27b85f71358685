package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/deploy"
)

const refreshUsage = "read the live resources first, to find changes made by hand"

func (a *app) previewCommand() *cobra.Command {
	var flags stackFlags
	var refresh bool
	reporting := reportFlags{accountPrices: true}
	cmd := &cobra.Command{
		Use:   "preview",
		Short: "Show what up would change, risk and cost, and what was changed by hand",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(&flags, func(ctx context.Context, runner *deploy.Runner) error {
			return a.preview(ctx, runner, &reporting, refresh)
		}),
	}
	flags.addStack(cmd)
	reporting.add(cmd)
	cmd.Flags().BoolVar(&refresh, "refresh", true, refreshUsage)
	return cmd
}

func (a *app) preview(ctx context.Context, runner *deploy.Runner, reporting *reportFlags, refresh bool) error {
	result, previewErr := runner.Preview(ctx, deploy.PreviewOptions{
		Refresh:       refresh,
		Prices:        reporting.prices,
		AccountPrices: reporting.accountPrices,
		ForProgram:    reporting.format != "text",
	})
	if result == nil {
		return previewErr
	}
	printErr := reporting.print(a.out, result)
	return errors.Join(previewErr, printErr)
}
