package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/deploy"
	"github.com/slipway-platform/slipway/internal/run/project"
)

// stackFlags name the stack that a command works on.
type stackFlags struct {
	name, file string
	// yes goes ahead without asking.
	yes bool
}

func (f *stackFlags) addStack(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.name, "stack", "s", "", "the stack, whose file is Pulumi.<stack>.yaml")
	_ = cmd.RegisterFlagCompletionFunc("stack", completeStack) // It fails only for an unknown flag.
}

// addStackOrFile is for commands that need no state.
func (f *stackFlags) addStackOrFile(cmd *cobra.Command) {
	f.addStack(cmd)
	cmd.Flags().StringVar(&f.file, "config-file", "", "a stack file, in place of the stack's own")
}

func (f *stackFlags) addYes(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not show a preview and ask first")
}

func completeStack(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	found, err := project.Find()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return found.Stacks(), cobra.ShellCompDirectiveNoFileComp
}

// runFunc is the type of a cobra.Command's RunE.
type runFunc = func(cmd *cobra.Command, args []string) error

// withRunner makes the RunE of a command that drives the engine.
func (a *app) withRunner(flags *stackFlags, run func(context.Context, *deploy.Runner) error) runFunc {
	return func(cmd *cobra.Command, _ []string) error {
		runner, err := a.newRunner(flags)
		if err != nil {
			return err
		}
		return run(cmd.Context(), runner)
	}
}

// newRunner changes to the project's folder.
func (a *app) newRunner(flags *stackFlags) (*deploy.Runner, error) {
	stack, err := project.Enter(flags.name, flags.file)
	if err != nil {
		return nil, err
	}
	runner := &deploy.Runner{
		Stack:       stack,
		Program:     a.program,
		ServePlugin: servePlugin,
		Out:         screen{out: a.out, color: a.color() == "always"},
		ErrOut:      screen{out: a.errOut, color: a.color() == "always"},
		Color:       a.color(),
	}
	if !flags.yes {
		runner.Ask = func(ctx context.Context) error { return a.ask(ctx, stack.Name) }
	}
	return runner, nil
}

// readStack changes to the project's folder and checks the stack file, for a command that decrypts nothing.
func (a *app) readStack(flags *stackFlags) (*project.Stack, *project.Config, error) {
	stack, err := project.Enter(flags.name, flags.file)
	if err != nil {
		return nil, nil, err
	}
	file, err := stack.ReadFile()
	if err != nil {
		return nil, nil, err
	}
	if file.ImportsEnvironment {
		a.say("warning: this stack imports a Pulumi ESC environment, whose values only `preview` and `up` can see. " +
			"It is taken to give the secrets that the file lacks.")
	}
	checked, err := stack.Check(file)
	return stack, checked, err
}
