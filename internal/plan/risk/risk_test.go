package risk_test

import (
	"fmt"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/internal/plan/risk"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// update returns an update of one resource, in a stack whose other resources stay as they are.
func update(action change.Action, before, after plan.Resource, others ...plan.Resource) *change.Set {
	set := &change.Set{Tables: plan.Tables{plantest.Sample}}
	set.Before = append([]plan.Resource{before}, others...)
	set.After = append([]plan.Resource{after}, others...)
	if action == change.Delete {
		set.After = others
	}
	set.Changes = []change.Change{{URN: after.URN, Action: action, Resource: after}}
	return set
}

func deletion(r plan.Resource) *change.Set { return update(change.Delete, r, r) }

func live(set *change.Set) *change.Set {
	set.Live = true
	return set
}

func retained(r plan.Resource) plan.Resource {
	r.Options.RetainOnDelete = true
	return r
}

// clusterOf returns the resource that lists a cluster's nodes, which are named cp-1, cp-2 and so on.
func clusterOf(controlPlanes int) plan.Resource {
	var members string
	for i := range controlPlanes {
		members += fmt.Sprintf("{name: cp-%d, role: control-plane},", i+1)
	}
	return plantest.Resource(protocol.ClusterCheckType, "cluster", "wanted: {members: ["+members+"]}")
}

// clusterOfWorkers is clusterOf for one control plane and workers, which are named w-1, w-2 and so on.
func clusterOfWorkers(workers int) plan.Resource {
	members := "{name: cp-1, role: control-plane},"
	for i := range workers {
		members += fmt.Sprintf("{name: w-%d, role: worker},", i+1)
	}
	return plantest.Resource(protocol.ClusterCheckType, "cluster", "wanted: {members: ["+members+"]}")
}

// withField returns an update of one field of a resource.
func withField(r plan.Resource, path string, before, after any, others ...plan.Resource) *change.Set {
	parsed, err := resource.ParsePropertyPath(path)
	if err != nil {
		panic(err)
	}
	set := update(change.Update, r, r, others...)
	set.Changes[0].Fields = []change.Field{{Path: parsed, Before: before, After: after}}
	return set
}

func movedFlux(url string) *change.Set {
	repository := plantest.Resource("kubernetes:source.toolkit.fluxcd.io/v1:GitRepository", "git", "")
	pruning := plantest.Resource("kubernetes:kustomize.toolkit.fluxcd.io/v1:Kustomization", "git", "spec: {prune: true}")
	return withField(repository, "spec.url", "https://example.com/a/b.git", url, pruning)
}

func listener(allowed string) plan.Resource {
	return plantest.Resource(plantest.SampleListener, "api", "allow: ["+allowed+"]")
}

func service(serviceType string) plan.Resource {
	return plantest.Resource("kubernetes:core/v1:Service", "web", "spec: {ports: [{port: 80}], type: "+serviceType+"}")
}

func TestFind(t *testing.T) {
	server := plantest.Resource(plantest.SampleServer, "a", "hostname: cp-1")
	worker := plantest.Resource(plantest.SampleServer, "a", "hostname: w-1")
	const sshKey = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
	bucket := plantest.Resource(plantest.SampleBucket, "b", "")
	network := plantest.Resource(plantest.SampleNetwork, "n", "")
	host := plantest.Resource(protocol.HostType, "h", "")
	database := plantest.Resource(plantest.SampleDatabase, "d", "")
	node := plantest.Resource(protocol.NodeType, "cluster-cp-1", "name: cp-1")
	droplet := plantest.Resource(plantest.ForeignServer, "x", "")
	const unknownLoss = "data: These are deleted or replaced, and the loss was not judged, as their types are unknown: "

	tests := map[string]struct {
		set  *change.Set
		want []string
	}{
		"a harmless deletion": {set: deletion(network)},
		"a replaced server": {
			set:  update(change.Replace, server, server),
			want: []string{"data: Servers are replaced, and the data on their root disks is lost: cp-1."},
		},
		"a deleted bucket": {
			set:  deletion(bucket),
			want: []string{"data: These are deleted, with the data in them: Bucket b."},
		},
		"a retained bucket": {
			set:  deletion(retained(bucket)),
			want: []string{"protection: These leave the stack but stay at Sample, and are still billed: Bucket b."},
		},
		"a restart of the only control plane": {
			set: update(change.Restart, server, server, clusterOf(1)),
			want: []string{
				"quorum: With fewer than three control planes, the API may be down while one restarts.",
				"outage: The only node is stopped and started again: cp-1.",
				"drain: Nodes are drained in turn, so their pods move: cp-1.",
			},
		},
		"a worker that restarts while another takes its pods": {
			set:  update(change.Restart, worker, worker, clusterOfWorkers(2)),
			want: []string{"drain: Nodes are drained in turn, so their pods move: w-1."},
		},
		"a restart of the only worker": {
			set: update(change.Restart, worker, worker, clusterOfWorkers(1)),
			want: []string{
				"outage: All workers may be stopped at once, so their pods have nowhere to go: w-1.",
				"drain: Nodes are drained in turn, so their pods move: w-1.",
			},
		},
		"a restart of a server that is no node": {
			set:  update(change.Restart, server, server),
			want: []string{"outage: Servers are stopped and started again: cp-1."},
		},
		"new settings of three API servers": {set: withField(node, "controlPlane.extraSANs", nil, "a", clusterOf(3))},
		"new settings of the only API server": {
			set: withField(node, "controlPlane.extraSANs", nil, "a", clusterOf(1)),
			want: []string{
				"quorum: With fewer than three control planes, the API may be down while one restarts.",
				"outage: Control planes restart their API servers, one at a time: cp-1.",
			},
		},
		"a program from a mirror": {set: withField(node, "software.files.amd64.runc.url", "a", "b", clusterOf(3))},
		"another program": {
			set:  withField(node, "software.files.amd64.runc.sha256", "a", "b", clusterOf(3)),
			want: []string{"drain: Nodes are drained in turn, so their pods move: cp-1."},
		},
		"a chart, by its release's name": {
			set:  deletion(plantest.Resource("kubernetes:helm.sh/v3:Release", "ingress-traefik", "name: traefik")),
			want: []string{"outage: Charts are uninstalled: traefik."},
		},
		"refusals for the nodes of a pool": {
			set: &change.Set{Refusals: []string{
				"node a-1 (generation 1) size: too small; raise x.generations.a-1 now",
				"node a-2 (generation 2) size: too small; raise x.generations.a-2 now",
				"node b-1 (generation 1) role: fixed",
			}},
			want: []string{
				"refusal: up will refuse this: nodes a-1, a-2: size: too small; raise x.generations.NODE now",
				"refusal: up will refuse this: node b-1 (generation 1) role: fixed",
			},
		},
		"the same repository by another URL": {set: movedFlux("ssh://git@example.com/a/b")},
		"another repository": {
			set: movedFlux("https://example.com/a/c.git"),
			want: []string{
				"data: Flux follows another place in Git, and deletes what it applied before and does not find there.",
			},
		},
		"another comment on an SSH key": {set: withField(host, "authorizedKeys[0]", sshKey+" old", sshKey+" new")},
		"one more SSH key": {
			set:  withField(host, "authorizedKeys", nil, sshKey),
			want: []string{"exposure: More SSH keys get access: h."},
		},
		"fewer control planes": {
			set: update(change.Update, clusterOf(5), clusterOf(3)),
			want: []string{
				"quorum: The control planes go from 5 to 3, so the cluster survives the loss of 1 instead of 2.",
			},
		},
		"a wider allow-list": {
			set:  update(change.Update, listener("10.0.0.0/24"), listener("10.0.0.0/23")),
			want: []string{"exposure: The Kubernetes API opens to 10.0.1.0/24."},
		},
		"a first allow-list": {
			set: update(change.Update, listener("0.0.0.0/0"), listener("10.0.0.0/24")),
			want: []string{
				"outage: The Kubernetes API closes to all but the allow-list. Check that whoever runs up keeps access.",
			},
		},
		"a node port on servers that do not filter it": {
			set:  update(change.Update, service("ClusterIP"), service("NodePort"), host, server),
			want: []string{"exposure: The TCP port 80 of Service web opens to everyone."},
		},
		"a deleted type without a row": {set: deletion(database), want: []string{unknownLoss + "Database d."}},
		"a replaced server of an unknown cloud": {
			set:  live(update(change.Replace, droplet, droplet)),
			want: []string{unknownLoss + "Droplet x."},
		},
		"an edit of it, which a plan cannot tell from a replacement": {
			set: update(change.Update, droplet, droplet),
			want: []string{
				"data: These change, and whether that replaces them was not judged, as their types are unknown: Droplet x.",
			},
		},
		"an edit of it that the engine calls an update": {set: live(update(change.Update, droplet, droplet))},
	}
	for name, test := range tests {
		var found []string
		for _, one := range risk.Find(test.set) {
			found = append(found, string(one.Kind)+": "+one.Message)
		}
		assert.Equal(t, test.want, found, name)
	}
}
