package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/status"
)

// statusChecks is all that `status` looks at, in the order of its lines.
func statusChecks(resources []apitype.ResourceV3) []status.Check {
	return append(status.Cluster(resources), status.Servers(resources)...)
}

func (a *app) status() *cobra.Command {
	var format string
	cmd := a.onState("status", "Check the live cluster against the state; fails if something is wrong", func(ctx context.Context, stack *engine.Stack) error {
		resources, err := stack.Resources(ctx)
		if err != nil {
			return err
		}
		report := status.Run(ctx, statusChecks(resources)...).Without(engine.Secrets(resources))
		if ctx.Err() != nil { // the lines would blame the cluster
			return errors.New("interrupted")
		}
		write := report.WriteText
		if format == "json" {
			write = report.WriteJSON
		}
		if err := write(a.out); err != nil || report.OK {
			return err
		}
		return fmt.Errorf("stack %q is not healthy", stack.Name())
	})
	cmd.Flags().StringVar(&format, "format", "text", "one of: text, json")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if format != "text" && format != "json" {
			return fmt.Errorf("there is no format %q; use one of: text, json", format)
		}
		return nil
	}
	return cmd
}
