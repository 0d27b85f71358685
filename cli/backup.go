package cli

import (
	"context"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/slipway-platform/slipway/internal/run/deploy"
)

func (a *app) backupCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "backup",
		Short: "Take a backup now, and store an export of the state beside it",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(&flags, func(ctx context.Context, runner *deploy.Runner) error {
			return runner.BackUp(ctx)
		}),
	}
	flags.addStack(cmd)
	cmd.AddCommand(a.backupListCommand())
	return cmd
}

func (a *app) backupListCommand() *cobra.Command {
	var flags stackFlags
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the backups, oldest first",
		Args:  cobra.NoArgs,
		RunE:  a.withRunner(&flags, a.printBackups),
	}
	flags.addStack(cmd)
	return cmd
}

func (a *app) printBackups(ctx context.Context, runner *deploy.Runner) error {
	entries, err := runner.ListBackups(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tAGE\tKUBERNETES\tSIZE\tNOTE")
	for _, entry := range entries {
		age := duration.HumanDuration(time.Since(entry.Manifest.Time))
		megabytes := float64(entry.Manifest.Size) / 1e6
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f MB\t%s\n", entry.Name, age, entry.Manifest.Kubernetes, megabytes, entry.Note)
	}
	return table.Flush()
}
