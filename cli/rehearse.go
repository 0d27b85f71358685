package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/rehearsal"
)

func (a *app) rehearse() *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use:   "rehearse",
		Short: "Try a stack's add-ons on a throwaway sandbox with its nodes; needs no credentials",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			file, err := a.readOffline(&t)
			if err != nil {
				return err
			}
			summary, err := rehearsal.Run(cmd.Context(), rehearsal.Options{
				Program: a.program, Project: t.project, Stack: t.shortName(), File: file, Progress: &progress{out: a.errOut}, Say: a.say,
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.out, summary)
			return err
		},
	}
	t.addFileFlags(cmd)
	return cmd
}
