// Package check holds a stack against its UpCloud account, before anything is bought.
package check

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
)

// Override names the variable that turns this package's refusals into warnings.
const Override = account.Override

// Findings are what the checks have to say. Each names a key or an object, and the remedy.
type Findings struct {
	// Refusals stop the run. Warnings include all that could not be checked.
	Refusals, Warnings []string
	// Stale holds the URNs that must be refreshed first, as the plugin fails or errs on what the state says of them.
	Stale []string
}

func (f *Findings) warn(format string, args ...any) {
	f.Warnings = append(f.Warnings, fmt.Sprintf(format, args...))
}

func (f *Findings) refuse(format string, args ...any) {
	if os.Getenv(Override) != "" {
		f.warn(format, args...)
		return
	}
	f.Refusals = append(f.Refusals, fmt.Sprintf(format, args...))
}

// refuseIf only warns of a problem that does not concern what the run buys.
func (f *Findings) refuseIf(concerned bool, format string, args ...any) {
	if concerned {
		f.refuse(format, args...)
		return
	}
	f.warn(format, args...)
}

func (f *Findings) unchecked(what string, cause error) {
	f.warn("%s could not be checked: %v", what, cause)
}

// Unchecked is the finding about an account that cannot be asked at all.
func Unchecked(cause error) (f Findings) {
	f.unchecked("the account at UpCloud", cause)
	return f
}

// together runs checks at once, and adds their findings in the order given.
func (f *Findings) together(checks ...func(*Findings)) {
	found := make([]Findings, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { check(&found[i]) })
	}
	running.Wait()
	for _, one := range found {
		f.Refusals = append(f.Refusals, one.Refusals...)
		f.Warnings = append(f.Warnings, one.Warnings...)
	}
}

// Stack is what a run is about.
type Stack struct {
	// Settings are resolved, with the sub-account's password decrypted. Managed tells that they are for uks.
	Settings *config.UpCloud
	Managed  bool
	// Planned is what the program registers. It and Settings are nil if only the engine can tell.
	Planned []plan.Resource
	State   []apitype.ResourceV3
}

// BeforeUp refuses what would fail a purchase of this run, and warns of the rest.
func BeforeUp(ctx context.Context, client *api.Client, stack Stack) (f Findings) {
	user, loggedIn := f.login(ctx, client)
	if !loggedIn {
		return f
	}
	held, planned := objectsOfState(stack.State), objectsOfPlan(stack.Planned)
	live := f.list(ctx, client, slices.Concat(planned, held))
	deleted := f.deleted(ctx, client, held, live)
	replaced := f.forgetServers(ctx, client, stack.State, deleted)
	f.lostQuorum(stack.State, replaced)
	f.movedServers(held, live)
	bought := purchasesOf(planned, without(held, replaced))
	if stack.Planned == nil {
		f.warn("what this run buys could not be checked beforehand, as only the engine can read the stack")
	}
	f.strays(live, held, bought.anything)
	if stack.Settings != nil {
		f.settings(ctx, client, user, stack, bought)
	}
	return f
}

// BeforeFirstUp is BeforeUp for a stack whose state holds nothing yet, so it needs neither that nor a plan.
func BeforeFirstUp(ctx context.Context, client *api.Client, stack Stack) (f Findings) {
	user, loggedIn := f.login(ctx, client)
	if !loggedIn {
		return f
	}
	live := f.listLabelled(ctx, client, stack.Settings.Prefix)
	f.strays(live, nil, true)
	f.settings(ctx, client, user, stack, purchases{everything: true, node: true})
	return f
}

// BeforeDestroy names what a destroy would leave, and finds what was deleted by hand. It refuses nothing.
func BeforeDestroy(ctx context.Context, client *api.Client, state []apitype.ResourceV3) (f Findings) {
	_, loggedIn := f.login(ctx, client)
	if loggedIn {
		held := objectsOfState(state)
		live := f.list(ctx, client, held)
		f.forgetAll(ctx, client, state, f.deleted(ctx, client, held, live))
		f.leftovers(live, held)
	}
	return Findings{Warnings: slices.Concat(f.Refusals, f.Warnings), Stale: f.Stale}
}

func (f *Findings) login(ctx context.Context, client *api.Client) (user string, loggedIn bool) {
	user, err := client.Username(ctx)
	switch {
	case api.IsWrongLogin(err):
		f.refuse("%s: the login failed, so nothing else was checked (%v); "+
			"make a new API token in UpCloud's control panel, and allow this machine's address for it", client.Source(), err)
	case err != nil:
		*f = Unchecked(err)
	}
	return user, err == nil
}

func (f *Findings) settings(ctx context.Context, client *api.Client, user string, stack Stack, bought purchases) {
	checks := []func(*Findings){func(f *Findings) { f.subAccount(ctx, client, user, stack, bought.node) }}
	for _, choices := range choicesOf(*stack.Settings, stack.Managed) {
		checks = append(checks, func(f *Findings) { f.offered(ctx, client, choices, bought) })
	}
	if stack.Settings.PublicZone != "" {
		checks = append(checks, func(f *Findings) { f.publicZone(ctx, client, *stack.Settings, bought) })
	}
	f.together(checks...)
}
