package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/backup"
)

func (a *app) restoreCommand() *cobra.Command {
	var flags stackFlags
	var keyFile string
	cmd := &cobra.Command{
		Use:   "restore [NAME] --key FILE",
		Short: "Put the cluster back to a backup, by default the latest",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name := ""
			if len(args) > 0 {
				name = args[0]
			}
			return a.restore(cmd.Context(), &flags, name, keyFile)
		},
	}
	flags.addStack(cmd)
	cmd.Flags().StringVar(&keyFile, "key", "", "the file with the age private key")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask first")
	return cmd
}

func (a *app) restore(ctx context.Context, flags *stackFlags, name, keyFile string) error {
	if keyFile == "" {
		return errors.New("--key is required; give the file with the age private key of one of backup.recipients")
	}
	// The path starts from the folder that the user is in, which newRunner leaves.
	keys, err := backup.ReadKeys(keyFile)
	if err != nil {
		return err
	}
	runner, err := a.newRunner(flags)
	if err != nil {
		return err
	}
	return runner.Restore(ctx, name, keys)
}
