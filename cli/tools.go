package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/toolchain"
)

func (a *app) toolsCommand() *cobra.Command {
	var sandbox bool
	cmd := &cobra.Command{
		Use:   "tools",
		Short: "Get Pulumi and its Kubernetes plugin, and print where Pulumi is",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if sandbox {
				if _, err := toolchain.Sandbox(cmd.Context(), a.say); err != nil {
					return err
				}
			}
			pulumi, err := toolchain.Pulumi(cmd.Context(), a.say)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintln(a.out, pulumi.Executable)
			return err
		},
	}
	cmd.Flags().BoolVar(&sandbox, "sandbox", false, "get the sandbox's programs too")
	return cmd
}
