// Package check compares a stack with its account at UpCloud, so that a run stops before it buys what cannot work.
package check

import (
	"context"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/plan"
)

// Stack is what the checks know about a stack.
type Stack struct {
	// Settings have their defaults, and the sub-account's password is decrypted. They are nil if they are not known.
	Settings *config.UpCloud
	// Managed tells that the cluster is one of UpCloud's managed Kubernetes.
	Managed bool
	// Planned is what the program registers. It is nil if only the engine can tell.
	Planned []plan.Resource
	State   []apitype.ResourceV3
}

// BeforeUp refuses what would make a purchase of this run fail, and warns of the rest.
func BeforeUp(ctx context.Context, client *api.Client, stack Stack) Findings {
	var f Findings
	user, loggedIn := f.logIn(ctx, client)
	if !loggedIn {
		return f
	}
	recorded := objectsOfState(stack.State)
	planned := objectsOfPlan(stack.Planned)
	live := f.listLive(ctx, client, slices.Concat(planned, recorded))

	deleted := f.findDeleted(ctx, client, recorded, live)
	recreated := f.forgetDeletedServers(ctx, client, recorded, deleted)
	f.checkQuorum(stack.State, recreated)
	f.findMovedServers(recorded, live)

	bought := purchasesOf(planned, without(recorded, recreated))
	if stack.Planned == nil {
		f.warn("what this run buys could not be checked beforehand, as only the engine can read the stack")
	}
	f.checkOrphans(live, recorded, bought.anything)
	if stack.Settings != nil {
		f.checkSettings(ctx, client, user, stack, bought)
	}
	return f
}

// BeforeFirstUp is BeforeUp for a stack whose state holds nothing yet, so it needs neither the state nor a plan.
func BeforeFirstUp(ctx context.Context, client *api.Client, stack Stack) Findings {
	var f Findings
	user, loggedIn := f.logIn(ctx, client)
	if !loggedIn {
		return f
	}
	bought := purchases{everything: true, anything: true, node: true}
	live := f.listLabelled(ctx, client, stack.Settings.Prefix)
	f.checkOrphans(live, nil, bought.anything)
	f.checkSettings(ctx, client, user, stack, bought)
	return f
}

// BeforeCreate looks for an object like the one that is about to be made from the given inputs. It needs no state, so
// it can run inside the program. A server of another generation is the one being replaced, and does not count.
func BeforeCreate(ctx context.Context, client *api.Client, kind api.Kind, properties map[string]any) Findings {
	var f Findings
	planned := object{inputs: decode[inputs](properties), kind: kind}
	live, err := client.List(ctx, kind, planned.Labels)
	if err != nil {
		f.unchecked("whether a failed run left "+planned.name()+" at UpCloud", err)
	}
	duplicates := slices.DeleteFunc(live, func(o api.Object) bool { return o.Name != planned.name() })
	f.checkOrphans(duplicates, nil, true)
	return f
}

// BeforeDestroy names what a destroy would leave, and finds what was deleted by hand. It refuses nothing.
func BeforeDestroy(ctx context.Context, client *api.Client, state []apitype.ResourceV3) Findings {
	var f Findings
	_, loggedIn := f.logIn(ctx, client)
	if loggedIn {
		recorded := objectsOfState(state)
		live := f.listLive(ctx, client, recorded)
		deleted := f.findDeleted(ctx, client, recorded, live)
		f.forgetAll(ctx, client, recorded, deleted)
		f.warnOfLeftovers(live, recorded)
	}
	return Findings{Warnings: slices.Concat(f.Refusals, f.Warnings), Stale: f.Stale}
}

// logIn returns the name of the account, and whether the login worked.
func (f *Findings) logIn(ctx context.Context, client *api.Client) (string, bool) {
	user, err := client.Username(ctx)
	switch {
	case api.IsWrongLogin(err):
		f.refuse("%s: the login failed, so nothing else was checked (%v); "+
			"make a new API token in UpCloud's control panel, and allow this machine's address for it",
			client.Source(), err)
	case err != nil:
		f.unchecked(wholeAccount, err)
	}
	return user, err == nil
}

// checkSettings asks whether the account has all that the settings name. user is the account that runs `up`.
func (f *Findings) checkSettings(ctx context.Context, client *api.Client, user string, stack Stack, bought purchases) {
	checks := []func(*Findings){
		func(f *Findings) { f.checkSubAccount(ctx, client, user, stack, bought.node) },
	}
	chosen := choicesOf(*stack.Settings, stack.Managed)
	for _, from := range catalogs {
		if len(chosen[from]) > 0 {
			checks = append(checks, func(f *Findings) { f.checkChoices(ctx, client, from, chosen[from], bought) })
		}
	}
	if stack.Settings.PublicZone != "" {
		checks = append(checks, func(f *Findings) { f.checkPublicZone(ctx, client, *stack.Settings, bought) })
	}
	f.runConcurrently(checks)
}
