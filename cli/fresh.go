package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/toolchain/fresh"
)

// commandsOnSource are those whose result is wrong, or does harm, if the binary is older than the program's source.
var commandsOnSource = []string{"up", "preview", "destroy", "plan", "validate", "rehearse", "restore", "apply"}

// keepCommandCurrent runs before each command.
func (a *app) keepCommandCurrent(cmd *cobra.Command, _ []string) error {
	project, found := fresh.FindProject(".")
	if !found || !slices.Contains(commandsOnSource, cmd.Name()) {
		return nil
	}
	return a.becomeCurrent(cmd.Context(), project)
}

// keepProgramCurrent runs when Pulumi has started this process. Pulumi builds a program unless it is told of a binary.
func (a *app) keepProgramCurrent(ctx context.Context) error {
	project, found := fresh.FindProject(".")
	if !found || !project.NamesBinary {
		return nil
	}
	return a.becomeCurrent(ctx, project)
}

// becomeCurrent replaces this process by a new build if the source has changed. It then does not return.
func (a *app) becomeCurrent(ctx context.Context, project fresh.Project) error {
	// A release archive may have been unpacked inside a checkout.
	if version != "" && !project.HasSource() {
		return nil
	}
	binary, err := project.Replacement(ctx, a.say)
	if err != nil || binary == "" {
		return err
	}
	return fmt.Errorf("starting %s: %w", binary, syscall.Exec(binary, os.Args, os.Environ()))
}
