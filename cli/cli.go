package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/provider/plugin"
)

// Main runs the program if Pulumi started this process, and the slipway command otherwise. Under the name
// pulumi-resource-slipway, the process is Slipway's resource plugin. On a failure, Main prints it and exits with
// status 1.
func Main(program pulumi.RunFunc) {
	if filepath.Base(os.Args[0]) == "pulumi-resource-"+plugin.Name {
		plugin.Main()
		return
	}
	slipway := &app{program: program, in: os.Stdin, out: os.Stdout, errOut: os.Stderr}
	if len(os.Args) == 1 && os.Getenv(pulumi.EnvMonitor) != "" {
		if err := slipway.keepProgramCurrent(context.Background()); err != nil {
			slipway.say("error: " + err.Error())
			os.Exit(1)
		}
		pulumi.Run(program)
		return
	}

	ctx := slipway.watchSignals()
	err := slipway.rootCommand().ExecuteContext(ctx)
	if err != nil {
		slipway.say("error: " + err.Error())
		if ctx.Err() != nil {
			slipway.say("The command was interrupted. Run it again to carry on.")
		}
		os.Exit(1)
	}
}

// app is what the commands share. Results go to out, and all else goes to errOut.
type app struct {
	program     pulumi.RunFunc
	in          *os.File
	out, errOut io.Writer
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "slipway",
		Short:         "Builds a Kubernetes platform from a stack file",
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,

		PersistentPreRunE: a.keepCommandCurrent,
	}
	root.AddCommand(
		a.validateCommand(),
		a.planCommand(),
		a.snapshotCommand(),
		a.rehearseCommand(),
		a.upCommand(),
		a.previewCommand(),
		a.refreshCommand(),
		a.destroyCommand(),
		a.cancelCommand(),
		a.kubeconfigCommand(),
		a.outputCommand(),
		a.firewallCommand(),
		a.statusCommand(),
		a.backupCommand(),
		a.restoreCommand(),
		a.importCommand(),
		a.toolsCommand(),
	)
	return root
}

func (a *app) say(message string) { fmt.Fprintln(screen{out: a.errOut}, message) }

// servePlugin serves Slipway's plugin from this process. The engine attaches to it later.
func servePlugin(ctx context.Context, restore *kubeadm.Pending) (port int, err error) {
	return plugin.ServeRestoring(ctx, "", restore)
}
