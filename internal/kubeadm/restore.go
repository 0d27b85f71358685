package kubeadm

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Snapshot is etcd's data from a backup that has passed every check.
type Snapshot struct {
	SHA256 string
	Taken  time.Time
	Open   func() (io.ReadCloser, error)
	// Disks says where volumes are attached now. It is nil where no cloud can be asked.
	Disks *kube.Disks
}

const snapshotPath = "/var/lib/slipway/restore.snapshot"

// Restore makes the first control plane a cluster of one with a snapshot's data, and leaves the others blank for
// their Nodes to join. before is the cluster as the state had it.
func (c *Cluster) Restore(ctx context.Context, before, in protocol.Bootstrap, snapshot Snapshot) error {
	all, err := c.candidates(ctx, in.ControlPlanes)
	defer closeAll(all)
	if err != nil {
		return fmt.Errorf("%w\nNothing was restored. Each control plane in the stack file must answer; replace or remove those that are lost", err)
	}
	first := all[0]
	if err := first.receive(ctx, snapshot); err != nil {
		return err
	}
	// With etcd's data in place, init skips the checks that pull them, and would run out of time.
	if err := c.pullImages(ctx, in, first); err != nil {
		return fmt.Errorf("%w\nNothing was restored, and no control plane was stopped", err)
	}
	// One that is no longer wanted must not go on serving the old data.
	for _, old := range before.ControlPlanes {
		if !slices.ContainsFunc(in.ControlPlanes, func(p protocol.Placement) bool { return p.PrivateAddress == old.PrivateAddress }) {
			found, _ := c.candidates(ctx, []protocol.Placement{old})
			defer closeAll(found)
			all = append(all, found...)
		}
	}
	for _, plane := range all {
		if err := plane.run(ctx, "reset", values{"keep": yes(true)}); err != nil {
			return err
		}
	}
	if err := first.install(ctx, first.facts, in.Setup); err != nil {
		return err
	}
	// More than any cluster can have written since, even one that was itself restored from this snapshot.
	bump := 1_000_000_000 + 100_000*int64(max(time.Since(snapshot.Taken), 0).Seconds())
	err = first.run(ctx, "restore", values{
		"files": flatten(c.nodeFiles(first.place, in.Setup)...), "snapshot": {snapshotPath}, "name": {first.name},
		"address": {first.place.PrivateAddress}, "bump": {strconv.FormatInt(bump, 10)},
	})
	if err != nil {
		return err
	}
	err = c.startFirst(ctx, in, first, func(api *kube.Client) error { return c.catchUp(ctx, api, before, in, snapshot.Disks) })
	if err != nil {
		return err
	}
	// It has read the nodes and attachments as the snapshot had them.
	if err := first.run(ctx, "restart-controllers", nil); err != nil {
		return err
	}
	_, err = c.awaitEndpoint(ctx)
	return err
}

func (h *host) receive(ctx context.Context, snapshot Snapshot) error {
	data, err := snapshot.Open()
	if err != nil {
		return err
	}
	defer data.Close()
	h.cluster.say("%s: sending the snapshot", h.name)
	_, err = h.exchange(ctx, "receive", values{"snapshot": {snapshotPath}, "sum": {snapshot.SHA256}}, data)
	return err
}

// pullImages leaves a control plane that runs as it is. A blank host first needs containerd.
func (c *Cluster) pullImages(ctx context.Context, in protocol.Bootstrap, plane candidate) error {
	var err error
	if plane.facts.kubeletVersion == "" || !plane.facts.used() {
		err = plane.install(ctx, plane.facts, in.Setup)
	} else {
		err = plane.download(ctx, plane.facts, in.Software)
	}
	if err != nil {
		return err
	}
	settings := file{"/var/lib/slipway/images.yaml", "600", c.kubeadmSettings(plane.place, in.Setup, in.Software.Version)}
	return plane.run(ctx, "pull", values{
		"files":    flatten(settings),
		"settings": {settings.path},
		"kubeadm":  {in.Software.Files[plane.facts.arch]["kubeadm"].SHA256},
	})
}

// Pending is a restore that the plugin is to do in its next run. The nil and the zero one have none.
type Pending struct {
	mu       sync.Mutex
	identity string
	snapshot *Snapshot
}

// Set asks for a cluster to get a snapshot.
func (p *Pending) Set(identity string, snapshot Snapshot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.identity, p.snapshot = identity, &snapshot
}

// For returns the snapshot that a cluster is still to get, or nil.
func (p *Pending) For(identity string) *Snapshot {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.identity != identity {
		return nil
	}
	return p.snapshot
}

// Done ends the request.
func (p *Pending) Done() { p.Set("", Snapshot{}) }
