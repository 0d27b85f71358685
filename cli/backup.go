package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/backup"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

// built is a cluster on servers, as a state has it.
type built struct {
	protocol.Bootstrap
	id pki.Identity
	// export is that state, with its secrets in the clear.
	export apitype.UntypedDeployment
}

// builtIn returns nil for a state without such a cluster.
func builtIn(export apitype.UntypedDeployment) (*built, error) {
	var state apitype.DeploymentV3
	if err := json.Unmarshal(export.Deployment, &state); err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(state.Resources, func(r apitype.ResourceV3) bool { return r.Type != protocol.BootstrapType })
	if len(found) == 0 {
		return nil, nil
	}
	if len(found) > 1 {
		return nil, errors.New("the stack has several clusters on servers, and this command works on one")
	}
	in, err := engine.Inputs[protocol.Bootstrap](found[0])
	if err != nil {
		return nil, err
	}
	id, err := pki.Parse(in.Identity)
	return &built{in, id, export}, err
}

func builtBy(ctx context.Context, stack *engine.Stack) (*built, error) {
	export, err := stack.Export(ctx)
	if err != nil {
		return nil, failed("reading the state", err)
	}
	return builtIn(export)
}

func (b *built) storeState(ctx context.Context) error {
	store, err := backup.Open(*b.Backup)
	if err != nil {
		return err
	}
	export, err := json.Marshal(b.export)
	if err != nil {
		return err
	}
	return store.PutState(ctx, b.id.Fingerprint(), export)
}

// keepStateTimeout is how long a run that was interrupted may still take.
const keepStateTimeout = 3 * time.Minute

// keepState follows each up, also one that failed or was interrupted: the state is what knows of the servers that it made.
func (a *app) keepState(ctx context.Context, stack *engine.Stack) {
	if ctx.Err() != nil {
		a.say("Storing an export of the state beside the backups before stopping.")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), keepStateTimeout)
	defer cancel()
	cluster, err := builtBy(ctx, stack)
	if err == nil && cluster != nil && cluster.Backup != nil {
		err = cluster.storeState(ctx)
	}
	if err != nil {
		a.say("warning: no export of the state was stored beside the backups; run `slipway backup` once that is mended: " + err.Error())
	}
}

func (a *app) backup() *cobra.Command {
	cmd := a.onState("backup", "Take a backup now, and store an export of the state beside it", a.runBackup)
	var t target
	list := &cobra.Command{
		Use: "list", Short: "List the backups, oldest first", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runBackupList(cmd.Context(), &t) },
	}
	t.addStackFlag(list)
	cmd.AddCommand(list)
	return cmd
}

var errNoBackups = errors.New("this stack has no backups; set slipway:backup and run `up`")

func (a *app) runBackup(ctx context.Context, stack *engine.Stack) error {
	cluster, err := builtBy(ctx, stack)
	if err != nil || cluster == nil || cluster.Backup == nil {
		return cmp.Or(err, errNoBackups)
	}
	c, err := kubeadm.Open(cluster.Connection, kubeadm.Env{Progress: a.say})
	if err != nil {
		return err
	}
	defer c.Close()
	name, err := c.BackUp(ctx, kubeadm.PeersOf(cluster.ControlPlanes))
	if name == "" {
		return cmp.Or(err, errNoBackups)
	}
	fmt.Fprintln(a.out, name)
	return cluster.storeState(ctx)
}

// storeOf needs no state, unless only that knows the key of a bucket that the stack made.
func storeOf(ctx context.Context, t *target, cfg *config.Stack, stack *engine.Stack, cluster *built) (*backup.Store, error) {
	s := cfg.Backup
	settings := protocol.Backup{Bucket: protocol.CreatedBucket, Region: s.Region, Prefix: cmp.Or(s.Prefix, t.shortName())}
	switch {
	case s.S3 != nil:
		secret, err := stack.GetConfigWithOptions(ctx, config.Namespace+":backup.s3.secretKey", &auto.ConfigOptions{Path: true})
		if err != nil {
			return nil, failed("reading backup.s3.secretKey", err)
		}
		settings.Endpoint, settings.Bucket, settings.AccessKey, settings.SecretKey = s.S3.Endpoint, s.S3.Bucket, s.S3.AccessKey, strings.TrimSpace(secret.Value)
	case cluster != nil && cluster.Backup != nil:
		settings = *cluster.Backup
	case s.CreateBucket:
		settings.Endpoint, settings.AccessKey, settings.SecretKey = os.Getenv("SLIPWAY_S3_ENDPOINT"), os.Getenv("SLIPWAY_S3_ACCESS_KEY"), os.Getenv("SLIPWAY_S3_SECRET_KEY")
		if settings.Endpoint == "" || settings.AccessKey == "" || settings.SecretKey == "" {
			return nil, errors.New("the bucket's key was in the state; make another at UpCloud, and set SLIPWAY_S3_ENDPOINT, SLIPWAY_S3_ACCESS_KEY and SLIPWAY_S3_SECRET_KEY")
		}
	default:
		return nil, errNoBackups
	}
	return backup.Open(settings)
}

func (a *app) runBackupList(ctx context.Context, t *target) error {
	file, err := t.read()
	if err != nil {
		return err
	}
	cfg, err := file.Stack()
	if err != nil {
		return err
	}
	stack, err := a.open(ctx, t, true)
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
	names, err := store.Names(ctx, "")
	if err != nil {
		return err
	}
	beforeUpgrades, err := store.BeforeUpgrades(ctx)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "NAME\tAGE\tKUBERNETES\tSIZE\tNOTE")
	for _, name := range names {
		m, err := store.Manifest(ctx, name)
		note := ""
		switch {
		case err != nil:
			note = err.Error()
		case cluster != nil && m.Cluster != cluster.id.Fingerprint():
			note = "of another cluster"
		case slices.Contains(beforeUpgrades, name):
			note = "from before an upgrade"
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f MB\t%s\n", name, duration.HumanDuration(time.Since(m.Time)), m.Kubernetes, float64(m.Size)/1e6, note)
	}
	return table.Flush()
}
