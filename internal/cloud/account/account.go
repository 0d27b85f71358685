// Package account says what the slipway command may ask of a cloud's API, beside what Pulumi's plugin for that cloud
// does. A cloud works without any of it: its stacks then go without these checks.
package account

import (
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// API is what one cloud offers to the commands. Every field may be left out. Package cloud calls a function only for
// a stack that is at this cloud.
type API struct {
	// Providers are the values of cluster.provider that mean this cloud, if it has any. A stack also counts as being
	// at the cloud if its program registers a resource there.
	Providers []config.Provider

	// CheckCredentials fails if the cloud's plugin would find no credentials. It must not try them, as it runs before
	// every command that starts the engine. Its error says what to set.
	CheckCredentials func(config Config) error
	// BeforeUp refuses what would make a purchase of the run fail, and warns of the rest. It changes nothing.
	BeforeUp func(ctx context.Context, stack Stack) Findings
	// BeforeDestroy warns of what a destroy would leave, and finds what was deleted by hand. It refuses nothing.
	BeforeDestroy func(ctx context.Context, state []apitype.ResourceV3) Findings
	// Prices returns what the account pays where the resources are, by the names that the table's rows bill for. An
	// empty list leaves the table's own prices in force.
	Prices func(ctx context.Context, config Config, resources []plan.Resource) (plan.PriceList, error)
	// Firewalls compares each firewall in the state with the live one. It is for a cloud whose plugin does not notice
	// every edit by hand. With an error, it still returns those that it could read.
	Firewalls func(ctx context.Context, stack Stack) ([]Firewall, error)
}

// Config returns a stack's config by full key. It is a function because decrypting the config takes a run of the
// engine, which most commands can do without.
type Config func() (map[string]string, error)

// Values calls the function. A nil Config has no values, so credentials then come from the environment.
func (c Config) Values() (map[string]string, error) {
	if c == nil {
		return nil, nil
	}
	return c()
}

// Stack is what is known of a stack before a run.
type Stack struct {
	// Settings is nil if the stack file has no settings of Slipway, or if only the engine can read it. Its secrets
	// are still encrypted, which those of Config are not.
	Settings *config.Stack
	// Planned is what the program registers. It is nil if only the engine can tell.
	Planned []plan.Resource
	State   []apitype.ResourceV3
	Config  Config
}

// Override names the environment variable that turns the checks' refusals into warnings.
const Override = "SLIPWAY_ACCOUNT_UNCHECKED"

// Findings are what the checks have to say. Each names a key or an object, and the remedy.
type Findings struct {
	// Refusals stop the run.
	Refusals []string
	// Warnings include all that could not be checked.
	Warnings []string
	// Stale holds the URNs that must be refreshed before the run, because the state is wrong about them.
	Stale []string
}

// Firewall compares one server's rules in the state with the live ones.
type Firewall struct {
	URN  string
	Name string
	// RulesInput names the resource's input that lists the rules.
	RulesInput    string
	RecordedRules int
	LiveRules     int
	// ServerDeleted tells that there is nothing to put rules on.
	ServerDeleted bool
	// Differs tells that the live rules are not the recorded ones.
	Differs bool
	// LostRules tells that they differ in a way that the cloud's plugin does not notice.
	LostRules bool
	// Restore puts the recorded rules back.
	Restore func(ctx context.Context) error
}
