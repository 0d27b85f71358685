package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

// onState makes a command that works on a stack's state, whatever its stack file says.
func (a *app) onState(use, short string, run func(ctx context.Context, stack *engine.Stack) error) *cobra.Command {
	var t target
	cmd := &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := t.locate(); err != nil {
				return err
			}
			stack, err := a.open(cmd.Context(), &t, false)
			if err != nil {
				return err
			}
			defer stack.Close()
			return run(cmd.Context(), stack)
		},
	}
	t.addStackFlag(cmd)
	return cmd
}

func (a *app) refresh() *cobra.Command {
	return a.onState("refresh", "Record the live resources in the state; changes none of them", func(ctx context.Context, stack *engine.Stack) error {
		_, err := stack.Refresh(ctx, optrefresh.ProgressStreams(&progress{out: a.out}), optrefresh.Color(a.color()), optrefresh.SuppressProgress())
		return failed("refresh", err)
	})
}

func (a *app) cancel() *cobra.Command {
	return a.onState("cancel", "Release the lock that a killed run left on a stack", func(ctx context.Context, stack *engine.Stack) error {
		return failed("cancel", stack.Cancel(ctx))
	})
}

func (a *app) kubeconfig() *cobra.Command {
	return a.onState("kubeconfig", "Print the cluster's kubeconfig, which gives an administrator's access", func(ctx context.Context, stack *engine.Stack) error {
		kubeconfig, err := stack.Kubeconfig(ctx)
		if err == nil {
			_, err = fmt.Fprint(a.out, kubeconfig)
		}
		return err
	})
}

func (a *app) output() *cobra.Command {
	var name string
	cmd := a.onState("output NAME", "Print one output of a stack, such as caCertificate", func(ctx context.Context, stack *engine.Stack) error {
		return a.printOutput(ctx, stack, name)
	})
	cmd.Args, cmd.PreRun = cobra.ExactArgs(1), func(_ *cobra.Command, args []string) { name = args[0] }
	return cmd
}

func (a *app) printOutput(ctx context.Context, stack *engine.Stack, name string) error {
	outputs, err := stack.Outputs(ctx)
	if err != nil {
		return failed("reading the outputs", err)
	}
	if len(outputs) == 0 {
		return fmt.Errorf("stack %q has no outputs yet; run `up` first", stack.Name())
	}
	output, ok := outputs[name]
	if !ok {
		return fmt.Errorf("there is no output %q; use one of: %s", name, strings.Join(slices.Sorted(maps.Keys(outputs)), ", "))
	}
	text, isText := output.Value.(string)
	if !isText {
		return json.NewEncoder(a.out).Encode(output.Value)
	}
	_, err = fmt.Fprintln(a.out, strings.TrimSuffix(text, "\n"))
	return err
}
