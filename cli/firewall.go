package cli

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/rules"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

func (a *app) firewall() *cobra.Command {
	cmd := &cobra.Command{Use: "firewall", Short: "Check or apply the firewall at UpCloud"}
	cmd.AddCommand(a.firewallCheck(), a.firewallApply())
	return cmd
}

func (a *app) firewallCheck() *cobra.Command {
	var (
		t      target
		from   string
		packet = rules.Packet{Inbound: true}
	)
	cmd := &cobra.Command{
		Use:   "check --from IP --port N",
		Short: "Say whether the stack file's rules accept a connection, and by which rule",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if packet.Remote, err = netip.ParseAddr(from); err != nil {
				return fmt.Errorf("--from: %q is not an IP address; write one such as 203.0.113.7", from)
			}
			packet.Remote, packet.Protocol = packet.Remote.Unmap(), strings.ToLower(packet.Protocol)
			if min(packet.LocalPort, packet.RemotePort) < 1 || max(packet.LocalPort, packet.RemotePort) > 65535 || packet.Protocol != "tcp" && packet.Protocol != "udp" {
				return errors.New("--port and --source-port take 1 to 65535, and --protocol takes tcp or udp")
			}
			file, err := a.readOffline(&t)
			if err != nil {
				return err
			}
			cfg, err := file.Stack()
			if err != nil {
				return err
			}
			verdicts, err := rules.Check(cfg, packet)
			if err == nil {
				_, err = fmt.Fprint(a.out, verdicts)
			}
			return err
		},
	}
	t.addFileFlags(cmd)
	cmd.Flags().StringVar(&from, "from", "", "the client's address")
	cmd.Flags().IntVar(&packet.LocalPort, "port", 0, "the port that it connects to")
	cmd.Flags().IntVar(&packet.RemotePort, "source-port", 50000, "the port that it sends from")
	cmd.Flags().StringVar(&packet.Protocol, "protocol", "tcp", "tcp or udp")
	return cmd
}

func (a *app) firewallApply() *cobra.Command {
	var (
		t   target
		yes bool
	)
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Apply the firewall and nothing else; needs neither the API nor SSH",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.runFirewallApply(cmd.Context(), &t, yes) },
	}
	t.addStackFlag(cmd)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, yesUsage)
	return cmd
}

const managedCluster = "upcloud:index/kubernetesCluster:KubernetesCluster"

// runFirewallApply is an up of the rules alone. Unlike an up that fails at the unreachable API, it gets to its
// deletes, among which is the load balancer's old rule.
func (a *app) runFirewallApply(ctx context.Context, t *target, yes bool) error {
	if _, err := a.preflight(ctx, t, false); err != nil {
		return err
	}
	limited := *a
	limited.program = func(ctx *pulumi.Context) error {
		if err := ctx.RegisterStackTransformation(onlyItsAllowList); err != nil {
			return err
		}
		return a.program(ctx)
	}
	stack, err := limited.open(ctx, t, false)
	if err != nil {
		return err
	}
	defer stack.Close()
	targets, err := firewallTargets(ctx, stack)
	if err != nil {
		return err
	}
	firewalls, _ := a.liveFirewalls(ctx, stack) // the second look, after the run, reports a failure
	targets = a.withoutDeletedServers(targets, firewalls)
	out := &progress{out: a.out}
	err = a.confirm(ctx, t, yes, func() error {
		for _, f := range edited(firewalls) {
			fmt.Fprintf(a.out, "The rules of %s were changed outside of Pulumi, and will be restored.\n", f.Name)
		}
		_, err := stack.Preview(ctx, optpreview.Target(targets), optpreview.ProgressStreams(out), optpreview.Color(a.color()), optpreview.SuppressProgress())
		return failed("preview", err)
	})
	if err != nil {
		return err
	}
	_, err = stack.Apply(ctx, optup.Target(targets), optup.ProgressStreams(out), optup.Color(a.color()), optup.SuppressProgress(), optup.SuppressOutputs())
	if err != nil {
		return failed("firewall apply", err)
	}
	// The state now has the stack file's rules, and the engine has sent them only where the file changed.
	firewalls, unread := a.liveFirewalls(ctx, stack)
	if unread != nil {
		a.warn([]string{unread.Error()})
	}
	return a.restoreRules(ctx, edited(firewalls))
}

func edited(firewalls []check.Firewall) []check.Firewall {
	return slices.DeleteFunc(slices.Clone(firewalls), func(f check.Firewall) bool { return !f.Differs() })
}

// withoutDeletedServers keeps one lost server from failing the rules of all the others.
func (a *app) withoutDeletedServers(targets []string, firewalls []check.Firewall) []string {
	for _, f := range firewalls {
		if f.ServerDeleted {
			a.say("warning: the server of " + f.Name + " was deleted outside of Pulumi; `up` makes a new one")
			targets = slices.DeleteFunc(targets, func(urn string) bool { return urn == f.URN })
		}
	}
	return targets
}

// onlyItsAllowList holds back a managed cluster's other edits, such as an upgrade.
func onlyItsAllowList(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	if args.Type != managedCluster {
		return nil
	}
	others := []string{"name", "zone", "network", "plan", "version", "privateNodeGroups", "upgradeStrategyType", "labels"}
	return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(args.Opts, pulumi.IgnoreChanges(others))}
}

// firewallTargets lists the rules of what exists. The load balancer's may be new, if the API was open to all.
func firewallTargets(ctx context.Context, stack *engine.Stack) ([]string, error) {
	resources, err := stack.Resources(ctx)
	if err != nil {
		return nil, err
	}
	var targets []string
	for _, r := range resources {
		if r.Type == managedCluster || r.Type == check.FirewallType {
			targets = append(targets, string(r.URN))
		}
	}
	if len(targets) == 0 {
		return nil, fmt.Errorf("stack %q has no firewall at UpCloud yet; run `up`", stack.Name())
	}
	return append(targets, "**slipway:index:Firewall$upcloud:index/loadbalancerFrontendRule:LoadbalancerFrontendRule::*"), nil
}
