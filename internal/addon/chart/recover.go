package chart

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/addon/hook"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/wait"
)

// clearForInstall runs when the state holds no release, so any record is left from a killed run, or somebody
// else's. Without the records, Helm installs again and adopts the objects that are there.
func (a *attendant) clearForInstall(ctx context.Context, client *kube.Client, namespace string) error {
	records, err := history(ctx, client, namespace, a.release.Name)
	if err != nil || len(records) == 0 {
		return err
	}
	if slices.ContainsFunc(records, record.foreign) {
		return fmt.Errorf("the Helm release %[1]s is already in namespace %[2]s, and something else made or changed it; "+
			"turn this add-on off to keep it, or remove it with `helm uninstall --namespace %[2]s %[1]s`", a.release.Name, namespace)
	}
	a.announce(records[len(records)-1])
	if !slices.ContainsFunc(records, record.finished) {
		// Adopting only adds fields, so a setting that made the first try hang would stay. It never served.
		if err := a.deleteWorkloads(ctx, client, namespace); err != nil {
			return err
		}
	}
	for _, r := range records {
		if err := client.Secrets(namespace).Delete(ctx, r.Name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (a *attendant) deleteWorkloads(ctx context.Context, client *kube.Client, namespace string) error {
	workloads, err := client.Workloads(ctx, namespace, a.release.Name)
	if err != nil {
		return err
	}
	for _, workload := range workloads {
		api, err := client.Resource(kube.RefTo(&workload))
		if err == nil {
			err = api.Delete(ctx, workload.GetName(), metav1.DeleteOptions{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// clearForUpgrade accepts a revision that failed or was cut short as the one to start from, since its objects are
// the ones in the cluster. A pending one would block Helm, and from an older one Helm would not remove what it added.
func (a *attendant) clearForUpgrade(ctx context.Context, client *kube.Client, namespace string) error {
	records, err := history(ctx, client, namespace, a.release.Name)
	if err != nil || len(records) == 0 {
		return err
	}
	last := records[len(records)-1]
	if last.finished() {
		return nil
	}
	a.announce(last)
	return last.markDeployed(ctx, client)
}

func (a *attendant) announce(r record) {
	_ = a.ctx.Log.Info(fmt.Sprintf("Carrying on from revision %d of release %s, which an earlier run left as %s.",
		r.revision(), a.release.Name, r.status()), &pulumi.LogArgs{Resource: a.parent})
}

// Live is what a look at a release in the cluster shows.
type Live struct {
	// TakenOver tells that something else, such as Flux, has upgraded it.
	TakenOver bool
	// Unwell tells that its last revision did not finish, or that some of its pods are not ready.
	Unwell bool
	// Version is that of its chart. It is empty if there is no release.
	Version string
}

// lookTimeout outlasts the restart of a sole API server, and is within a hook's own limit.
const lookTimeout = 4 * time.Minute

// Look waits for the cluster, and finds nothing in one that is still to be made. A preview asks only once.
func Look(ctx *pulumi.Context, target Target, namespace, release string) (live Live, err error) {
	if !clusterIsKnown(ctx, target) {
		return Live{}, nil
	}
	preview := ctx.DryRun()
	err = hook.Run(ctx, target.Kubeconfig, func(ctx context.Context, client *kube.Client) error {
		return wait.For(ctx, "the cluster to show release "+release, lookTimeout, func(ctx context.Context) error {
			var err error
			live, err = look(ctx, client, namespace, release)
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

func look(ctx context.Context, client *kube.Client, namespace, release string) (Live, error) {
	records, err := history(ctx, client, namespace, release)
	if len(records) == 0 {
		return Live{}, err
	}
	last := records[len(records)-1]
	return Live{
		TakenOver: slices.ContainsFunc(records, record.foreign),
		Unwell:    !last.finished() || client.ReleaseRolledOut(ctx, namespace, release) != nil,
		Version:   last.chartVersion(),
	}, nil
}
