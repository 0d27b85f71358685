package kubeadm

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// Snapshot is etcd's data from a backup that has passed every check.
type Snapshot struct {
	SHA256 string
	Taken  time.Time
	// Open returns the decrypted data.
	Open func() (io.ReadCloser, error)
	// Disks says where volumes are attached now. It is nil where no cloud can be asked.
	Disks *kube.Disks
}

// snapshotPath is where a host keeps the snapshot during a restore.
const snapshotPath = "/var/lib/slipway/restore.snapshot"

// Restore makes the first control plane a cluster of one, with a snapshot's data. It leaves the other control planes
// blank, and [Cluster.ReconcileNode] then joins them. before is the cluster as Pulumi's state had it.
func (c *Cluster) Restore(ctx context.Context, before, in protocol.Bootstrap, snapshot Snapshot) error {
	operation := &restore{
		before:    before,
		in:        in,
		snapshot:  snapshot,
		hosts:     c.hosts,
		files:     c.files,
		bootstrap: c.newBootstrap(in),
		report:    c.report,
	}
	return operation.run(ctx)
}

// restore rebuilds a cluster from one snapshot.
type restore struct {
	before, in protocol.Bootstrap
	snapshot   Snapshot

	hosts     *hostDialer
	files     renderer
	bootstrap *bootstrap
	report    reporter
}

func (r *restore) run(ctx context.Context) error {
	controlPlanes, err := connectControlPlanes(ctx, r.hosts, r.in.ControlPlanes)
	if err != nil {
		return fmt.Errorf("%w\nNothing was restored. Each control plane in the stack file must answer; "+
			"replace or remove those that are lost", err)
	}
	defer closeControlPlanes(controlPlanes)
	first := controlPlanes[0]

	// The first control plane gets all that it needs while the old cluster is still untouched.
	if err := r.sendSnapshot(ctx, first); err != nil {
		return err
	}
	if err := r.pullImages(ctx, first); err != nil {
		return fmt.Errorf("%w\nNothing was restored, and no control plane was stopped", err)
	}

	// The old cluster stops here. A control plane that the stack has dropped must not go on serving the old data.
	dropped := r.connectDropped(ctx)
	defer closeControlPlanes(dropped)
	for _, controlPlane := range slices.Concat(controlPlanes, dropped) {
		if err := controlPlane.resetKeepingData(ctx); err != nil {
			return err
		}
	}

	if err := first.install(ctx, first.facts, r.in.Setup); err != nil {
		return err
	}
	if err := r.restoreEtcdData(ctx, first); err != nil {
		return err
	}
	if err := r.bootstrap.runInit(ctx, first, r.cleanUp); err != nil {
		return err
	}
	// The controller manager has read the Nodes and the volume attachments from before the clean-up.
	if err := first.run(ctx, "restart-controllers", nil); err != nil {
		return err
	}
	_, err = r.bootstrap.awaitEndpoint(ctx)
	return err
}

func (r *restore) sendSnapshot(ctx context.Context, first controlPlaneHost) error {
	data, err := r.snapshot.Open()
	if err != nil {
		return err
	}
	defer data.Close()
	r.report.progressf("%s: sending the snapshot", first.name)
	vars := scriptVars{"snapshot": {snapshotPath}, "sum": {r.snapshot.SHA256}}
	_, err = first.outputWithInput(ctx, "receive", vars, data)
	return err
}

// pullImages fetches the control plane's images. With etcd's data in place, the init skips the checks that would pull
// them, and would run out of time.
func (r *restore) pullImages(ctx context.Context, first controlPlaneHost) error {
	// A blank host needs containerd before it can pull. An install would disturb a control plane that still runs.
	isBlank := first.facts.kubeletVersion == "" || !first.facts.hasClusterState()
	var err error
	if isBlank {
		err = first.install(ctx, first.facts, r.in.Setup)
	} else {
		err = first.download(ctx, first.facts, r.in.Software)
	}
	if err != nil {
		return err
	}
	settings := file{
		path: "/var/lib/slipway/images.yaml",
		mode: "600",
		text: r.files.kubeadmSettings(first.placement, r.in.Setup, r.in.Software.Version),
	}
	return first.run(ctx, "pull", scriptVars{
		"files":    filesVar(settings),
		"settings": {settings.path},
		"kubeadm":  {kubeadmChecksum(r.in.Software, first.facts.arch)},
	})
}

// connectDropped connects to the control planes that the state has and the stack file does not. It leaves out those
// that do not answer, because a lost host is the usual reason for dropping one.
func (r *restore) connectDropped(ctx context.Context) []controlPlaneHost {
	var dropped []controlPlaneHost
	for _, old := range r.before.ControlPlanes {
		stays := slices.ContainsFunc(r.in.ControlPlanes, func(placement protocol.Placement) bool {
			return placement.PrivateAddress == old.PrivateAddress
		})
		if stays {
			continue
		}
		controlPlane, err := connectControlPlane(ctx, r.hosts, old)
		if err == nil {
			dropped = append(dropped, controlPlane)
		}
	}
	return dropped
}

func (r *restore) restoreEtcdData(ctx context.Context, first controlPlaneHost) error {
	// etcd's revision must rise above any that a client has seen. The bump is more than a cluster can have written since
	// the snapshot, even a cluster that was itself restored from it.
	age := max(time.Since(r.snapshot.Taken), 0)
	revisionBump := 1_000_000_000 + 100_000*int64(age.Seconds())
	return first.run(ctx, "restore", scriptVars{
		"files":    filesVar(r.files.markerFiles(first.placement, r.in.Setup)...),
		"snapshot": {snapshotPath},
		"name":     {first.name},
		"address":  {first.placement.PrivateAddress},
		"bump":     {strconv.FormatInt(revisionBump, 10)},
	})
}
