package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
)

// checkAccount stops `up` before it buys what cannot work. It also takes servers that were deleted by hand out of
// the state.
func (s *session) checkAccount(ctx context.Context, options UpOptions) error {
	stack, err := s.accountStack(ctx)
	if err != nil {
		return err
	}
	findings := cloud.BeforeUp(ctx, stack)
	s.warn(findings.Warnings...)
	if len(findings.Refusals) > 0 {
		var refusals []error
		for _, refusal := range slices.Concat(findings.Refusals, s.otherRefusals(ctx, options)) {
			refusals = append(refusals, errors.New(refusal))
		}
		return fmt.Errorf("%w\nNothing was bought or changed. If a check is wrong, run `up` with %s=1",
			preflight.Join(refusals), account.Override)
	}
	return s.refreshStale(ctx, cloud.NameIn(stack.State), findings.Stale)
}

// accountStack describes the stack to the clouds. Reading the state takes a while, so it is left out if the plan
// shows that the stack uses no cloud account.
func (s *session) accountStack(ctx context.Context) (account.Stack, error) {
	stack := account.Stack{Settings: s.known.Settings, Planned: s.known.Planned(), Config: s.config}
	if s.known.Plan != nil && !cloud.HasAccount(stack) {
		return stack, nil
	}
	state, err := s.engine.Resources(ctx)
	stack.State = state
	return stack, err
}

// refreshStale has the cloud's plugin look at resources for itself. Until it has, each diff and each delete of a
// lost server fails.
func (s *session) refreshStale(ctx context.Context, cloudName string, urns []string) error {
	if len(urns) == 0 {
		return nil
	}
	s.say("Recording in the state what was deleted, stopped or moved at " + cloudName + ".")
	_, err := s.engine.Refresh(ctx, optrefresh.Target(urns))
	return engine.Failed("refresh", err)
}
