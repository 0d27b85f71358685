package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// liveFirewalls reads the servers' rules from the API, since the plugin misses those that were removed. With an
// error, it still returns the firewalls that it could read.
func (a *app) liveFirewalls(ctx context.Context, stack *engine.Stack) ([]check.Firewall, error) {
	state, err := stack.Resources(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(state, func(r apitype.ResourceV3) bool { return r.Type == check.FirewallType }) {
		return nil, nil
	}
	opened, err := a.openAccount(ctx, stack)
	if err != nil {
		return nil, fmt.Errorf("the servers' live firewall rules could not be checked: %w", err)
	}
	return check.Firewalls(ctx, opened.client, state)
}

// restoreRemovedRules is the part of `up --refresh` that the plugin cannot do. It comes before the engine's run,
// which may need the rules to reach the servers.
func (a *app) restoreRemovedRules(ctx context.Context, stack *engine.Stack, cfg *config.Stack, flags upFlags) error {
	if !flags.refresh || cfg != nil && cfg.Cluster.Provider != config.ProviderUpCloud {
		return nil
	}
	firewalls, unread := a.liveFirewalls(ctx, stack)
	if unread != nil {
		a.warn([]string{unread.Error()})
	}
	firewalls = slices.DeleteFunc(firewalls, func(f check.Firewall) bool { return !f.LostRules() })
	if err := a.restoreRules(ctx, firewalls); err != nil {
		return err
	}
	if flags.expectNoChanges && len(firewalls) > 0 {
		return errors.New("no changes were expected, but firewall rules were restored")
	}
	return nil
}

// restoreRules goes on after a failure, as each server that has its rules back is one less that is open.
func (a *app) restoreRules(ctx context.Context, firewalls []check.Firewall) error {
	var failures []error
	for _, f := range firewalls {
		if err := f.Restore(ctx, a.account.client); err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(a.out, "Restored the %d rules of %s, which were changed outside of Pulumi.\n", len(f.Recorded), f.Name)
	}
	return errors.Join(failures...)
}

// addRemovedRules completes a preview with what restoreRemovedRules will do.
func (a *app) addRemovedRules(ctx context.Context, stack *engine.Stack, set *change.Set) {
	recorded := map[string]plan.Resource{}
	for _, r := range set.Before {
		if r.Type == check.FirewallType {
			recorded[r.URN] = r
		}
	}
	if len(recorded) == 0 {
		return
	}
	firewalls, unread := a.liveFirewalls(ctx, stack)
	if unread != nil {
		set.Warnings = append(set.Warnings, unread.Error())
	}
	for _, f := range firewalls {
		r, previewed := recorded[f.URN]
		if previewed && f.LostRules() {
			set.Drift = withRuleCount(set.Drift, r, len(f.Recorded), len(f.Live))
			set.Changes = withRuleCount(set.Changes, r, len(f.Live), len(f.Recorded))
		}
	}
}

// withRuleCount adds an update of a firewall, unless the engine has found one.
func withRuleCount(changes []change.Change, firewall plan.Resource, before, after int) []change.Change {
	if slices.ContainsFunc(changes, func(c change.Change) bool { return c.URN == firewall.URN }) {
		return changes
	}
	field := change.Field{
		Path: resource.PropertyPath{"firewallRules"}, Before: fmt.Sprint(before, " rules"), After: fmt.Sprint(after, " rules"),
	}
	update := change.Change{URN: firewall.URN, Action: change.Update, Resource: firewall, Fields: []change.Field{field}}
	return append(changes, update)
}
