package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// UpgradeMark names the file that marks a backup from before an upgrade. Such a backup outlasts the rotation.
const UpgradeMark = "before-upgrade"

// noMark is for an ordinary backup, which the rotation deletes in time.
const noMark = ""

// BackUp takes a backup on the first control plane that can, and returns the backup's name. The name is empty if no
// control plane has been set up for backups.
func (c *Cluster) BackUp(ctx context.Context, peers []Peer) (string, error) {
	return c.backups.take(ctx, peers, noMark)
}

// backups has control planes take a backup of etcd at once, outside their schedule.
type backups struct {
	api    apiClient
	hosts  *hostDialer
	limits *limits
	report reporter
}

// take tries one control plane after the other, until one has taken a backup.
func (b *backups) take(ctx context.Context, peers []Peer, mark string) (string, error) {
	var failures []error
	for _, peer := range peers {
		name, err := b.takeOn(ctx, peer, mark)
		if name != "" {
			return name, nil
		}
		failures = append(failures, err)
	}
	return "", errors.Join(failures...)
}

// takenPattern matches the line in which files/slipway-backup names the backup that it has stored.
var takenPattern = regexp.MustCompile(`(?m)^taken (\S+)$`)

// takeOn returns neither a name nor an error for a control plane that has not been set up for backups.
func (b *backups) takeOn(ctx context.Context, peer Peer, mark string) (string, error) {
	host, err := b.hosts.connectWithin(ctx, peer.Name, peer.Route, b.limits.shortConnectTimeout())
	if err != nil {
		return "", err
	}
	defer host.close()
	b.report.progressf("%s: backup", peer.Name)
	output, err := host.output(ctx, "backup", scriptVars{"mark": {mark}})
	if err != nil {
		return "", err
	}
	match := takenPattern.FindStringSubmatch(output)
	if match == nil {
		return "", nil
	}
	return match[1], nil
}

func (b *backups) takeBeforeUpgrade(ctx context.Context) error {
	return b.takeBefore(ctx, "the upgrade", UpgradeMark)
}

func (b *backups) takeBeforeRemoving(ctx context.Context, member etcd.Member) error {
	return b.takeBefore(ctx, "removing "+member.String(), noMark)
}

// takeBefore takes a backup before a risky step, if the stack has backups. After an error, the step must not go ahead.
func (b *backups) takeBefore(ctx context.Context, riskyStep, mark string) error {
	stored, err := readStoredSpec(ctx, b.api)
	if err != nil {
		return err
	}
	if !stored.Backups {
		return nil
	}
	name, err := b.take(ctx, stored.Peers, mark)
	if err == nil && name == "" {
		err = errors.New("no control plane is set up for backups yet; " +
			"turn them on with one `up`, and make this edit with the next")
	}
	if err != nil {
		return fmt.Errorf("no backup could be taken before %s; "+
			"mend that, or set backup.enabled to false for this edit\n%w", riskyStep, err)
	}
	return nil
}

// scheduleBackups makes a control plane take regular backups, or stop taking them. isScheduled says whether the host
// takes them now.
func (h *host) scheduleBackups(ctx context.Context, setup protocol.Setup, isScheduled bool) error {
	if setup.Backup == nil && !isScheduled {
		return nil
	}
	// Without any files, the step removes the schedule.
	var files []file
	if setup.Backup != nil {
		files = []file{
			{path: "/etc/slipway/backup.env", mode: "600", text: backupEnvironment(h.dialer.clusterID, setup.Backup)},
			backupScript(),
			systemdUnit("slipway-backup.service"),
			systemdUnit("slipway-backup.timer"),
		}
	}
	return h.run(ctx, "schedule", scriptVars{"files": filesVar(files...), "packages": boolVar(setup.Prepare)})
}

// backupEnvironment renders the settings of files/slipway-backup. rclone gets the store's keys from the environment,
// because no process list shows that.
func backupEnvironment(clusterID string, backup *protocol.Backup) string {
	settings := scriptVars{
		"cluster":    {clusterID},
		"folder":     {"store:" + backup.Bucket + "/" + backup.Prefix},
		"recipients": backup.Recipients,
		"every":      {strconv.Itoa(backup.EverySeconds)},
		"keep":       {strconv.Itoa(backup.Keep)},
	}
	store := map[string]string{
		"TYPE":              "s3",
		"PROVIDER":          "Other",
		"ENDPOINT":          backup.Endpoint,
		"REGION":            backup.Region,
		"NO_CHECK_BUCKET":   "true",
		"ACCESS_KEY_ID":     backup.AccessKey,
		"SECRET_ACCESS_KEY": backup.SecretKey,
	}

	var text strings.Builder
	text.WriteString("set -a\n")
	text.WriteString(settings.assignments())
	for _, name := range sortedKeys(store) {
		text.WriteString("RCLONE_CONFIG_STORE_" + name + "=" + shellescape.Quote(store[name]) + "\n")
	}
	text.WriteString("RCLONE_CONFIG=/dev/null\nset +a\n")
	return text.String()
}
