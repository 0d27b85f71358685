package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/slipway-platform/slipway/internal/cloud/upcloud/api"
)

// list returns the billed objects that bear the labels of any of a stack's.
func (f *Findings) list(ctx context.Context, client *api.Client, ours []object) (live []api.Object) {
	prefixes := map[string]bool{}
	for _, o := range ours {
		if o.prefix() != "" {
			prefixes[o.prefix()] = true
		}
	}
	for _, prefix := range slices.Sorted(maps.Keys(prefixes)) {
		live = append(live, f.listLabelled(ctx, client, prefix)...)
	}
	return live
}

func (f *Findings) listLabelled(ctx context.Context, client *api.Client, prefix string) []api.Object {
	lists := make([][]api.Object, len(api.Billed))
	var requests []func(*Findings)
	for i, kind := range api.Billed {
		requests = append(requests, func(f *Findings) {
			var err error
			lists[i], err = client.List(ctx, kind, labelsOf(prefix))
			if err != nil {
				f.unchecked("whether a failed run left a "+kind.Noun()+" at UpCloud", err)
			}
		})
	}
	f.together(requests...)
	return slices.Concat(lists...)
}

// outside returns the live objects that the state does not hold.
func outside(live []api.Object, held []object) []api.Object {
	known := map[string]bool{}
	for _, o := range held {
		known[o.id], known[o.rootDisk] = true, true
	}
	return slices.DeleteFunc(slices.Clone(live), func(o api.Object) bool { return known[o.UUID] || isKubernetesOwned(o) })
}

// isKubernetesOwned finds what a managed cluster or a cloud controller made, which may have got the cluster's labels.
func isKubernetesOwned(o api.Object) bool {
	return o.Kind != api.KubernetesCluster && o.Labels["capu_cluster_id"]+o.Labels["ccm_cluster_id"] != ""
}

func describeAll(objects []api.Object) string {
	var names []string
	for _, o := range objects {
		names = append(names, describe(o.Kind, o.Name, o.UUID))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

// strayAdvice covers each way to a stray, as the wrong guess would delete a working cluster.
const strayAdvice = "If a failed or killed run left it, and no run is under way, delete it in UpCloud's control panel, " +
	"a server with its root disk. If this stack's state is lost or in another backend, bring that back instead. " +
	"If it is another stack's, give this one its own upcloud.prefix"

// strays finds what the plugin made and did not record, as when the API fails while it waits. Buying more would
// make a second of the same name, and the storage driver finds a server by its name.
func (f *Findings) strays(live []api.Object, held []object, buying bool) {
	var strays, stores []api.Object
	for _, o := range outside(live, held) {
		if o.Kind == api.ObjectStorage {
			stores = append(stores, o)
		} else {
			strays = append(strays, o)
		}
	}
	if len(strays) > 0 {
		f.refuseIf(buying, "upcloud.prefix: UpCloud bills for what has this stack's labels but is not in its state: %s. %s",
			describeAll(strays), strayAdvice)
	}
	// A store of backups is meant to outlast its stack.
	if len(stores) > 0 && buying {
		f.warn("upcloud.prefix: UpCloud bills for what has this stack's labels but is not in its state: %s. "+
			"It may hold an earlier cluster's backups; delete it once you do not need them", describeAll(stores))
	}
}

func (f *Findings) leftovers(live []api.Object, held []object) {
	strays := outside(live, held)
	if len(strays) > 0 {
		f.warn("`destroy` leaves what has this stack's labels but is not in its state: %s. It stays billed, and while it "+
			"is on the stack's network that cannot be deleted. Unless you need it, delete it in UpCloud's control panel",
			describeAll(strays))
	}
}

// BeforeCreate looks for the object that is about to be made. It needs no state, so it serves in the program.
// A server of another generation is the one being replaced, and does not count.
func BeforeCreate(ctx context.Context, client *api.Client, kind api.Kind, properties map[string]any) (f Findings) {
	wanted := object{inputs: decode(properties), kind: kind}
	live, err := client.List(ctx, kind, wanted.Labels)
	if err != nil {
		f.unchecked("whether a failed run left "+wanted.name()+" at UpCloud", err)
	}
	twins := slices.DeleteFunc(live, func(o api.Object) bool { return o.Name != wanted.name() })
	f.strays(twins, nil, true)
	return f
}
