package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/drift"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// headStart is how long the engine's run is held back for pods that were put back. That run may be what they need.
const headStart = time.Minute

// applyAndRestore runs the engine. With a refresh it also puts back the objects of releases, which the engine cannot.
// That comes first, since the run may need them, as it does a CRD or a webhook. What is left comes afterwards, since
// it may need the run, as a stopped cluster does.
func (s *session) applyAndRestore(ctx context.Context, options UpOptions) (kubeconfig string, err error) {
	if !options.Refresh || !s.known.MayHave(drift.ReleaseType) {
		return s.applyInBatches(ctx, options)
	}
	repair := &repair{session: s, restored: map[string]bool{}}
	isDone := repair.beforeRun(ctx)
	kubeconfig, err = s.applyInBatches(ctx, options)
	if err != nil {
		s.warn(repair.failures...)
		return "", err
	}
	if !isDone {
		err = repair.afterRun(ctx, options)
	}
	if err == nil && options.ExpectNoChanges && len(repair.restored) > 0 {
		err = errors.New("no changes were expected, but objects of Helm releases were put back")
	}
	return kubeconfig, err
}

// repair puts back the objects of releases during one `up`.
type repair struct {
	*session
	// restored has the URNs of the releases of which something was put back.
	restored map[string]bool
	// failures are those before the engine's run. They count only if that run fails, and they may be why.
	failures []string
}

// beforeRun tells whether it has left nothing for afterRun.
func (r *repair) beforeRun(ctx context.Context) (isDone bool) {
	releases, err := r.inspectReleases(ctx)
	isDone = err == nil
	for _, release := range releases {
		if r.previewed != nil && release.isRemovedBy(r.previewed) {
			continue
		}
		if err := r.restore(ctx, release); err != nil {
			r.failures = append(r.failures, err.Error())
		}
		isDone = isDone && len(release.Drifted) == 0 && len(release.notChecked()) == 0
	}
	ctx, cancel := context.WithTimeout(ctx, headStart)
	defer cancel()
	// afterRun waits for these pods again, and reports them.
	_ = r.awaitPods(ctx, releases)
	return isDone
}

func (r *repair) afterRun(ctx context.Context, options UpOptions) error {
	releases, err := r.inspectReleases(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(releases, (*inspectedRelease).needsUpgrade) {
		if err := r.upgradeUnfinished(ctx, releases, options); err != nil {
			return err
		}
		releases, err = r.inspectReleases(ctx)
		if err != nil {
			return err
		}
	}
	var failures []error
	for _, release := range releases {
		for _, reason := range release.notChecked() {
			r.warn(protocol.NotChecked + reason)
		}
		failures = append(failures, r.restore(ctx, release))
	}
	if err := errors.Join(failures...); err != nil {
		return err
	}
	return r.awaitPods(ctx, releases)
}

// upgradeUnfinished has the engine upgrade the releases that are failed or pending although their inputs are the same.
// That takes a run of its own, since a refresh removes the mark that asks for it.
func (r *repair) upgradeUnfinished(ctx context.Context, releases []*inspectedRelease, options UpOptions) error {
	state, err := r.engine.State(ctx)
	if err != nil {
		return err
	}
	for i, resource := range state.Resources {
		isUnfinished := func(release *inspectedRelease) bool {
			return release.resource.URN == resource.URN && release.needsUpgrade()
		}
		if slices.ContainsFunc(releases, isUnfinished) {
			state.Resources[i].InitErrors = []string{engine.Unfinished}
		}
	}
	if err := r.engine.Save(ctx, state); err != nil {
		return err
	}
	fmt.Fprintln(r.Out, "\nUpgrading the releases that are failed or pending.")
	options.Refresh = false
	_, err = r.apply(ctx, options)
	return err
}

// restore goes on after a failure, since each object that is back helps.
func (r *repair) restore(ctx context.Context, release *inspectedRelease) error {
	var failures []error
	for _, object := range release.Drifted {
		if err := release.Restore(ctx, release.client, object); err != nil {
			failures = append(failures, err)
			continue
		}
		r.restored[string(release.resource.URN)] = true
		fmt.Fprintf(r.Out, "Put back %s of %s.\n", object.Ref, release.Release)
	}
	return errors.Join(failures...)
}

func (r *repair) awaitPods(ctx context.Context, releases []*inspectedRelease) error {
	for _, release := range releases {
		if !r.restored[string(release.resource.URN)] || release.failure != nil {
			continue
		}
		if err := release.AwaitPods(ctx, release.client, release.Timeout); err != nil {
			return err
		}
	}
	return nil
}
