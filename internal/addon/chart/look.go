package chart

import (
	"context"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// Live describes a release as it is in the cluster.
type Live struct {
	// TakenOver tells that something else, such as Flux, has upgraded it.
	TakenOver bool
	// Unhealthy tells that its last revision did not finish, or that some of its pods are not ready.
	Unhealthy bool
	// Version is that of its chart. It is empty if there is no release.
	Version string
}

// lookTimeout outlasts the restart of a sole API server, and is within a hook's own limit.
const lookTimeout = 4 * time.Minute

// Look reads a release from the cluster. It finds nothing in a cluster that is still to be made. A preview asks only
// once, and `up` asks until the cluster answers.
//
// Look blocks the program until the kubeconfig is known. Use it only where the answer decides whether a resource is
// registered at all, which no output can do.
func Look(ctx *pulumi.Context, target Target, namespace, release string) (Live, error) {
	if !clusterIsKnown(ctx, target) {
		return Live{}, nil
	}
	preview := ctx.DryRun()
	var live Live
	err := hook.Run(ctx, target.Kubeconfig, func(ctx context.Context, client *kube.Client) error {
		return wait.For(ctx, "the cluster to show release "+release, lookTimeout, func(ctx context.Context) error {
			var err error
			live, err = readLive(ctx, client, namespace, release)
			if err != nil && (preview || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)) {
				return wait.Stop(err)
			}
			return err
		})
	})
	return live, err
}

func clusterIsKnown(ctx *pulumi.Context, target Target) bool {
	if !hook.Possible(ctx, target.Kubeconfig) {
		return false
	}
	_, err := hook.Value(ctx.Context(), target.Kubeconfig)
	return err == nil
}

func readLive(ctx context.Context, client *kube.Client, namespace, release string) (Live, error) {
	records, err := history(ctx, client, namespace, release)
	if err != nil {
		return Live{}, err
	}
	if len(records) == 0 {
		return Live{}, nil
	}
	last := records[len(records)-1]
	live := Live{
		TakenOver: slices.ContainsFunc(records, record.foreign),
		Unhealthy: true,
		Version:   last.chartVersion(),
	}
	if last.finished() {
		rolloutErr := client.ReleaseRolledOut(ctx, namespace, release)
		live.Unhealthy = rolloutErr != nil
	}
	return live, nil
}
