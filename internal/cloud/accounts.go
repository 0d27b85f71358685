package cloud

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/cost"
)

// isUsedBy tells whether a run deploys to the cloud with the stack's own credentials.
func (e entry) isUsedBy(stack account.Stack) bool {
	if stack.Settings != nil && slices.Contains(e.api.Providers, stack.Settings.Cluster.Provider) {
		return true
	}
	for _, r := range stack.Planned {
		// A provider that the program made may have the credentials of another account.
		if r.Package() == e.table.Package && !r.Options.Component && r.Options.Provider == "" {
			return true
		}
	}
	// The state has to tell about a stack that only the engine can read.
	return stack.Settings == nil && stack.Planned == nil && e.isIn(stack.State)
}

// HasAccount tells whether [BeforeUp] has anything to check for a stack.
func HasAccount(stack account.Stack) bool {
	return slices.ContainsFunc(clouds, func(cloud entry) bool {
		return cloud.api.BeforeUp != nil && cloud.isUsedBy(stack)
	})
}

// MissingCredentials returns an error for each cloud of a stack whose plugin would find no credentials.
func MissingCredentials(stack account.Stack) []error {
	var missing []error
	for _, cloud := range clouds {
		// A plugin that was started by hand has an environment of its own.
		startedByHand := strings.Contains(os.Getenv("PULUMI_DEBUG_PROVIDERS"), cloud.table.Package+":")
		if cloud.api.CheckCredentials == nil || startedByHand || !cloud.isUsedBy(stack) {
			continue
		}
		if err := cloud.api.CheckCredentials(stack.Config); err != nil {
			missing = append(missing, err)
		}
	}
	return missing
}

// BeforeUp checks a stack against the account at each of its clouds. It changes nothing.
func BeforeUp(ctx context.Context, stack account.Stack) account.Findings {
	var all account.Findings
	for _, cloud := range clouds {
		if cloud.api.BeforeUp != nil && cloud.isUsedBy(stack) {
			all = joinFindings(all, cloud.api.BeforeUp(ctx, stack))
		}
	}
	return all
}

// BeforeDestroy warns of what a destroy would leave at each cloud, and finds what was deleted by hand.
func BeforeDestroy(ctx context.Context, state []apitype.ResourceV3) account.Findings {
	var all account.Findings
	for _, cloud := range clouds {
		if cloud.api.BeforeDestroy != nil && cloud.isIn(state) {
			all = joinFindings(all, cloud.api.BeforeDestroy(ctx, state))
		}
	}
	return all
}

func joinFindings(first, second account.Findings) account.Findings {
	return account.Findings{
		Refusals: slices.Concat(first.Refusals, second.Refusals),
		Warnings: slices.Concat(first.Warnings, second.Warnings),
		Stale:    slices.Concat(first.Stale, second.Stale),
	}
}

// AddAccountPrices adds to a table of prices what the account pays at the cloud that an update is priced at.
func AddAccountPrices(ctx context.Context, prices *cost.Table, set *change.Set, config account.Config) error {
	resources := slices.Concat(set.After, set.Before)
	priced := Tables().First(resources)
	for _, cloud := range clouds {
		if cloud.table != priced || cloud.api.Prices == nil {
			continue
		}
		list, err := cloud.api.Prices(ctx, config, resources)
		if err != nil {
			return err
		}
		if len(list.Monthly) > 0 {
			return prices.AddAccount(cloud.table, list)
		}
	}
	return nil
}

// LiveFirewalls compares each firewall in a stack's state with the live one. With an error, it still returns those
// that it could read.
func LiveFirewalls(ctx context.Context, stack account.Stack) ([]account.Firewall, error) {
	var all []account.Firewall
	var failures []error
	for _, cloud := range clouds {
		hasFirewall := slices.ContainsFunc(stack.State, func(r apitype.ResourceV3) bool {
			return cloud.table.Rows[string(r.Type)].FirewallRules != nil
		})
		if cloud.api.Firewalls == nil || !hasFirewall {
			continue
		}
		firewalls, err := cloud.api.Firewalls(ctx, stack)
		all = append(all, firewalls...)
		failures = append(failures, err)
	}
	return all, errors.Join(failures...)
}
