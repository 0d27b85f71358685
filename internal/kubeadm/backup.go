package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/slipway-platform/slipway/internal/kubeadm/etcd"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// schedule makes a control plane take backups, or stop.
func (h *host) schedule(ctx context.Context, setup protocol.Setup, f facts) error {
	given := values{"files": nil, "packages": yes(setup.Prepare)}
	if b := setup.Backup; b != nil {
		// rclone reads its remote from the environment, which no process list shows.
		settings := "set -a\n" + assignments(values{
			"cluster": {h.cluster.id.Fingerprint()}, "folder": {"store:" + b.Bucket + "/" + b.Prefix}, "recipients": b.Recipients,
			"every": {strconv.Itoa(b.EverySeconds)}, "keep": {strconv.Itoa(b.Keep)},
		})
		remote := map[string]string{
			"TYPE": "s3", "PROVIDER": "Other", "ENDPOINT": b.Endpoint, "REGION": b.Region, "NO_CHECK_BUCKET": "true",
			"ACCESS_KEY_ID": b.AccessKey, "SECRET_ACCESS_KEY": b.SecretKey,
		}
		for _, name := range sortedKeys(remote) {
			settings += "RCLONE_CONFIG_STORE_" + name + "=" + quote(remote[name]) + "\n"
		}
		given["files"] = flatten(
			file{"/etc/slipway/backup.env", "600", settings + "RCLONE_CONFIG=/dev/null\nset +a\n"},
			file{"/usr/local/sbin/slipway-backup", "755", text("files/slipway-backup")},
			file{"/etc/systemd/system/slipway-backup.service", "644", text("files/slipway-backup.service")},
			file{"/etc/systemd/system/slipway-backup.timer", "644", text("files/slipway-backup.timer")},
		)
	} else if !f.backups {
		return nil
	}
	return h.run(ctx, "schedule", given)
}

var taken = regexp.MustCompile(`(?m)^taken (\S+)$`)

// BackUp has the first control plane that can take a backup do so, and returns its name. That is empty if none of
// them has been set up for it.
func (c *Cluster) BackUp(ctx context.Context, peers []Peer) (string, error) {
	return c.backUp(ctx, peers, "")
}

// UpgradeMark names the file that marks a backup from before an upgrade. Such a backup outlasts the rotation.
const UpgradeMark = "before-upgrade"

func (c *Cluster) backUp(ctx context.Context, peers []Peer, mark string) (string, error) {
	var errs []error
	for _, peer := range peers {
		h, err := c.connect(ctx, peer.Name, peer.Route, c.briefly())
		if err != nil {
			errs = append(errs, err)
			continue
		}
		c.say("%s: backup", peer.Name)
		out, err := h.output(ctx, "backup", values{"mark": {mark}})
		h.Close()
		if name := taken.FindStringSubmatch(out); name != nil {
			return name[1], nil
		}
		errs = append(errs, err)
	}
	return "", errors.Join(errs...)
}

// backUpBefore is a precaution that must succeed, if the stack has backups.
func (c *Cluster) backUpBefore(ctx context.Context, what string) error {
	return c.backUpMarked(ctx, what, "")
}

func (c *Cluster) backUpMarked(ctx context.Context, what, mark string) error {
	roster, err := c.roster(ctx, c.api)
	if err != nil || !roster.Backups {
		return err
	}
	name, err := c.backUp(ctx, roster.Peers, mark)
	if err == nil && name == "" {
		err = errors.New("no control plane is set up for backups yet; turn them on with one `up`, and make this edit with the next")
	}
	if err != nil {
		return fmt.Errorf("no backup could be taken before %s; mend that, or set backup.enabled to false for this edit\n%w", what, err)
	}
	return nil
}

// EtcdMembers surveys etcd without the API.
func (c *Cluster) EtcdMembers(ctx context.Context, peers []Peer) (etcd.Members, error) {
	if err := c.enter(ctx, peers); err != nil {
		return nil, err
	}
	var addresses []string
	for _, peer := range peers {
		addresses = append(addresses, peer.Address)
	}
	return c.etcd.Survey(ctx, addresses)
}
