package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/internal/run/compare"
	"github.com/slipway-platform/slipway/internal/run/deploy"
	"github.com/slipway-platform/slipway/internal/run/project"
)

type planFlags struct {
	stack                  stackFlags
	report                 reportFlags
	baseRevision, baseFile string
}

func (a *app) planCommand() *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Show what a stack creates and costs, or what an edit changes and risks; needs no engine or credentials",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			wantsBase := cmd.Flags().Changed("base") || cmd.Flags().Changed("base-config-file")
			if wantsBase && flags.baseRevision == "" && flags.baseFile == "" {
				return errors.New("the base is empty, so --fail-on could find no change; name one, or leave the flag out")
			}
			return a.plan(cmd.Context(), &flags)
		},
	}
	flags.stack.addStackOrFile(cmd)
	flags.report.add(cmd)
	cmd.Flags().StringVar(&flags.baseRevision, "base", "", "a Git revision whose program and stack file to compare with")
	cmd.Flags().StringVar(&flags.baseFile, "base-config-file", "", "a stack file to compare with")
	cmd.MarkFlagsMutuallyExclusive("base", "base-config-file")
	return cmd
}

func (a *app) plan(ctx context.Context, flags *planFlags) error {
	if flags.baseFile != "" {
		// The path starts from the folder that the user is in, which readStack leaves.
		absolute, err := filepath.Abs(config.ExpandHome(flags.baseFile))
		if err != nil {
			return err
		}
		flags.baseFile = absolute
	}
	stack, checked, err := a.readStack(&flags.stack)
	if err != nil {
		return err
	}
	compared, err := compare.Run(ctx, compare.Options{
		Stack:        stack,
		Config:       checked,
		Program:      a.program,
		BaseFile:     flags.baseFile,
		BaseRevision: flags.baseRevision,
		Say:          a.say,
	})
	if err != nil {
		return err
	}
	if flags.report.accountPrices {
		// A plan cannot decrypt the config, so the credentials must come from the environment.
		deploy.AddAccountPrices(ctx, flags.report.prices, compared.Changes, nil)
	}
	result := report.New(stack.Name, compared.Changes, flags.report.prices)
	result.Resources = compared.Resources
	return flags.report.print(a.out, result)
}

func (a *app) snapshotCommand() *cobra.Command {
	return &cobra.Command{
		Use:    compare.SnapshotCommand + " STACK FILE",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE:   func(_ *cobra.Command, args []string) error { return a.printSnapshot(args[0], args[1]) },
	}
}

func (a *app) printSnapshot(name, file string) error {
	stack, err := project.Enter(name, file)
	if err != nil {
		return err
	}
	base, err := compare.BaseOfFile(stack, a.program, stack.File)
	if err != nil {
		return err
	}
	snapshot, err := base.Encode()
	if err != nil {
		return err
	}
	_, err = a.out.Write(snapshot)
	return err
}
