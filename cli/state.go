package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/deploy"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// withState makes the RunE of a command that works on a stack's state, whatever its stack file says.
func (a *app) withState(flags *stackFlags, run func(context.Context, *engine.Stack, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		runner, err := a.newRunner(flags)
		if err != nil {
			return err
		}
		stack, err := runner.Open(cmd.Context())
		if err != nil {
			return err
		}
		defer stack.Close()
		return run(cmd.Context(), stack, args)
	}
}

func (a *app) refreshCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "refresh",
		Short: "Record the live resources in the state; changes none of them",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(&flags, func(ctx context.Context, runner *deploy.Runner) error {
			return runner.Refresh(ctx)
		}),
	}
	flags.addStack(cmd)
	return cmd
}

func (a *app) cancelCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "cancel",
		Short: "Release the lock that a killed run left on a stack",
		Args:  cobra.NoArgs,
		RunE: a.withState(&flags, func(ctx context.Context, stack *engine.Stack, _ []string) error {
			return engine.Failed("cancel", stack.Cancel(ctx))
		}),
	}
	flags.addStack(cmd)
	return cmd
}

func (a *app) kubeconfigCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "kubeconfig",
		Short: "Print the cluster's kubeconfig, which gives an administrator's access",
		Args:  cobra.NoArgs,
		RunE: a.withState(&flags, func(ctx context.Context, stack *engine.Stack, _ []string) error {
			kubeconfig, err := stack.Kubeconfig(ctx)
			if err != nil {
				return err
			}
			_, err = fmt.Fprint(a.out, kubeconfig)
			return err
		}),
	}
	flags.addStack(cmd)
	return cmd
}

func (a *app) outputCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "output NAME",
		Short: "Print one output of a stack, such as caCertificate",
		Args:  cobra.ExactArgs(1),
		RunE: a.withState(&flags, func(ctx context.Context, stack *engine.Stack, args []string) error {
			output, err := stack.Output(ctx, args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.out, strings.TrimSuffix(output, "\n"))
			return err
		}),
	}
	flags.addStack(cmd)
	return cmd
}
