package deploy

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/run/drift"
)

// inspectTimeout bounds the comparison of all releases.
const inspectTimeout = 2 * time.Minute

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

// needsUpgrade tells whether Helm has left the release unfinished, and it is for the stack to finish it.
func (r *inspectedRelease) needsUpgrade() bool { return r.Unfinished != "" && !r.TakenOver }

// isRemovedBy tells whether an update takes the release away, so that its objects are not worth putting back.
func (r *inspectedRelease) isRemovedBy(changes *change.Set) bool {
	removes := func(c change.Change) bool { return c.URN == string(r.resource.URN) && c.Removes() }
	return slices.ContainsFunc(changes.Changes, removes)
}

// notChecked says what could not be compared, and why. A missing release is for the engine to find.
func (r *inspectedRelease) notChecked() []string {
	switch {
	case r.failure != nil:
		return []string{fmt.Sprintf("the objects of %s: %s", r.Release, r.failure)}
	case r.needsUpgrade():
		return []string{fmt.Sprintf("the objects of %s, which %s", r.Release, r.Unfinished)}
	}
	var reasons []string
	for _, unread := range r.Unread {
		reasons = append(reasons, fmt.Sprintf("%s of %s: %s", unread.Ref, r.Release, unread.Cause))
	}
	return reasons
}
