package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optrefresh"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/spf13/cobra"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/run/backup"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

func (a *app) restore() *cobra.Command {
	var (
		t       target
		keyFile string
		yes     bool
	)
	cmd := &cobra.Command{
		Use: "restore [NAME] --key FILE", Short: "Put the cluster back to a backup, by default the latest", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if keyFile == "" {
				return errors.New("--key is required; give the file with the age private key of one of backup.recipients")
			}
			keys, err := backup.ReadKeys(keyFile)
			if err != nil {
				return err
			}
			return a.runRestore(cmd.Context(), &t, cmp.Or(args...), keys, yes)
		},
	}
	t.addStackFlag(cmd)
	cmd.Flags().StringVar(&keyFile, "key", "", "the file with the age private key")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	return cmd
}

// runRestore is an up in which the cluster gets a snapshot's data, so it also makes the servers that the stack file
// asks for. Nothing changes before every check has passed.
func (a *app) runRestore(ctx context.Context, t *target, name string, keys backup.Keys, yes bool) error {
	cfg, err := a.preflight(ctx, t, true)
	if err != nil || cfg == nil {
		return cmp.Or(err, errors.New("restore needs a stack file that holds the whole config, without environments"))
	}
	pending := &kubeadm.Pending{}
	stack, err := engine.Open(ctx, engine.Options{
		Dir: t.dir, Stack: t.stack, Program: a.program, Local: engine.IsLocal(t.stack), Create: true, Say: a.say,
		Restore: pending,
	})
	if err != nil {
		return err
	}
	defer stack.Close()
	cluster, err := builtBy(ctx, stack)
	if err != nil {
		return err
	}
	store, err := storeOf(ctx, t, cfg, stack, cluster)
	if err != nil {
		return err
	}
	manifest, err := choose(ctx, store, cluster, name)
	if err != nil {
		return err
	}
	stateLost := cluster == nil
	if stateLost {
		if cluster, err = a.storedState(ctx, stack, store, manifest, keys); err != nil {
			return err
		}
	}
	folder, err := os.MkdirTemp("", "slipway-restore-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	snapshot, err := store.Fetch(ctx, manifest, cluster.id, cfg.Cluster.Minor(), keys, folder)
	if err != nil {
		return fmt.Errorf("%w\nNothing was changed", err)
	}

	fmt.Fprintf(a.out, "Backup %s has passed its checks.\nThe cluster goes back to %s, and loses all that was written to its API since.\n"+
		"Every control plane stops, and keeps its data under /var/lib/slipway/replaced-*. Then the stack file is applied. The data on volumes is not touched.\n",
		manifest.Name, manifest.Time.Format(time.RFC1123))
	if stateLost {
		// Importing touches no host, and only then can a preview show what the stack file would change.
		if err := a.confirm(ctx, t, yes, func() error { a.say("First the state is imported. You are then asked again."); return nil }); err != nil {
			return err
		}
		if err := stack.Import(ctx, cluster.export); err != nil {
			return failed("importing the state", err)
		}
	}
	if err := refreshCloud(ctx, stack); err != nil {
		return err
	}
	resources, err := stack.Resources(ctx)
	if err != nil {
		return err
	}
	snapshot.Disks, err = backup.DisksIn(resources)
	if err != nil {
		return err
	}
	a.say(volumesNote(cluster, snapshot))
	pending.Set(cluster.Identity, snapshot)
	if err := a.confirm(ctx, t, yes, func() error { return a.previewUp(ctx, stack, false) }); err != nil {
		return err
	}
	defer a.keepState(ctx, stack)
	// The second run brings back the add-ons that are newer than the backup.
	for _, refresh := range []bool{false, true} {
		if _, err := stack.Apply(ctx, a.upOptions(upFlags{refresh: refresh})...); err != nil {
			if pending.For(cluster.Identity) == nil {
				return fmt.Errorf("%w\nThe data is restored. Run `up --refresh` to finish", failed("up", err))
			}
			return fmt.Errorf("%w\nRun `restore %s` again", failed("restore", err), manifest.Name)
		}
	}
	_, err = fmt.Fprintf(a.out, "Restored %s.\n", manifest.Name)
	return err
}

// volumesNote says what a restore cannot do for volumes.
func volumesNote(cluster *built, snapshot kubeadm.Snapshot) string {
	const newer = "warning: a claim that is newer than the backup comes back empty, and its data stays on its old disk. "
	if snapshot.Disks == nil {
		return newer + "A storage driver that attaches disks is told where they were at the time of the backup."
	}
	return newer + fmt.Sprintf("The restore names such disks if they are attached; the others are among UpCloud's storages "+
		"with the label cluster=%s.", cluster.ControlPlane.Name)
}

// refreshCloud finds servers that are gone, and the disks of the others. A whole refresh would fail at the dead API.
func refreshCloud(ctx context.Context, stack *engine.Stack) error {
	resources, err := stack.Resources(ctx)
	var targets []string
	for _, r := range resources {
		if r.Type.Package() == "upcloud" {
			targets = append(targets, string(r.URN))
		}
	}
	if len(targets) == 0 {
		return err
	}
	_, err = stack.Refresh(ctx, optrefresh.Target(targets))
	return failed("looking at UpCloud", err)
}

func choose(ctx context.Context, store *backup.Store, cluster *built, name string) (backup.Manifest, error) {
	if name == "" {
		fingerprint := ""
		if cluster != nil {
			fingerprint = cluster.id.Fingerprint()
		}
		names, err := store.Names(ctx, fingerprint)
		if len(names) == 0 {
			return backup.Manifest{}, cmp.Or(err, fmt.Errorf("%s holds no backup of this cluster; `backup list` shows what is there", store))
		}
		name = names[len(names)-1]
	}
	return store.Manifest(ctx, name)
}

// storedState stands in for a state that was lost. It never replaces one that knows of anything.
func (a *app) storedState(ctx context.Context, stack *engine.Stack, store *backup.Store, m backup.Manifest, keys backup.Keys) (*built, error) {
	if resources, err := stack.Resources(ctx); err != nil || len(resources) > 0 {
		return nil, cmp.Or(err, errors.New("the stack has resources but no cluster, so its state cannot be replaced; destroy it first"))
	}
	data, name, err := store.State(ctx, m.Cluster, keys)
	if err != nil {
		return nil, err
	}
	var export apitype.UntypedDeployment
	if err := json.Unmarshal(data, &export); err != nil {
		return nil, fmt.Errorf("the export of the state, %s, is damaged", name)
	}
	cluster, err := builtIn(export)
	if cluster == nil {
		return nil, cmp.Or(err, fmt.Errorf("the export of the state, %s, has no cluster", name))
	}
	fmt.Fprintf(a.out, "The stack has no state, and gets that of the export %s.\n", name)
	return cluster, err
}
