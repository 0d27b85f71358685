package machines

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/check"
)

// accountChecks are options that give plain `pulumi up` those checks of the account that need no state.
type accountChecks struct {
	// first goes on the guard, which is created once and before all else. each goes on the other children.
	first, each pulumi.ResourceOption
}

func (b *builder) registerAccountChecks(managed bool) error {
	b.checks = accountChecks{first: pulumi.Composite(), each: pulumi.Composite()}
	if b.ctx.RunningWithMocks() {
		return nil
	}
	connect := sync.OnceValues(func() (*api.Client, error) {
		return api.Connect(api.Configured(func(key string) string {
			value, _ := b.ctx.GetConfig(key)
			return value
		}))
	})
	first, err := b.ctx.RegisterResourceHook(b.id("check-account"), func(*pulumi.ResourceHookArgs) error {
		client, err := connect()
		if err != nil {
			return b.report(check.Unchecked(err))
		}
		return b.report(check.BeforeFirstUp(b.ctx.Context(), client, check.Stack{Settings: &b.Settings, Managed: managed}))
	}, nil)
	if err != nil {
		return err
	}
	each, err := b.ctx.RegisterResourceHook(b.id("check-duplicate"), func(args *pulumi.ResourceHookArgs) error {
		kind := api.Kind(args.Type.Name())
		if !slices.Contains(api.Billed, kind) {
			return nil
		}
		client, err := connect()
		if err != nil {
			return b.report(check.Unchecked(err))
		}
		return b.report(check.BeforeCreate(b.ctx.Context(), client, kind, args.NewInputs.Mappable()))
	}, nil)
	b.checks.first = pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{first}})
	b.checks.each = pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{each}})
	return err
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
