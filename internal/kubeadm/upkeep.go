package kubeadm

import (
	"context"
	"fmt"

	"github.com/slipway-platform/slipway/config"
)

// renewScript renews a control plane's certificates. A timer runs it.
func renewScript() file {
	return file{path: "/usr/local/sbin/slipway-renew", mode: "755", text: embeddedText("files/slipway-renew")}
}

// backupScript takes a backup of etcd. A timer runs it, and so does the backup step.
func backupScript() file {
	return file{path: "/usr/local/sbin/slipway-backup", mode: "755", text: embeddedText("files/slipway-backup")}
}

// upkeepFiles govern what a host does by itself between two runs. No running service reads them, so they can be
// replaced at any time, without the lease and without the API.
func upkeepFiles(role config.Role) []file {
	needrestart := file{
		path: "/etc/needrestart/conf.d/slipway.conf",
		mode: "644",
		text: embeddedText("files/needrestart.conf"),
	}
	if role != config.ControlPlane {
		return []file{needrestart}
	}
	return []file{needrestart, renewScript(), backupScript()}
}

// Upkeep returns the fingerprint of a role's upkeep files. It is an input of each Host, so that the first `up` with
// another release of Slipway brings that release's files to the hosts.
func Upkeep(role config.Role) string {
	return fingerprint(fmt.Sprintln(upkeepFiles(role)))
}

func (h *host) installUpkeep(ctx context.Context, role config.Role) error {
	return h.run(ctx, "upkeep", scriptVars{"files": filesVar(upkeepFiles(role)...)})
}
