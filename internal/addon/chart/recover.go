package chart

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
)

// prepareInstall runs when the state holds no release, so any record is left from a killed run, or somebody
// else's. Without the records, Helm installs again and adopts the objects that are there.
func (h *releaseHooks) prepareInstall(ctx context.Context, client *kube.Client, namespace string) error {
	records, err := history(ctx, client, namespace, h.release.Name)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return nil
	}
	if err := h.refuseForeign(records, namespace); err != nil {
		return err
	}
	h.announce(records[len(records)-1])
	if !slices.ContainsFunc(records, record.finished) {
		// Adopting only adds fields, so a setting that made the first try hang would stay. The release never
		// finished, so nothing relies on its workloads.
		if err := h.deleteWorkloads(ctx, client, namespace); err != nil {
			return err
		}
	}
	for _, stale := range records {
		if err := client.Secrets(namespace).Delete(ctx, stale.Name, metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

func (h *releaseHooks) deleteWorkloads(ctx context.Context, client *kube.Client, namespace string) error {
	workloads, err := client.Workloads(ctx, namespace, h.release.Name)
	if err != nil {
		return err
	}
	for _, workload := range workloads {
		api, err := client.Resource(kube.RefTo(&workload))
		if err != nil {
			return err
		}
		if err := api.Delete(ctx, workload.GetName(), metav1.DeleteOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// acceptUnfinishedRevision makes a revision that failed or was cut short the one that the upgrade starts from, since
// its objects are the ones in the cluster. Left pending, it would block Helm. And if Helm started from an older
// revision, it would not remove what this one added.
func (h *releaseHooks) acceptUnfinishedRevision(ctx context.Context, client *kube.Client, namespace string) error {
	records, err := history(ctx, client, namespace, h.release.Name)
	if err != nil {
		return err
	}
	if len(records) == 0 {
		return nil
	}
	last := records[len(records)-1]
	if last.finished() {
		return nil
	}
	h.announce(last)
	if err := last.setStatus(ctx, client, deployed); err != nil {
		return err
	}
	// Helm supersedes only the revision that it starts from, so an earlier one would show as deployed for good.
	for _, earlier := range records[:len(records)-1] {
		if earlier.status() != deployed {
			continue
		}
		if err := earlier.setStatus(ctx, client, superseded); err != nil {
			return err
		}
	}
	return nil
}

func (h *releaseHooks) announce(last record) {
	message := fmt.Sprintf("Carrying on from revision %d of release %s, which an earlier run left as %s.",
		last.revision(), h.release.Name, last.status())
	_ = h.ctx.Log.Info(message, &pulumi.LogArgs{Resource: h.parent})
}
