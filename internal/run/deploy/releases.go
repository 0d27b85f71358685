package deploy

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/drift"
)

const (
	// inspectTimeout bounds the comparison of all releases.
	inspectTimeout = 2 * time.Minute
	// headStart is how long the engine's run is held back for pods that were put back. That run may be what they need.
	headStart = time.Minute
)

// inspectedRelease is a Helm release of the state, compared with its cluster.
type inspectedRelease struct {
	drift.Release
	drift.Findings
	resource apitype.ResourceV3
	client   *kube.Client
	// failure is why nothing is known of the release.
	failure error
}

// inspectReleases compares all releases of the state at once.
func (s *session) inspectReleases(ctx context.Context) ([]*inspectedRelease, error) {
	state, err := s.engine.Resources(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, inspectTimeout)
	defer cancel()
	var releases []*inspectedRelease
	var inspections sync.WaitGroup
	for _, resource := range state {
		if resource.Type != drift.ReleaseType || resource.Delete || resource.External {
			continue
		}
		release := &inspectedRelease{resource: resource}
		releases = append(releases, release)
		inspections.Go(func() { release.failure = release.inspect(ctx, state) })
	}
	inspections.Wait()
	return releases, nil
}

func (r *inspectedRelease) inspect(ctx context.Context, state []apitype.ResourceV3) (err error) {
	r.Release, err = drift.ReleaseOf(r.resource)
	if err != nil {
		return err
	}
	r.client, err = drift.Connect(state, r.resource)
	if err != nil {
		return err
	}
	r.Findings, err = r.Inspect(ctx, r.client)
	return err
}

// notChecked says what could not be compared, and why. A missing release is for the engine to find.
func (r *inspectedRelease) notChecked() []string {
	switch {
	case r.failure != nil:
		return []string{fmt.Sprintf("the objects of %s: %s", r.Release, r.failure)}
	case r.Unfinished != "" && !r.TakenOver:
		return []string{fmt.Sprintf("the objects of %s, which %s; `slipway status` says what to do",
			r.Release, r.Unfinished)}
	}
	var reasons []string
	for _, unread := range r.Unread {
		reasons = append(reasons, fmt.Sprintf("%s of %s: %s", unread.Ref, r.Release, unread.Cause))
	}
	return reasons
}

// applyAndRestore runs the engine. With a refresh it also puts back the objects of releases, which the engine cannot.
// That comes first, since the run may need them, as it does a CRD or a webhook. What is left comes afterwards, since
// it may need the run, as a stopped cluster does.
func (s *session) applyAndRestore(ctx context.Context, options UpOptions) (kubeconfig string, err error) {
	if !options.Refresh || !s.known.MayHave(drift.ReleaseType) {
		return s.applyInBatches(ctx, options)
	}
	restorer := &restorer{session: s, restored: map[string]bool{}}
	isDone := restorer.beforeRun(ctx)
	kubeconfig, err = s.applyInBatches(ctx, options)
	if err != nil {
		s.warn(restorer.failures...)
		return "", err
	}
	if !isDone {
		err = restorer.afterRun(ctx)
	}
	if err == nil && options.ExpectNoChanges && len(restorer.restored) > 0 {
		err = errors.New("no changes were expected, but objects of Helm releases were put back")
	}
	return kubeconfig, err
}

// restorer puts back the objects of releases during one `up`.
type restorer struct {
	*session
	// restored has the URNs of the releases of which something was put back.
	restored map[string]bool
	// failures are those before the engine's run. They count only if that run fails, and they may be why.
	failures []string
}

// beforeRun tells whether it has left nothing for afterRun.
func (r *restorer) beforeRun(ctx context.Context) (isDone bool) {
	releases, err := r.inspectReleases(ctx)
	isDone = err == nil
	for _, release := range releases {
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

func (r *restorer) afterRun(ctx context.Context) error {
	releases, err := r.inspectReleases(ctx)
	if err != nil {
		return err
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

// restore goes on after a failure, since each object that is back helps.
func (r *restorer) restore(ctx context.Context, release *inspectedRelease) error {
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

func (r *restorer) awaitPods(ctx context.Context, releases []*inspectedRelease) error {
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
