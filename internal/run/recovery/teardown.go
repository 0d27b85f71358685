package recovery

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// deleteUnreachable is the Kubernetes plugin's variable for forgetting the objects of a cluster that is gone.
const deleteUnreachable = "PULUMI_K8S_DELETE_UNREACHABLE"

// Teardown runs destroy. In an existing cluster it does not wait long for an object that a finalizer holds: it names
// the finalizer, leaves the rest of that deletion to the cluster, and runs destroy again.
func (r Recovery) Teardown(ctx context.Context, before []apitype.ResourceV3, destroy func() error) error {
	if err := r.abandonUnrecordedSandboxes(ctx, before); err != nil {
		return err
	}
	isExisting := func(recorded apitype.ResourceV3) bool { return recorded.Type == protocol.ExistingCluster }
	if !slices.ContainsFunc(before, isExisting) {
		return destroy()
	}
	state, err := r.Stack.State(ctx)
	if err != nil {
		return err
	}
	if err := r.prepareTeardown(ctx, state); err != nil {
		return err
	}
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go r.watchReleases(watching, state)

	for {
		failure := destroy()
		if failure == nil || ctx.Err() != nil {
			return failure
		}
		hasLeft, err := r.leaveHeld(ctx)
		if err != nil || !hasLeft {
			return errors.Join(failure, err)
		}
	}
}

func (r Recovery) prepareTeardown(ctx context.Context, state *engine.State) error {
	cluster := clusterIn(state)
	var needCluster []*apitype.ResourceV3
	for i, recorded := range state.Resources {
		if isDeletedByItself(recorded) && (cluster.holds(recorded) || isOursInCluster(recorded)) {
			needCluster = append(needCluster, &state.Resources[i])
		}
	}
	if len(needCluster) == 0 {
		return nil
	}

	_, unreachable := cluster.connect(ctx)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case unreachable == nil:
		for _, recorded := range needCluster {
			shortenDeletion(recorded)
		}
	case strings.EqualFold(os.Getenv(deleteUnreachable), "true"):
		// The plugin would forget objects by itself, but no release. Slipway's own resources would fail too.
		r.Say("The cluster cannot be reached, so its add-ons are only taken out of the state: " + unreachable.Error())
		for _, recorded := range needCluster {
			recorded.RetainOnDelete = true
		}
	default:
		// The engine finds out whether that matters: the plugin may get in where this client does not.
		r.warn(fmt.Sprintf("the cluster cannot be reached: %v. If its credentials have expired, run `up` first. "+
			"If it is gone for good, destroy with %s=true", unreachable, deleteUnreachable))
		return nil
	}
	return r.save(ctx, state)
}

// isOursInCluster tells whether Slipway's own plugin has to reach the cluster to delete a resource.
func isOursInCluster(recorded apitype.ResourceV3) bool {
	return recorded.Custom && packageOf(recorded) == "slipway" && recorded.Type != protocol.ExistingCluster &&
		recorded.Inputs["kubeconfig"] != nil
}

// shortenDeletion takes the place of the plugin's ten minutes, but not of a limit that the program has set.
func shortenDeletion(recorded *apitype.ResourceV3) {
	if recorded.CustomTimeouts == nil {
		recorded.CustomTimeouts = &resource.CustomTimeouts{}
	}
	if recorded.CustomTimeouts.Delete == 0 {
		recorded.CustomTimeouts.Delete = kube.DeletionTimeout.Seconds()
	}
}

// leaveHeld lets the next destroy pass over what the cluster has been told to delete, and tells whether there was any.
func (r Recovery) leaveHeld(ctx context.Context) (bool, error) {
	state, err := r.Stack.State(ctx)
	if err != nil || len(state.Pending) > 0 {
		return false, err
	}
	cluster := clusterIn(state)
	hasLeft := false
	for _, seen := range r.look(ctx, cluster, state) {
		if seen.halfRemoved {
			continue
		}
		if seen.terminating != nil {
			r.warn(fmt.Sprintf("%s is deleted but has not gone: %s. The destroy goes on without waiting for it. "+
				"If no controller will remove a finalizer, take it out with `kubectl edit`.",
				kube.RefTo(seen.terminating), cluster.client.Holders(ctx, seen.terminating)))
		}
		state.Resources[seen.index].RetainOnDelete = true
		hasLeft = true
	}
	if !hasLeft {
		return false, nil
	}
	return true, r.Stack.Save(ctx, state)
}
