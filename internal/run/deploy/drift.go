package deploy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/drift"
)

// addReleaseDrift completes a preview with what applyAndRestore would put back, and with what nobody could check.
func (s *session) addReleaseDrift(ctx context.Context, changes *change.Set) {
	takeNotChecked(changes)
	isRelease := func(candidate plan.Resource) bool { return candidate.Type == drift.ReleaseType }
	if !slices.ContainsFunc(changes.Before, isRelease) {
		return
	}
	releases, err := s.inspectReleases(ctx)
	if err != nil {
		changes.NotChecked = append(changes.NotChecked, "the objects of Helm releases: "+err.Error())
	}
	for _, release := range releases {
		if release.isRemovedBy(changes) {
			continue
		}
		changes.NotChecked = append(changes.NotChecked, release.notChecked()...)
		if release.needsUpgrade() {
			addUpgrade(changes, release)
		}
		for _, object := range release.Drifted {
			addObject(changes, release, object)
		}
	}
}

// takeNotChecked moves the warnings in which our plugin says that it could not look.
func takeNotChecked(changes *change.Set) {
	var others []string
	for _, warning := range changes.Warnings {
		if reason, found := strings.CutPrefix(warning, protocol.NotChecked); found {
			changes.NotChecked = append(changes.NotChecked, reason)
		} else {
			others = append(others, warning)
		}
	}
	changes.Warnings = others
}

// addUpgrade lists the upgrade that finishes a release, unless the engine has found one.
func addUpgrade(changes *change.Set, release *inspectedRelease) {
	urn := string(release.resource.URN)
	known := slices.IndexFunc(changes.Before, func(candidate plan.Resource) bool { return candidate.URN == urn })
	if known < 0 || slices.ContainsFunc(changes.Changes, func(c change.Change) bool { return c.URN == urn }) {
		return
	}
	changes.Changes = append(changes.Changes, change.Change{
		URN:      urn,
		Object:   release.String(),
		Action:   change.Update,
		Resource: changes.Before[known],
		Fields:   []change.Field{{Path: resource.PropertyPath{"status"}}},
	})
}

// addObject lists an object as drift, and its repair as a change.
func addObject(changes *change.Set, release *inspectedRelease, object drift.Object) {
	urn := string(release.resource.URN)
	found := change.Change{
		URN:    urn,
		Object: object.Ref.String(),
		Action: change.Update,
		Resource: plan.Resource{
			URN:     urn,
			Type:    "kubernetes:" + object.APIVersion + ":" + object.Kind,
			Name:    strings.TrimPrefix(object.Namespace+"/"+object.Name, "/"),
			Options: plan.Options{Parent: string(release.resource.Parent)},
		},
	}
	for _, path := range object.Fields {
		found.Fields = append(found.Fields, change.Field{Path: path})
	}
	undoing := found
	if object.Deleted {
		found.Action = change.Delete
		undoing.Action = change.Create
	}
	changes.Drift = append(changes.Drift, found)
	if object.Obstacle != nil {
		changes.Warnings = append(changes.Warnings, fmt.Sprintf(
			"up --refresh fails on %s until you delete it, and then creates it again: %s", object.Ref, object.Obstacle))
		return
	}
	changes.Changes = append(changes.Changes, undoing)
}
