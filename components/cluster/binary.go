package cluster

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/toolchain/fresh"
)

// refuseOldBinary is for a program that Pulumi starts as a binary, and that does not check itself through cli.Main.
func refuseOldBinary(ctx *pulumi.Context) error {
	if ctx.RunningWithMocks() || ctx.RootDirectory() == "" {
		return nil
	}
	project, found := fresh.FindProject(ctx.RootDirectory())
	if !found || !project.NamesBinary || !project.HasSource() {
		return nil
	}
	say := func(message string) { _ = ctx.Log.Info(message, nil) }
	binary, err := project.Replacement(ctx.Context(), say)
	if err != nil || binary == "" {
		return err
	}
	return fmt.Errorf("the binary that Pulumi.yaml names was older than the program's source, and could have deleted "+
		"what was added since; %s is a new build, so run this again with that", binary)
}
