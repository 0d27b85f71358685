package recovery

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/internal/addon/chart"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// patience is how long an object of a release may take to go before it is named.
const patience = 15 * time.Second

// watchReleases names, until ctx ends, each object that holds up the removal of a release. Helm waits for as long as
// the release's timeout, and does not say for what.
func (r Recovery) watchReleases(ctx context.Context, state *engine.State) {
	cluster := clusterIn(state)
	named := map[kube.Ref]bool{}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(patience):
		}
		for _, recorded := range state.Resources {
			if recorded.Type == releaseType && cluster.holds(recorded) {
				r.nameHeldObjects(ctx, cluster, recorded, named)
			}
		}
	}
}

// nameHeldObjects passes over what it cannot read, since it only explains a wait.
func (r Recovery) nameHeldObjects(
	ctx context.Context, cluster *cluster, release apitype.ResourceV3, named map[kube.Ref]bool,
) {
	client, err := cluster.connect(ctx)
	if err != nil {
		return
	}
	outputs, err := engine.Outputs[properties](release)
	if err != nil {
		return
	}
	namespace := outputs.ref().Namespace
	stored, err := chart.ReadStored(ctx, client, namespace, outputs.Name)
	if err != nil || !isHalfRemoved(stored) {
		return
	}
	objects, _ := manifests.Parse([]byte(stored.Manifest))
	for _, object := range objects {
		ref := kube.RefTo(object)
		ref.Namespace = cmp.Or(ref.Namespace, namespace)
		live, err := client.Get(ctx, ref)
		if err != nil || named[ref] || live.GetDeletionTimestamp() == nil {
			continue
		}
		if time.Since(live.GetDeletionTimestamp().Time) >= patience {
			named[ref] = true
			r.Say(fmt.Sprintf("%s waits: %s.", describe(release), client.Holders(ctx, live)))
		}
	}
}
