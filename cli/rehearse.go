package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/rehearsal"
)

func (a *app) rehearseCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "rehearse",
		Short: "Try a stack's add-ons on a throwaway sandbox with its nodes; needs no credentials",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.rehearse(cmd.Context(), &flags) },
	}
	flags.addStackOrFile(cmd)
	return cmd
}

func (a *app) rehearse(ctx context.Context, flags *stackFlags) error {
	stack, checked, err := a.readStack(flags)
	if err != nil {
		return err
	}
	summary, err := rehearsal.Run(ctx, rehearsal.Options{
		Program:     a.program,
		ProjectDir:  stack.Project.Dir,
		Config:      checked,
		ServePlugin: func(ctx context.Context) (int, error) { return servePlugin(ctx, nil) },
		Progress:    &engine.Progress{Out: a.errOut},
		Say:         a.say,
	})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.out, summary)
	return err
}
