package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/toolchain"
)

const (
	yesUsage     = "do not show a preview and ask first"
	refreshUsage = "read the live resources first, to find changes made by hand"
)

type upFlags struct{ yes, refresh, expectNoChanges bool }

func (a *app) up() *cobra.Command {
	var (
		t     target
		flags upFlags
	)
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Create or update a stack",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.runUp(cmd.Context(), &t, flags) },
	}
	t.addStackFlag(cmd)
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, yesUsage)
	cmd.Flags().BoolVar(&flags.refresh, "refresh", false, refreshUsage)
	cmd.Flags().BoolVar(&flags.expectNoChanges, "expect-no-changes", false, "fail afterwards if the run changed anything")
	return cmd
}

func (a *app) runUp(ctx context.Context, t *target, flags upFlags) error {
	cfg, err := a.preflight(ctx, t, true)
	if err != nil {
		return err
	}
	sandbox := cfg != nil && cfg.Cluster.Provider == config.ProviderSandbox
	if sandbox {
		// The plugin would get them too, but here the user sees why it takes a while.
		if _, err := toolchain.Sandbox(ctx, a.say); err != nil {
			return err
		}
	}
	stack, err := a.open(ctx, t, true)
	if err != nil {
		return err
	}
	defer stack.Close()
	if err := a.checkAccount(ctx, t, stack, cfg); err != nil {
		return err
	}
	if err := a.confirm(ctx, t, flags.yes, func() error { return a.previewUp(ctx, stack, flags.refresh) }); err != nil {
		return err
	}
	if err := a.restoreRemovedRules(ctx, stack, cfg, flags); err != nil {
		return err
	}
	if cfg == nil || cfg.Backup.On() {
		defer a.keepState(ctx, stack)
	}
	kubeconfig, err := a.applyInBatches(ctx, t, stack, cfg, flags)
	if err != nil {
		kubeconfig, _ = stack.Kubeconfig(ctx) // if there is a cluster, say how to look into it
		return errors.Join(failed("up", err), a.showAccess(t, stack, kubeconfig))
	}
	if err := a.showAccess(t, stack, kubeconfig); err != nil {
		return err
	}
	if sandbox {
		fmt.Fprintln(a.out, "\nThis is a sandbox: the control plane is real, but no container runs and nothing answers at the ingress address.")
	}
	return a.showURLs(ctx, t, stack, cfg)
}

func (a *app) upOptions(flags upFlags) []optup.Option {
	opts := []optup.Option{optup.ProgressStreams(&progress{out: a.out}), optup.Color(a.color()), optup.SuppressProgress()}
	if flags.refresh {
		opts = append(opts, optup.Refresh())
	}
	if flags.expectNoChanges {
		opts = append(opts, optup.ExpectNoChanges())
	}
	return opts
}

// showAccess says how to reach the cluster. Only a local stack's kubeconfig is written to a file.
func (a *app) showAccess(t *target, stack *engine.Stack, kubeconfig string) error {
	if kubeconfig == "" {
		return nil
	}
	if !engine.IsLocal(t.stack) {
		_, err := fmt.Fprintf(a.out, "For the kubeconfig, run:\n\n  %s\n", shellescape.QuoteCommand([]string{os.Args[0], "kubeconfig", "--stack", t.stack}))
		return err
	}
	if err := os.WriteFile(stack.KubeconfigPath(), []byte(kubeconfig), 0o600); err != nil {
		return err
	}
	_, err := fmt.Fprintf(a.out, "To reach the cluster:\n\n  export KUBECONFIG=%s\n  %s get pods --all-namespaces\n",
		shellescape.Quote(stack.KubeconfigPath()), shellescape.Quote(toolchain.Kubectl()))
	return err
}

func (a *app) destroy() *cobra.Command {
	var (
		t   target
		yes bool
	)
	cmd := &cobra.Command{
		Use:   "destroy",
		Short: "Delete everything that a stack created",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.runDestroy(cmd.Context(), &t, yes) },
	}
	t.addStackFlag(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, yesUsage)
	return cmd
}

// runDestroy works from the state alone, so a broken stack file does not block it.
func (a *app) runDestroy(ctx context.Context, t *target, yes bool) error {
	if err := t.locate(); err != nil {
		return err
	}
	stack, err := a.open(ctx, t, false)
	if errors.Is(err, engine.ErrNoStack) && engine.IsLocal(t.stack) {
		_, err = fmt.Fprintf(a.out, "Stack %q is not up: there is nothing to destroy.\n", t.stack)
		return err
	}
	if err != nil {
		return err
	}
	defer stack.Close()
	if err := refuseIfProtected(ctx, stack); err != nil {
		return err
	}
	if err := a.checkLeftovers(ctx, stack); err != nil {
		return err
	}
	out := &progress{out: a.out, local: engine.IsLocal(t.stack)}
	opts := []optdestroy.Option{optdestroy.ProgressStreams(out), optdestroy.Color(a.color()), optdestroy.SuppressProgress()}
	err = a.confirm(ctx, t, yes, func() error {
		_, err := stack.PreviewDestroy(ctx, opts...)
		return failed("preview", err)
	})
	if err != nil {
		return err
	}
	if _, err := stack.Destroy(ctx, opts...); err != nil {
		return failed("destroy", err)
	}
	if engine.IsLocal(t.stack) {
		return stack.Forget(ctx)
	}
	return nil
}

// refuseIfProtected comes first, since the engine would keep what is protected and delete all the rest.
func refuseIfProtected(ctx context.Context, stack *engine.Stack) error {
	resources, err := stack.Resources(ctx)
	if err != nil {
		return err
	}
	for _, r := range resources {
		if !r.Protect {
			continue
		}
		remedy := "take its protect option away"
		if strings.HasPrefix(string(r.URN.QualifiedType()), "slipway:") {
			remedy = "set upcloud.protect or cluster.hosts.protect to false"
		}
		return fmt.Errorf("%s is protected, so nothing was deleted; %s and run `up`, then destroy again", r.URN.Name(), remedy)
	}
	return nil
}
