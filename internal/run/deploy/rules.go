package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
)

// liveFirewalls reads the servers' rules from the cloud's API, since its plugin misses those that were removed. With
// an error, it still returns the firewalls that it could read.
func (s *session) liveFirewalls(ctx context.Context) ([]account.Firewall, error) {
	state, err := s.engine.Resources(ctx)
	if err != nil {
		return nil, err
	}
	return cloud.LiveFirewalls(ctx, account.Stack{State: state, Config: s.config})
}

// restoreLostRules is the part of `up --refresh` that the cloud's plugin cannot do. It comes before the engine's run,
// which may need the rules to reach the servers.
func (s *session) restoreLostRules(ctx context.Context, expectNoChanges bool) error {
	if s.known.Plan != nil && len(firewallsByURN(s.known.Planned())) == 0 {
		return nil
	}
	firewalls, err := s.liveFirewalls(ctx)
	if err != nil {
		s.warn(err.Error())
	}
	incomplete := slices.DeleteFunc(firewalls, func(firewall account.Firewall) bool { return !firewall.LostRules })
	if err := s.restoreRules(ctx, incomplete); err != nil {
		return err
	}
	if expectNoChanges && len(incomplete) > 0 {
		return errors.New("no changes were expected, but firewall rules were restored")
	}
	return nil
}

// restoreRules goes on after a failure, because each server that has its rules back is one less that is open.
func (s *session) restoreRules(ctx context.Context, firewalls []account.Firewall) error {
	var failures []error
	for _, firewall := range firewalls {
		if err := firewall.Restore(ctx); err != nil {
			failures = append(failures, err)
			continue
		}
		fmt.Fprintf(s.Out, "Restored the %d rules of %s, which were changed outside of Pulumi.\n",
			firewall.RecordedRules, firewall.Name)
	}
	return errors.Join(failures...)
}

// addLostRules completes a preview with what restoreLostRules would do.
func (s *session) addLostRules(ctx context.Context, changes *change.Set) {
	previewed := firewallsByURN(changes.Before)
	if len(previewed) == 0 {
		return
	}
	firewalls, err := s.liveFirewalls(ctx)
	if err != nil {
		changes.Warnings = append(changes.Warnings, err.Error())
	}
	for _, firewall := range firewalls {
		before, found := previewed[firewall.URN]
		if !found || !firewall.LostRules {
			continue
		}
		path := resource.PropertyPath{firewall.RulesInput}
		recorded := fmt.Sprintf("%d rules", firewall.RecordedRules)
		live := fmt.Sprintf("%d rules", firewall.LiveRules)
		changes.Drift = withUpdate(changes.Drift, before, change.Field{Path: path, Before: recorded, After: live})
		changes.Changes = withUpdate(changes.Changes, before, change.Field{Path: path, Before: live, After: recorded})
	}
}

// firewallsByURN picks the resources that hold a server's rules.
func firewallsByURN(resources []plan.Resource) map[string]plan.Resource {
	tables := cloud.Tables()
	firewalls := map[string]plan.Resource{}
	for _, candidate := range resources {
		if tables.Row(candidate.Type).FirewallRules != nil {
			firewalls[candidate.URN] = candidate
		}
	}
	return firewalls
}

// withUpdate adds an update of a firewall, unless the engine has found one.
func withUpdate(changes []change.Change, firewall plan.Resource, rules change.Field) []change.Change {
	if slices.ContainsFunc(changes, func(found change.Change) bool { return found.URN == firewall.URN }) {
		return changes
	}
	return append(changes, change.Change{
		URN:      firewall.URN,
		Action:   change.Update,
		Resource: firewall,
		Fields:   []change.Field{rules},
	})
}
