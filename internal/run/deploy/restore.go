package deploy

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"

	"github.com/slipway-platform/slipway/config/downloads"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/backup"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
)

// Restore puts the cluster back to the named backup or, without a name, to the latest. It is an update in which the
// cluster gets a snapshot's data, so it also makes the servers that the program asks for. Nothing changes before
// every check has passed.
func (r *Runner) Restore(ctx context.Context, name string, keys backup.Keys) error {
	known, err := r.checkBeforeDeploying(ctx)
	if err != nil {
		return err
	}
	minor, err := plannedMinor(known)
	if err != nil {
		return err
	}
	pending := &kubeadm.Pending{}
	options := r.engineOptions(pending)
	options.Create = true
	s, err := r.open(ctx, options, known)
	if err != nil {
		return err
	}
	defer s.close()

	folder, err := os.MkdirTemp(s.engine.TempDir(), "restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)

	restore := &restoration{session: s, keys: keys, pending: pending}
	if err := restore.fetch(ctx, name, minor, folder); err != nil {
		return err
	}
	restore.announce()
	if restore.stateWasLost {
		if err := restore.importState(ctx); err != nil {
			return err
		}
	}
	if err := restore.findDisks(ctx); err != nil {
		return err
	}
	return restore.run(ctx)
}

// plannedMinor returns the minor version of Kubernetes that the restored cluster will run.
func plannedMinor(known preflight.Result) (string, error) {
	checks := known.OfType(protocol.ClusterCheckType)
	switch {
	case known.ImportsEnvironment:
		return "", errors.New("restore needs a stack file that holds the whole config, without environments")
	case len(checks) > 0:
		version := plan.Inputs[protocol.ClusterCheck](checks[0]).ClusterSpec.Version
		return downloads.Minor(version), nil
	case known.Plan != nil:
		return "", errors.New("this stack has no backups, as its program builds no cluster on servers")
	case known.Settings != nil:
		return known.Settings.Cluster.Minor(), nil
	}
	return "", errors.New("restore must know the cluster's version beforehand, so it needs a program that `plan` can run")
}

// restoration is one restore, whose steps fill in its fields.
type restoration struct {
	*session
	keys backup.Keys
	// pending hands the snapshot to Slipway's plugin.
	pending *kubeadm.Pending

	target *backup.Cluster
	// stateWasLost tells that target comes from an export beside the backups.
	stateWasLost bool
	manifest     backup.Manifest
	snapshot     kubeadm.Snapshot
}

// fetch finds the cluster and its backup, downloads the snapshot into a folder and checks it. It changes nothing.
func (r *restoration) fetch(ctx context.Context, name, minor, folder string) error {
	var err error
	r.target, err = r.cluster(ctx)
	if err != nil {
		return err
	}
	store, err := r.openStore(ctx, r.target)
	if err != nil {
		return err
	}
	r.manifest, err = store.Choose(ctx, r.target, name)
	if err != nil {
		return err
	}
	r.stateWasLost = r.target == nil
	if r.stateWasLost {
		r.target, err = r.clusterInStoredState(ctx, store)
		if err != nil {
			return err
		}
	}
	r.snapshot, err = store.Fetch(ctx, r.manifest, r.target.Identity, minor, r.keys, folder)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	return nil
}

// clusterInStoredState reads the export that will stand in for a lost state. It refuses to replace a state that
// knows of anything.
func (r *restoration) clusterInStoredState(ctx context.Context, store *backup.Store) (*backup.Cluster, error) {
	resources, err := r.engine.Resources(ctx)
	if err != nil {
		return nil, err
	}
	if len(resources) > 0 {
		return nil, errors.New("the stack has resources but no cluster, so its state cannot be replaced; destroy it first")
	}
	data, name, err := store.State(ctx, r.manifest.Cluster, r.keys)
	if err != nil {
		return nil, err
	}
	var export apitype.UntypedDeployment
	if err := json.Unmarshal(data, &export); err != nil {
		return nil, fmt.Errorf("the export of the state, %s, is damaged", name)
	}
	cluster, err := backup.ClusterIn(export)
	if err != nil {
		return nil, err
	}
	if cluster == nil {
		return nil, fmt.Errorf("the export of the state, %s, has no cluster", name)
	}
	fmt.Fprintf(r.Out, "The stack has no state, and gets that of the export %s.\n", name)
	return cluster, nil
}

func (r *restoration) announce() {
	fmt.Fprintf(r.Out, "Backup %s has passed its checks.\n", r.manifest.Name)
	fmt.Fprintf(r.Out, "The cluster goes back to %s, and loses all that was written to its API since.\n",
		r.manifest.Time.Format(time.RFC1123))
	fmt.Fprintln(r.Out, "Every control plane stops, and keeps its data under /var/lib/slipway/replaced-*. "+
		"Then the stack file is applied. The data on volumes is not touched.")
}

// importState touches no host. Only after it can a preview show what the stack file would change.
func (r *restoration) importState(ctx context.Context) error {
	explain := func() error {
		r.say("First the state is imported. You are then asked again.")
		return nil
	}
	if err := r.confirm(ctx, explain); err != nil {
		return err
	}
	return engine.Failed("importing the state", r.engine.Import(ctx, r.target.State))
}

// findDisks learns from the cloud which servers are gone, and where the disks of the others are attached. It
// refreshes only the cloud's resources, because a whole refresh would fail at the dead API.
func (r *restoration) findDisks(ctx context.Context) error {
	state, err := r.engine.Resources(ctx)
	if err != nil {
		return err
	}
	if atCloud := cloud.URNs(state); len(atCloud) > 0 {
		if _, err := r.engine.Refresh(ctx, optrefresh.Target(atCloud)); err != nil {
			return engine.Failed("looking at "+cloud.NameIn(state), err)
		}
		state, err = r.engine.Resources(ctx)
		if err != nil {
			return err
		}
	}
	r.snapshot.Disks, err = cloud.DisksIn(state)
	if err != nil {
		return err
	}

	const newerClaims = "a claim that is newer than the backup comes back empty, and its data stays on its old disk. "
	if r.snapshot.Disks == nil {
		r.warn(newerClaims + "A storage driver that attaches disks is told where they were at the time of the backup.")
		return nil
	}
	r.warn(newerClaims + fmt.Sprintf("The restore names such disks if they are attached; the others are among "+
		"%s's storages with the label cluster=%s.", cloud.NameIn(state), r.target.Inputs.ControlPlane.Name))
	return nil
}

// run asks, and then runs the engine twice. The second run brings back the add-ons that are newer than the backup.
func (r *restoration) run(ctx context.Context) error {
	r.pending.Set(r.target.Inputs.Identity, r.snapshot)
	if err := r.confirm(ctx, func() error { return r.showPreview(ctx) }); err != nil {
		return err
	}
	defer r.storeStateAfterRun(ctx)
	// An object in the backup may have had other writers than it has in the state.
	stopForcing := r.engine.ForceFields()
	defer stopForcing()

	if _, err := r.apply(ctx, UpOptions{}); err != nil {
		return r.explainFailure(err)
	}
	if _, err := r.apply(ctx, UpOptions{Refresh: true}); err != nil {
		return r.explainFailure(err)
	}
	_, err := fmt.Fprintf(r.Out, "Restored %s.\n", r.manifest.Name)
	return err
}

// explainFailure says how to go on, which depends on whether the plugin has used the snapshot.
func (r *restoration) explainFailure(err error) error {
	if r.pending.For(r.target.Inputs.Identity) == nil {
		return fmt.Errorf("%w\nThe data is restored. Run `up --refresh` to finish", engine.Failed("up", err))
	}
	return fmt.Errorf("%w\nRun `restore %s` again", engine.Failed("restore", err), r.manifest.Name)
}
