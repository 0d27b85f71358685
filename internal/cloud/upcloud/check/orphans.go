package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

// An orphan is an object that has a stack's labels but is not in its state. The plugin leaves one when it has made an
// object and cannot record it, as when the API fails while the plugin waits.

// listLive returns the billed objects in the account that have the labels of any of a stack's objects.
func (f *Findings) listLive(ctx context.Context, client *api.Client, ofStack []object) []api.Object {
	prefixes := map[string]bool{}
	for _, o := range ofStack {
		if o.prefix() != "" {
			prefixes[o.prefix()] = true
		}
	}
	var live []api.Object
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		live = append(live, f.listLabelled(ctx, client, prefix)...)
	}
	return live
}

// listLabelled returns the billed objects in the account that have the labels of one prefix.
func (f *Findings) listLabelled(ctx context.Context, client *api.Client, prefix string) []api.Object {
	lists := make([][]api.Object, len(api.Billed))
	var requests []func(*Findings)
	for i, kind := range api.Billed {
		requests = append(requests, func(f *Findings) {
			list, err := client.List(ctx, kind, labelsOf(prefix))
			if err != nil {
				f.unchecked("whether a failed run left a "+kind.Noun()+" at UpCloud", err)
			}
			lists[i] = list
		})
	}
	f.runConcurrently(requests)
	return slices.Concat(lists...)
}

func orphansAmong(live []api.Object, recorded []object) []api.Object {
	known := idsOf(recorded)
	for _, o := range recorded {
		known[o.rootDisk] = true
	}
	var orphans []api.Object
	for _, o := range live {
		if !known[o.UUID] && !isKubernetesOwned(o) {
			orphans = append(orphans, o)
		}
	}
	return orphans
}

// isKubernetesOwned finds what a managed cluster or a cloud controller made, which may have got the cluster's labels.
func isKubernetesOwned(o api.Object) bool {
	if o.Kind == api.KubernetesCluster {
		return false
	}
	return o.Labels["capu_cluster_id"] != "" || o.Labels["ccm_cluster_id"] != ""
}

func describeAll(objects []api.Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, describe(o.Kind, o.Name, o.UUID))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// orphanAdvice covers each way in which an orphan comes about, as a wrong guess would delete a working cluster.
const orphanAdvice = "If a failed or killed run left it, and no run is under way, " +
	"delete it in UpCloud's control panel, a server with its root disk. " +
	"If this stack's state is lost or in another backend, bring that back instead. " +
	"If it is another stack's, give this one its own upcloud.prefix"

// checkOrphans refuses to buy more while there are orphans. The run could make a second server of the same name, and
// the storage driver finds a server by its name.
func (f *Findings) checkOrphans(live []api.Object, recorded []object, buying bool) {
	const problem = "upcloud.prefix: UpCloud bills for what has this stack's labels but is not in its state: %s. "
	var orphans, stores []api.Object
	for _, o := range orphansAmong(live, recorded) {
		if o.Kind == api.ObjectStorage {
			stores = append(stores, o)
		} else {
			orphans = append(orphans, o)
		}
	}
	if len(orphans) > 0 {
		f.refuseOrWarn(buying, problem+orphanAdvice, describeAll(orphans))
	}
	// A store of backups is meant to outlast its stack.
	if len(stores) > 0 && buying {
		const advice = "It may hold an earlier cluster's backups; delete it once you do not need them"
		f.warn(problem+advice, describeAll(stores))
	}
}

// warnOfLeftovers names the orphans that a destroy will not delete.
func (f *Findings) warnOfLeftovers(live []api.Object, recorded []object) {
	orphans := orphansAmong(live, recorded)
	if len(orphans) > 0 {
		f.warn("`destroy` leaves what has this stack's labels but is not in its state: %s. "+
			"It stays billed, and while it is on the stack's network that cannot be deleted. "+
			"Unless you need it, delete it in UpCloud's control panel",
			describeAll(orphans))
	}
}
