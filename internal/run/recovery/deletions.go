package recovery

import (
	"context"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// sighting is what the cluster has of one resource of the state. A resource that is whole has none.
type sighting struct {
	// index is the resource's place in the state.
	index int
	gone  bool
	// halfRemoved tells that a release's removal has begun.
	halfRemoved bool
	// terminating is set for an object that has been deleted and is still there.
	terminating *unstructured.Unstructured
}

// recordDeletions takes what a cut delete has removed out of the state. Otherwise `up` would call it unchanged, and
// `destroy` would fail at a release that is not there. An interrupted delete leaves no trace in the state, so in a
// cluster that outlasts the stack every resource is looked at.
func (r Recovery) recordDeletions(ctx context.Context, state *engine.State) error {
	cluster := clusterIn(state)
	var gone []apitype.ResourceV3
	hasMarked := false
	for _, seen := range r.look(ctx, cluster, state) {
		recorded := &state.Resources[seen.index]
		switch {
		case seen.gone:
			gone = append(gone, *recorded)
		case r.Destroying:
			// The destroy carries on with what is half deleted.
		case seen.halfRemoved:
			markUnfinished(recorded)
			hasMarked = true
		default:
			ref := kube.RefTo(seen.terminating)
			r.Say(fmt.Sprintf("Waiting for %s, which is being deleted, so as to make it again.", ref))
			if err := cluster.client.AwaitGone(ctx, ref); err != nil {
				return err
			}
			// Other objects may have gone with it, as those of a namespace do.
			return r.recordDeletions(ctx, state)
		}
	}
	if hasMarked {
		if err := r.save(ctx, state); err != nil {
			return err
		}
	}
	return r.forget(ctx, gone)
}

// forget lets the plugin see for itself that resources are gone.
func (r Recovery) forget(ctx context.Context, gone []apitype.ResourceV3) error {
	if len(gone) == 0 {
		return nil
	}
	r.Say("Recording in the state what is gone from the cluster: " + describeAll(gone) + ".")
	var urns []string
	for _, recorded := range gone {
		urns = append(urns, string(recorded.URN))
	}
	_, err := r.Stack.Refresh(ctx, optrefresh.Target(urns))
	return engine.Failed("refresh", err)
}

// look passes over what it cannot read. The engine reports a cluster that does not answer.
func (r Recovery) look(ctx context.Context, cluster *cluster, state *engine.State) []sighting {
	var sightings []sighting
	for i, recorded := range state.Resources {
		if !cluster.holds(recorded) || !r.isInDoubt(recorded) {
			continue
		}
		client, err := cluster.connect(ctx)
		if err != nil {
			return nil
		}
		if seen := lookAt(ctx, client, recorded); seen != (sighting{}) {
			seen.index = i
			sightings = append(sightings, seen)
		}
	}
	return sightings
}

func (r Recovery) isInDoubt(recorded apitype.ResourceV3) bool {
	if r.Destroying {
		return isDeletedByItself(recorded)
	}
	return recorded.DeletedWith == "" || len(recorded.InitErrors) > 0
}

// isDeletedByItself tells whether a destroy asks the resource's plugin to delete it.
func isDeletedByItself(recorded apitype.ResourceV3) bool {
	return recorded.DeletedWith == "" && !recorded.RetainOnDelete
}

func isHalfRemoved(release chart.Stored) bool {
	return release.Status == "uninstalling" || release.Status == "uninstalled"
}

func lookAt(ctx context.Context, client *kube.Client, recorded apitype.ResourceV3) sighting {
	outputs, err := engine.Outputs[properties](recorded)
	ref := outputs.ref()
	if err != nil || ref.Name == "" {
		return sighting{}
	}
	if recorded.Type == releaseType {
		stored, err := chart.ReadStored(ctx, client, ref.Namespace, ref.Name)
		if err != nil {
			return sighting{}
		}
		return sighting{gone: stored.Revision == 0, halfRemoved: isHalfRemoved(stored)}
	}
	object, err := client.Get(ctx, ref)
	if err == nil && object.GetDeletionTimestamp() != nil {
		return sighting{terminating: object}
	}
	return sighting{gone: kube.IsGone(err)}
}
