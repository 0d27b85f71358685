package machines

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
)

// accountChecks are options that give plain `pulumi up` those checks of the account that need no state.
type accountChecks struct {
	// beforeAll goes on the guard, which is created once and before all else.
	beforeAll pulumi.ResourceOption
	// beforeEach goes on every other child.
	beforeEach pulumi.ResourceOption
}

func (b *builder) registerAccountChecks() error {
	if b.ctx.RunningWithMocks() {
		b.checks = accountChecks{beforeAll: pulumi.Composite(), beforeEach: pulumi.Composite()}
		return nil
	}
	connect := sync.OnceValues(b.connect)
	checkAccount := func(*pulumi.ResourceHookArgs) error {
		client, err := connect()
		if err != nil {
			return b.report(check.Unchecked(err))
		}
		settings, err := b.settingsWithCredentials()
		if err != nil {
			return err
		}
		stack := check.Stack{Settings: &settings, Managed: b.networkOnly}
		return b.report(check.BeforeFirstUp(b.ctx.Context(), client, stack))
	}
	checkDuplicate := func(args *pulumi.ResourceHookArgs) error {
		kind := api.Kind(args.Type.Name())
		if !slices.Contains(api.Billed, kind) {
			return nil
		}
		client, err := connect()
		if err != nil {
			return b.report(check.Unchecked(err))
		}
		return b.report(check.BeforeCreate(b.ctx.Context(), client, kind, args.NewInputs.Mappable()))
	}

	beforeAll, err := b.beforeCreate("check-account", checkAccount)
	if err != nil {
		return err
	}
	beforeEach, err := b.beforeCreate("check-duplicate", checkDuplicate)
	if err != nil {
		return err
	}
	b.checks = accountChecks{beforeAll: pulumi.Composite(beforeAll, b.afterCredentials()), beforeEach: beforeEach}
	return nil
}

// afterCredentials makes a resource wait until the cluster's credentials are known, so that its hook can read them.
func (b *builder) afterCredentials() pulumi.ResourceOption {
	if b.ClusterCredentials == nil {
		return pulumi.Composite()
	}
	credentials := pulumi.All(b.ClusterCredentials.Username, b.ClusterCredentials.Password)
	// The empty list still depends on the resources that the credentials come from.
	sources := credentials.ApplyT(func([]any) []pulumi.Resource { return nil })
	return pulumi.DependsOnInputs(sources.(pulumi.ResourceArrayOutput))
}

// settingsWithCredentials returns the settings with the values of the credentials that were given as Inputs.
func (b *builder) settingsWithCredentials() (config.UpCloud, error) {
	settings := b.Settings
	if b.ClusterCredentials == nil {
		return settings, nil
	}
	username, err := hook.Value(b.ctx.Context(), b.ClusterCredentials.Username)
	if err != nil {
		return config.UpCloud{}, err
	}
	password, err := hook.Value(b.ctx.Context(), b.ClusterCredentials.Password)
	if err != nil {
		return config.UpCloud{}, err
	}
	settings.ClusterCredentials = &config.Credentials{Username: username, Password: config.Secret(password)}
	return settings, nil
}

// connect uses the credentials that UpCloud's plugin would use.
func (b *builder) connect() (*api.Client, error) {
	stackConfig := func(key string) string {
		value, _ := b.ctx.GetConfig(key)
		return value
	}
	return api.Connect(api.Configured(stackConfig))
}

// beforeCreate returns the option that runs a check before a resource is created.
func (b *builder) beforeCreate(role string, check pulumi.ResourceHookFunction) (pulumi.ResourceOption, error) {
	registered, err := b.ctx.RegisterResourceHook(b.pulumiName(role), check, nil)
	if err != nil {
		return nil, err
	}
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{registered}}), nil
}

// report logs the warnings, and returns the refusals.
func (b *builder) report(found check.Findings) error {
	for _, warning := range found.Warnings {
		_ = b.ctx.Log.Warn(warning, &pulumi.LogArgs{Resource: b.Machines})
	}
	if len(found.Refusals) == 0 {
		return nil
	}
	return errors.New(strings.Join(found.Refusals, "\n"))
}
