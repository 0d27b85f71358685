package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// account is a stack's access to UpCloud's API.
type account struct {
	client *api.Client
	// subAccountPassword is decrypted, which that of a config.File is not.
	subAccountPassword config.Secret
}

// openAccount asks the engine for the stack's config, once for each command, since only that can decrypt it.
func (a *app) openAccount(ctx context.Context, stack *engine.Stack) (*account, error) {
	if a.account != nil {
		return a.account, nil
	}
	values, err := stack.GetAllConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the config: %s", engine.Cause(err))
	}
	client, err := api.Connect(api.Configured(func(key string) string { return values[key].Value }))
	if err != nil {
		return nil, err
	}
	var settings struct{ ClusterCredentials config.Credentials }
	_ = json.Unmarshal([]byte(values[config.Namespace+":upcloud"].Value), &settings) // the program refuses a bad section
	a.account = &account{client: client, subAccountPassword: settings.ClusterCredentials.Password}
	return a.account, nil
}

// checkAccount stops `up` before it buys what cannot work, and takes servers that were deleted by hand out of the state.
func (a *app) checkAccount(ctx context.Context, t *target, stack *engine.Stack, cfg *config.Stack) error {
	found, err := a.inspectAccount(ctx, t, stack, cfg)
	if err != nil {
		return err
	}
	a.warn(found.Warnings)
	if len(found.Refusals) > 0 {
		var refusals []error
		for _, refusal := range found.Refusals {
			refusals = append(refusals, errors.New(refusal))
		}
		return fmt.Errorf("%w\nNothing was bought or changed. If a check is wrong, run `up` with %s=1", allOf(refusals), check.Override)
	}
	return a.refreshStale(ctx, stack, found.Stale)
}

// inspectAccount changes nothing. cfg is nil for a stack that only the engine can read.
func (a *app) inspectAccount(ctx context.Context, t *target, stack *engine.Stack, cfg *config.Stack) (check.Findings, error) {
	if cfg != nil && !cfg.Cluster.Provider.OnUpCloud() {
		return check.Findings{}, nil
	}
	state, err := stack.Resources(ctx)
	if err != nil {
		return check.Findings{}, err
	}
	if cfg == nil && !check.HoldsAny(state) {
		return check.Findings{}, nil // if it is a new stack at UpCloud, the program's hooks check it
	}
	opened, unopened := a.openAccount(ctx, stack)
	if unopened != nil {
		return check.Unchecked(unopened), nil
	}
	subject := check.Stack{State: state}
	if cfg != nil {
		settings := *cfg.UpCloud
		if given := settings.ClusterCredentials; given != nil {
			settings.ClusterCredentials = &config.Credentials{Username: given.Username, Password: opened.subAccountPassword}
		}
		subject.Settings, subject.Managed = &settings, cfg.Cluster.Provider == config.ProviderUKS
		subject.Planned = a.plannedOffline(t)
	}
	return check.BeforeUp(ctx, opened.client, subject), nil
}

// plannedOffline returns nil for a program that needs the engine. The preflight has reported any other failure.
func (a *app) plannedOffline(t *target) []plan.Resource {
	file, err := t.read()
	if err != nil {
		return nil
	}
	offline, err := plan.Run(a.program, t.planned(file))
	if err != nil {
		return nil
	}
	return offline.Resources
}

// checkLeftovers names what `destroy` will leave, and takes what was deleted by hand out of the state. No failure of
// its own stops a destroy.
func (a *app) checkLeftovers(ctx context.Context, stack *engine.Stack) error {
	state, err := stack.Resources(ctx)
	if err != nil || !check.HoldsAny(state) {
		return err
	}
	client, unopened := api.Connect(recordedCredentials(state))
	if unopened != nil {
		a.warn(check.Unchecked(unopened).Warnings)
		return nil
	}
	found := check.BeforeDestroy(ctx, client, state)
	a.warn(found.Warnings)
	if err := a.refreshStale(ctx, stack, found.Stale); err != nil {
		a.warn([]string{err.Error()})
	}
	return nil
}

// recordedCredentials are those that a destroy gives the plugin, whatever the stack file says now.
func recordedCredentials(state []apitype.ResourceV3) api.Credentials {
	for _, r := range state {
		if r.Type == "pulumi:providers:upcloud" {
			credentials, _ := engine.Inputs[api.Credentials](r) // without them, the environment's count
			return credentials
		}
	}
	return api.Credentials{}
}

// refreshStale has the plugin look for itself. Until it has, each diff and delete of a lost server fails with 404.
func (a *app) refreshStale(ctx context.Context, stack *engine.Stack, urns []string) error {
	if len(urns) == 0 {
		return nil
	}
	a.say("Recording in the state what was deleted, stopped or moved at UpCloud.")
	_, err := stack.Refresh(ctx, optrefresh.Target(urns))
	return failed("refresh", err)
}

func (a *app) warn(warnings []string) {
	for _, warning := range warnings {
		a.say("warning: " + warning)
	}
}
