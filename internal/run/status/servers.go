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

// Servers returns the checks of a cluster that kubeadm built. They need no API.
func Servers(resources []apitype.ResourceV3) (checks []Check) {
	for _, r := range resources {
		if r.Type != protocol.BootstrapType {
			continue
		}
		in, err := engine.Inputs[protocol.Bootstrap](r)
		if err != nil {
			return []Check{func(context.Context) []Line { return []Line{bad("etcd", err.Error(), "Run `slipway up`.")} }}
		}
		checks = append(checks,
			func(ctx context.Context) []Line { return etcdMembers(ctx, in) },
			func(ctx context.Context) []Line { return []Line{lastBackup(ctx, in)} })
	}
	return checks
}

func etcdMembers(ctx context.Context, in protocol.Bootstrap) (lines []Line) {
	const check = "etcd"
	c, err := kubeadm.Open(in.Connection, kubeadm.Env{})
	if err != nil {
		return []Line{bad(check, err.Error(), "Run `slipway up`.")}
	}
	defer c.Close()
	members, err := c.Members(ctx, kubeadm.PeersOf(in.ControlPlanes))
	if err != nil {
		return []Line{bad(check, err.Error(), "Check that SSH lets you in, and start the control planes. If most are lost, run `slipway restore`.")}
	}
	for _, plane := range in.ControlPlanes {
		if _, votes := members.Voters().At(plane.PrivateAddress); !votes {
			lines = append(lines, bad(check, plane.Name+" is not a voting member", "Run `slipway up --refresh`."))
		}
	}
	for _, member := range members.Voters() {
		if member.Trouble != nil {
			lines = append(lines, bad(check, fmt.Sprintf("%s is down: %v", member, member.Trouble), "Start it, or replace it by raising its generation."))
		}
	}
	if len(lines) == 0 {
		lines = append(lines, good(check, fmt.Sprintf("%d voting members, all healthy", len(members.Voters()))))
	}
	return lines
}

func lastBackup(ctx context.Context, in protocol.Bootstrap) Line {
	const check = "backup"
	if in.Backup == nil {
		return bad(check, "backups are off", "Set slipway:backup and run `slipway up`.")
	}
	newest, err := newestBackup(ctx, in)
	const next = "Run `slipway backup`, which shows why one fails."
	switch age := time.Since(newest); {
	case err != nil:
		return bad(check, err.Error(), "Check the store, and its key in slipway:backup.")
	case newest.IsZero():
		return bad(check, "there is no backup", next)
	case age > 2*time.Duration(in.Backup.EverySeconds)*time.Second:
		return bad(check, "the last one is "+duration.HumanDuration(age)+" old, so one was missed", next)
	default:
		return good(check, "the last one is "+duration.HumanDuration(age)+" old")
	}
}

func newestBackup(ctx context.Context, in protocol.Bootstrap) (time.Time, error) {
	id, err := pki.Parse(in.Identity)
	if err != nil {
		return time.Time{}, err
	}
	store, err := backup.Open(*in.Backup)
	if err != nil {
		return time.Time{}, err
	}
	names, err := store.Names(ctx, id.Fingerprint())
	if len(names) == 0 {
		return time.Time{}, err
	}
	manifest, err := store.Manifest(ctx, names[len(names)-1])
	return manifest.Time, err
}
