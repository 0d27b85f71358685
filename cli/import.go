package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/kubespray"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import", Short: "Turn another tool's settings into a stack file"}
	cmd.AddCommand(&cobra.Command{
		Use:   "kubespray FILE",
		Short: "Print the stack file for a Kubespray UpCloud tfvars file; adopts no running server",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			stack, err := kubespray.Import(args[0])
			if err != nil {
				return err
			}
			for _, note := range stack.Notes {
				a.say(note)
			}
			_, err = fmt.Fprint(a.out, stack.YAML)
			return err
		},
	})
	return cmd
}
