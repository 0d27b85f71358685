package deploy

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
)

// ApplyFirewall updates the firewall's rules and nothing else. Unlike an update that fails at an unreachable API, it
// gets as far as its deletes, among which is the load balancer's old rule.
func (r *Runner) ApplyFirewall(ctx context.Context) error {
	known, err := preflight.Run(ctx, r.preflightOptions())
	if err != nil {
		return err
	}
	options := r.engineOptions(nil)
	options.Program = func(ctx *pulumi.Context) error {
		if err := ctx.RegisterStackTransformation(holdBackOtherEdits); err != nil {
			return err
		}
		return r.Program(ctx)
	}
	s, err := r.open(ctx, options, known)
	if err != nil {
		return err
	}
	defer s.close()

	state, err := s.engine.Resources(ctx)
	if err != nil {
		return err
	}
	targets := cloud.FirewallTargets(state)
	if len(targets) == 0 {
		return s.explainNoFirewall()
	}
	// The second look, after the run, reports a failure to read the rules.
	firewalls, _ := cloud.LiveFirewalls(ctx, account.Stack{State: state, Config: s.config})
	targets = s.withoutDeletedServers(targets, firewalls)

	if err := s.confirm(ctx, func() error { return s.previewFirewall(ctx, targets, firewalls) }); err != nil {
		return err
	}
	partial := optup.Message(engine.PartialUpdate)
	if _, err := s.apply(ctx, UpOptions{}, optup.Target(targets), optup.SuppressOutputs(), partial); err != nil {
		return engine.Failed("firewall apply", err)
	}

	// The state has the stack file's rules by now, but the engine has sent them only where the file changed.
	firewalls, err = s.liveFirewalls(ctx)
	if err != nil {
		s.warn(err.Error())
	}
	edited := slices.DeleteFunc(firewalls, func(firewall account.Firewall) bool { return !firewall.Differs })
	return s.restoreRules(ctx, edited)
}

func (s *session) explainNoFirewall() error {
	if !s.known.MayHave("slipway:index:Firewall") {
		return fmt.Errorf("stack %q has no firewall to apply, as its program makes no Firewall component", s.Stack.Name)
	}
	return fmt.Errorf("stack %q has no firewall yet; run `up`", s.Stack.Name)
}

// holdBackOtherEdits is for a resource that holds more than rules, such as a managed cluster with an allow list.
func holdBackOtherEdits(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	heldBack := cloud.HeldBackByFirewallApply(args.Type)
	if len(heldBack) == 0 {
		return nil
	}
	return &pulumi.ResourceTransformationResult{
		Props: args.Props,
		Opts:  append(args.Opts, pulumi.IgnoreChanges(heldBack)),
	}
}

// withoutDeletedServers keeps one lost server from failing the rules of all the others.
func (s *session) withoutDeletedServers(targets []string, firewalls []account.Firewall) []string {
	for _, firewall := range firewalls {
		if firewall.ServerDeleted {
			s.warn("the server of " + firewall.Name + " was deleted outside of Pulumi; `up` makes a new one")
			targets = slices.DeleteFunc(targets, func(urn string) bool { return urn == firewall.URN })
		}
	}
	return targets
}

func (s *session) previewFirewall(ctx context.Context, targets []string, firewalls []account.Firewall) error {
	for _, firewall := range firewalls {
		if firewall.Differs {
			fmt.Fprintf(s.Out, "The rules of %s were changed outside of Pulumi, and will be restored.\n", firewall.Name)
		}
	}
	_, err := s.engine.Preview(ctx,
		optpreview.Target(targets),
		optpreview.ProgressStreams(&engine.Progress{Out: s.Out}),
		optpreview.Color(s.Color),
		optpreview.SuppressProgress(),
	)
	return engine.Failed("preview", err)
}
