package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/auto"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/backup"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/preflight"
)

// storeStateTimeout is how long a run that was interrupted may still take to store its state.
const storeStateTimeout = 3 * time.Minute

// BackUp takes a backup now, prints its name, and stores an export of the state beside it.
func (r *Runner) BackUp(ctx context.Context) error {
	s, err := r.open(ctx, r.engineOptions(nil), preflight.Result{})
	if err != nil {
		return err
	}
	defer s.close()

	cluster, err := s.cluster(ctx)
	if err != nil {
		return err
	}
	if cluster == nil {
		return errors.New("this stack has no backups, as it has no cluster that Slipway built on servers")
	}
	if !cluster.HasBackups() {
		return backup.ErrNoBackups
	}
	name, err := cluster.BackUp(ctx, r.say)
	if err != nil {
		return err
	}
	fmt.Fprintln(r.Out, name)
	return cluster.StoreState(ctx)
}

// ListBackups describes the backups in the stack's store, oldest first.
func (r *Runner) ListBackups(ctx context.Context) ([]backup.Entry, error) {
	file, err := r.Stack.ReadFile()
	if err != nil {
		return nil, err
	}
	checked, err := r.Stack.Check(file)
	if err != nil {
		return nil, err
	}
	s, err := r.openToRead(ctx, preflight.Result{Settings: checked.Settings})
	if err != nil {
		return nil, err
	}
	defer s.close()

	cluster, err := s.cluster(ctx)
	if err != nil {
		return nil, err
	}
	store, err := s.openStore(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return store.List(ctx, cluster)
}

// cluster returns nil if the state has no cluster that kubeadm built.
func (s *session) cluster(ctx context.Context) (*backup.Cluster, error) {
	state, err := s.engine.Export(ctx)
	if err != nil {
		return nil, engine.Failed("reading the state", err)
	}
	return backup.ClusterIn(state)
}

// mayHaveBackups is false only if the plan shows that no cluster takes backups.
func (s *session) mayHaveBackups() bool {
	if s.known.Plan == nil {
		return true
	}
	for _, check := range s.known.OfType(protocol.ClusterCheckType) {
		if plan.Inputs[protocol.ClusterCheck](check).ClusterSpec.Backups {
			return true
		}
	}
	return false
}

// storeStateAfterRun follows each update, also one that failed or was interrupted, because only the state knows of
// the servers that the update made.
func (s *session) storeStateAfterRun(ctx context.Context) {
	if ctx.Err() != nil {
		s.say("Storing an export of the state beside the backups before stopping.")
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeStateTimeout)
	defer cancel()

	cluster, err := s.cluster(ctx)
	if err == nil && cluster.HasBackups() {
		err = cluster.StoreState(ctx)
	}
	if err != nil {
		s.warn("no export of the state was stored beside the backups; " +
			"run `slipway backup` once that is mended: " + err.Error())
	}
}

// openStore finds the stack's backups. It prefers the stack file, which outlives a lost state. cluster may be nil.
func (s *session) openStore(ctx context.Context, cluster *backup.Cluster) (*backup.Store, error) {
	var settings config.Backup
	if s.known.Settings != nil {
		settings = s.known.Settings.Backup
	}
	location := protocol.Backup{Region: settings.Region, Prefix: cmp.Or(settings.Prefix, s.Stack.ShortName())}
	switch {
	case settings.S3 != nil:
		const key = "backup.s3.secretKey"
		secret, err := s.engine.GetConfigWithOptions(ctx, config.Namespace+":"+key, &auto.ConfigOptions{Path: true})
		if err != nil {
			return nil, engine.Failed("reading "+key, err)
		}
		location.Endpoint = settings.S3.Endpoint
		location.Bucket = settings.S3.Bucket
		location.AccessKey = settings.S3.AccessKey
		location.SecretKey = strings.TrimSpace(secret.Value)
	case cluster.HasBackups():
		location = *cluster.Inputs.Backup
	case settings.CreateBucket:
		// The stack made the bucket and its key, and the state that knew them is lost.
		location.Endpoint = os.Getenv("SLIPWAY_S3_ENDPOINT")
		location.Bucket = protocol.CreatedBucket
		location.AccessKey = os.Getenv("SLIPWAY_S3_ACCESS_KEY")
		location.SecretKey = os.Getenv("SLIPWAY_S3_SECRET_KEY")
		if location.Endpoint == "" || location.AccessKey == "" || location.SecretKey == "" {
			return nil, errors.New("the bucket's key was in the state; make another in the cloud's control panel, " +
				"and set SLIPWAY_S3_ENDPOINT, SLIPWAY_S3_ACCESS_KEY and SLIPWAY_S3_SECRET_KEY")
		}
	case s.known.Settings == nil:
		return nil, errors.New("neither the state nor a slipway:backup in the stack file says where backups are")
	default:
		return nil, backup.ErrNoBackups
	}
	return backup.Open(location)
}
