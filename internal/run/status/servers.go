package status

import (
	"context"
	"fmt"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/backup"
	"github.com/slipway-platform/slipway/internal/run/engine"
)

const (
	checkEtcd   = "etcd"
	checkBackup = "backup"
)

// Servers returns the checks of each cluster that kubeadm built, whoever made its servers. They need no API.
func Servers(state []apitype.ResourceV3) []Check {
	var checks []Check
	for _, resource := range state {
		if resource.Type != protocol.BootstrapType {
			continue
		}
		bootstrap, err := engine.Inputs[protocol.Bootstrap](resource)
		if err != nil {
			return []Check{always(bad(checkEtcd, err.Error(), runUp))}
		}
		checks = append(checks,
			func(ctx context.Context) []Line { return etcdMembers(ctx, bootstrap) },
			func(ctx context.Context) []Line { return []Line{lastBackup(ctx, bootstrap)} },
		)
	}
	return checks
}

func etcdMembers(ctx context.Context, bootstrap protocol.Bootstrap) []Line {
	live, err := kubeadm.Open(bootstrap.Connection, kubeadm.Env{})
	if err != nil {
		return []Line{bad(checkEtcd, err.Error(), runUp)}
	}
	defer live.Close()
	members, err := live.EtcdMembers(ctx, kubeadm.PeersOf(bootstrap.ControlPlanes))
	if err != nil {
		next := "Check that SSH lets you in, and start the control planes. If most are lost, run `slipway restore`."
		return []Line{bad(checkEtcd, err.Error(), next)}
	}

	voters := members.Voters()
	var faults []Line
	for _, controlPlane := range bootstrap.ControlPlanes {
		if _, votes := voters.At(controlPlane.PrivateAddress); !votes {
			faults = append(faults, bad(checkEtcd, controlPlane.Name+" is not a voting member", "Run `slipway up --refresh`."))
		}
	}
	for _, member := range voters {
		if member.Trouble != nil {
			cause := fmt.Sprintf("%s is down: %v", member, member.Trouble)
			faults = append(faults, bad(checkEtcd, cause, "Start it, or replace it by raising its generation."))
		}
	}
	if len(faults) > 0 {
		return faults
	}
	return []Line{good(checkEtcd, fmt.Sprintf("%d voting members, all healthy", len(voters)))}
}

func lastBackup(ctx context.Context, bootstrap protocol.Bootstrap) Line {
	if bootstrap.Backup == nil {
		return bad(checkBackup, "backups are off", "Set slipway:backup and run `slipway up`.")
	}
	taken, err := timeOfLastBackup(ctx, bootstrap)
	if err != nil {
		return bad(checkBackup, err.Error(), "Check the store, and its key in slipway:backup.")
	}
	const tryOne = "Run `slipway backup`, which shows why one fails."
	if taken.IsZero() {
		return bad(checkBackup, "there is no backup", tryOne)
	}
	age := time.Since(taken)
	detail := "the last one is " + duration.HumanDuration(age) + " old"
	interval := time.Duration(bootstrap.Backup.EverySeconds) * time.Second
	if age > 2*interval {
		return bad(checkBackup, detail+", so one was missed", tryOne)
	}
	return good(checkBackup, detail)
}

// timeOfLastBackup returns the zero time if the cluster has no backup.
func timeOfLastBackup(ctx context.Context, bootstrap protocol.Bootstrap) (time.Time, error) {
	identity, err := pki.Parse(bootstrap.Identity)
	if err != nil {
		return time.Time{}, err
	}
	store, err := backup.Open(*bootstrap.Backup)
	if err != nil {
		return time.Time{}, err
	}
	names, err := store.Names(ctx, identity.Fingerprint())
	if err != nil || len(names) == 0 {
		return time.Time{}, err
	}
	manifest, err := store.Manifest(ctx, names[len(names)-1])
	return manifest.Time, err
}
