package deploy

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optdestroy"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
	"github.com/slipway-platform/slipway/internal/run/recovery"
)

// Destroy deletes everything that the stack created. It works from the state alone, so a broken stack file does not
// block it.
func (r *Runner) Destroy(ctx context.Context) error {
	s, err := r.open(ctx, r.engineOptions(nil), preflight.Result{})
	if errors.Is(err, engine.ErrNoStack) && r.Stack.IsLocal() {
		_, err = fmt.Fprintf(r.Out, "Stack %q is not up: there is nothing to destroy.\n", r.Stack.Name)
		return err
	}
	if err != nil {
		return err
	}
	defer s.close()

	state, err := s.engine.Resources(ctx)
	if err != nil {
		return err
	}
	if err := refuseIfProtected(state); err != nil {
		return err
	}
	if err := s.ignoreStackFileIfBroken(ctx); err != nil {
		return err
	}
	s.checkLeftovers(ctx, state)
	recovering := recovery.Recovery{Stack: s.engine, Say: s.say, Destroying: true}
	if err := recovering.Mend(ctx); err != nil {
		return err
	}

	opts := []optdestroy.Option{
		optdestroy.ProgressStreams(&engine.Progress{Out: r.Out, HideRemovalAdvice: r.Stack.IsLocal()}),
		optdestroy.Color(r.Color),
		optdestroy.SuppressProgress(),
	}
	showPreview := func() error {
		_, err := s.engine.PreviewDestroy(ctx, opts...)
		return engine.Failed("preview", err)
	}
	if err := s.confirm(ctx, showPreview); err != nil {
		return err
	}
	destroy := func() error {
		_, err := s.engine.Destroy(ctx, opts...)
		return engine.Failed("destroy", err)
	}
	if err := recovering.Teardown(ctx, state, destroy); err != nil {
		return err
	}
	if r.Stack.IsLocal() {
		return s.engine.Forget()
	}
	return nil
}

// ignoreStackFileIfBroken keeps a stack file that can be read, since an environment that it imports may hold the
// credentials that the plugins need. Pulumi decrypts the whole config for a destroy, and would stop at any fault.
func (s *session) ignoreStackFileIfBroken(ctx context.Context) error {
	if _, err := os.Stat(s.Stack.File); errors.Is(err, fs.ErrNotExist) {
		// Pulumi takes the config from its backend then.
		return nil
	}
	_, err := s.Stack.ReadFile()
	if err == nil {
		_, err = s.config()
	}
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	s.say("The stack file cannot be read, so the destroy does without it.")
	return s.engine.IgnoreStackFile()
}

// refuseIfProtected must come first, since the engine would keep what is protected and delete all the rest.
func refuseIfProtected(state []apitype.ResourceV3) error {
	for _, resource := range state {
		if !resource.Protect {
			continue
		}
		remedy := "take its protect option away"
		if strings.HasPrefix(string(resource.URN.QualifiedType()), "slipway:") {
			remedy = "set upcloud.protect or cluster.hosts.protect to false, or in your own cloud set Spec.Unprotected,"
		}
		return fmt.Errorf("%s is protected, so nothing was deleted; %s and run `up`, then destroy again",
			resource.URN.Name(), remedy)
	}
	return nil
}

// checkLeftovers names what the destroy will leave at a cloud, and takes what was deleted by hand out of the state.
// No failure of its own may stop a destroy.
func (s *session) checkLeftovers(ctx context.Context, state []apitype.ResourceV3) {
	findings := cloud.BeforeDestroy(ctx, state)
	s.warn(findings.Warnings...)
	if err := s.refreshStale(ctx, cloud.NameIn(state), findings.Stale); err != nil {
		s.warn(err.Error())
	}
}
