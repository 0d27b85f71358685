package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/status"
)

func (a *app) statusCommand() *cobra.Command {
	var flags stackFlags
	var format string
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Check the live cluster against the state; fails if something is wrong",
		Args:  cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error {
			if format != "text" && format != "json" {
				return fmt.Errorf("there is no format %q; use one of: text, json", format)
			}
			return nil
		},
		RunE: a.withState(&flags, func(ctx context.Context, stack *engine.Stack, _ []string) error {
			return a.printStatus(ctx, stack, format)
		}),
	}
	flags.addStack(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "one of: text, json")
	return cmd
}

func (a *app) printStatus(ctx context.Context, stack *engine.Stack, format string) error {
	state, err := stack.Resources(ctx)
	if err != nil {
		return err
	}
	report, err := status.Of(ctx, state)
	if err != nil {
		return err
	}
	write := report.WriteText
	if format == "json" {
		write = report.WriteJSON
	}
	if err := write(screen{out: a.out}); err != nil {
		return err
	}
	if !report.OK {
		return fmt.Errorf("stack %q is not healthy", stack.Name())
	}
	return nil
}
