package cli

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/run/deploy"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

func (a *app) upCommand() *cobra.Command {
	var flags stackFlags
	var options deploy.UpOptions
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Create or update a stack",
		Args:  cobra.NoArgs,
		RunE: a.withRunner(&flags, func(ctx context.Context, runner *deploy.Runner) error {
			result, err := runner.Up(ctx, options)
			a.printAccess(runner.Stack.Name, result)
			a.printURLs(runner.Stack.Name, result)
			return err
		}),
	}
	flags.addStack(cmd)
	flags.addYes(cmd)
	cmd.Flags().BoolVar(&options.Refresh, "refresh", false, refreshUsage)
	cmd.Flags().BoolVar(&options.ExpectNoChanges, "expect-no-changes", false,
		"fail afterwards if the run changed anything")
	cmd.Flags().BoolVar(&options.SkipPreview, "skip-preview", false,
		"do not look for refusals first; the run may then fail halfway")
	return cmd
}

// printAccess says how to reach the cluster.
func (a *app) printAccess(stack string, result deploy.UpResult) {
	switch {
	case result.KubeconfigPath != "":
		fmt.Fprintf(a.out, "To reach the cluster:\n\n  export KUBECONFIG=%s\n  %s get pods --all-namespaces\n",
			shellescape.Quote(result.KubeconfigPath), shellescape.Quote(toolchain.Kubectl()))
	case result.HasKubeconfig:
		fmt.Fprintf(a.out, "For the kubeconfig, run:\n\n  %s\n", ownCommandLine("kubeconfig", "--stack", stack))
	}
	if result.IsSandbox {
		fmt.Fprintln(a.out, "\nThis is a sandbox: the control plane is real, "+
			"but no container runs and nothing answers at the ingress address.")
	}
}

// printURLs says how to request the add-ons' URLs, which have answered by now.
func (a *app) printURLs(stack string, result deploy.UpResult) {
	printCA := ownCommandLine("output", "--stack", stack, "caCertificate")
	for _, name := range slices.Sorted(maps.Keys(result.AddonURLs)) {
		address := result.AddonURLs[name]
		if isLoopbackURL(address) && isLoopbackURL(result.IngressURL) {
			fmt.Fprintf(a.out, "\nThe add-on %s answers:\n\n  curl --cacert <(%s) %s\n",
				name, printCA, shellescape.Quote(address))
		} else {
			fmt.Fprintf(a.out, "\nThe add-on %s answers for %s at %s.\n", name, address, result.IngressURL)
		}
	}
}

// ownCommandLine returns a line for the user's shell that runs this binary.
func ownCommandLine(args ...string) string {
	return shellescape.QuoteCommand(append([]string{os.Args[0]}, args...))
}

// isLoopbackURL tells whether curl takes a URL to this machine without any DNS record.
func isLoopbackURL(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := parsed.Hostname()
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}
