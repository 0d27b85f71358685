package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/project"
)

func (a *app) validateCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "validate",
		Short: "Report every problem in a stack file; needs no engine, network or credentials",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.allowForEnvironment(a.validate(&flags)) },
	}
	flags.addStackOrFile(cmd)
	return cmd
}

func (a *app) validate(flags *stackFlags) error {
	_, checked, err := a.readStack(flags)
	if err != nil {
		return err
	}
	planned, err := checked.Plan(a.program)
	if err != nil {
		return err
	}
	for _, warning := range planned.Warnings {
		a.say("warning: " + warning)
	}
	_, err = fmt.Fprintln(a.out, "The configuration is valid.")
	return err
}

// allowForEnvironment turns the problems that an imported environment may mend into a warning.
func (a *app) allowForEnvironment(failure error) error {
	if !errors.Is(failure, project.ErrNeedsEnvironment) {
		return failure
	}
	a.say("warning: " + failure.Error())
	_, err := fmt.Fprintln(a.out, "Each value in the file is valid by itself. The whole was not checked; run `preview`.")
	return err
}
