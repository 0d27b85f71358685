package kubeadm

import (
	"context"
	"strings"

	"golang.org/x/crypto/ssh"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// isOwned reports whether the stack has created the host's server, and will delete it.
func isOwned(in protocol.Host) bool { return in.Machine != "" }

func isBastion(in protocol.Host) bool { return in.Software == nil }

// PrepareHost gets a host ready, without disturbing a node that runs on it. Once it has logged in, it returns the
// route with the host's keys, even together with an error.
func (c *Cluster) PrepareHost(ctx context.Context, in protocol.Host, route protocol.Route) (protocol.Route, error) {
	timeout := c.limits.livenessTimeout()
	if isOwned(in) {
		// A new server may still be booting.
		timeout = c.limits.stepTimeout()
	}
	c.report.progressf("%s: connecting", in.Name)
	host, err := c.hosts.connectWithin(ctx, in.Name, route, timeout)
	if err != nil {
		return protocol.Route{}, err
	}
	defer host.close()
	err = prepare(ctx, host, in)
	return host.route(), err
}

func prepare(ctx context.Context, host *host, in protocol.Host) error {
	facts, err := host.gatherOwnFacts(ctx)
	if err != nil {
		return err
	}
	if err := host.setAuthorizedKeys(ctx, in.AuthorizedKeys, isOwned(in)); err != nil {
		return err
	}
	if isBastion(in) {
		const upgradePackages = true
		return host.updateOS(ctx, facts, in.OSUpdates, upgradePackages)
	}
	if err := host.installUpkeep(ctx, in.Role); err != nil {
		return err
	}
	if in.Prepare {
		if err := host.run(ctx, "prepare", scriptVars{"owned": boolVar(isOwned(in))}); err != nil {
			return err
		}
	}
	return host.download(ctx, facts, *in.Software)
}

// setAuthorizedKeys gives an owned server exactly these keys and the stack's own. Any other host also keeps the keys
// that Slipway did not put there.
func (h *host) setAuthorizedKeys(ctx context.Context, keys []string, owned bool) error {
	if owned {
		signer, err := ssh.ParsePrivateKey([]byte(h.dialer.privateKey))
		if err != nil {
			return err
		}
		stackKey := strings.TrimSpace(string(ssh.MarshalAuthorizedKey(signer.PublicKey())))
		keys = append([]string{stackKey + " slipway"}, keys...)
	}
	return h.run(ctx, "keys", scriptVars{"user": {h.route().User}, "keys": keys, "owned": boolVar(owned)})
}

// ReleaseHost is for a host that the stack has stopped using. It resets the host, unless the server is the stack's
// own and is about to be deleted. A host that cannot be reset causes only a warning.
func (c *Cluster) ReleaseHost(ctx context.Context, in protocol.Host, route protocol.Route) error {
	if isBastion(in) {
		return nil
	}
	if err := c.removeUntrackedNode(ctx, in.Member, route); err != nil {
		return err
	}
	if isOwned(in) {
		return nil
	}
	if err := cleanHost(ctx, c.hosts, in.Name, route); err != nil {
		c.report.warnf("%s was not reset, and may still hold the cluster's keys and data. "+
			"Reinstall it before any other use: %v", in.Name, err)
	}
	// If the reset failed because the run was interrupted, the host must stay in the state for the next run.
	return ctx.Err()
}

// removeUntrackedNode covers a run that was killed after it had joined a node, and before Pulumi's state had a record
// of that. Nothing else would remove such a node.
func (c *Cluster) removeUntrackedNode(ctx context.Context, member protocol.Member, route protocol.Route) error {
	stored, err := readStoredSpec(ctx, c.apiOnce)
	if err != nil {
		return nil //nolint:nilerr // A cluster that is being destroyed has no stored spec, and needs no removals.
	}
	if hasNodeOnServer(stored.ClusterSpec, member.Name, member.Server) {
		return nil
	}
	removeErr := c.RemoveNode(ctx, member, route)
	if removeErr == nil {
		return nil
	}
	// The failure does not matter if a destroy has deleted the stored spec meanwhile.
	_, err = readStoredSpec(ctx, c.apiOnce)
	if apierrors.IsNotFound(err) {
		return nil
	}
	return removeErr
}

// cleanHost takes the cluster, and the SSH keys that Slipway has added, off a host that the stack does not own.
func cleanHost(ctx context.Context, hosts *hostDialer, name string, route protocol.Route) error {
	host, err := hosts.connect(ctx, name, route)
	if err != nil {
		return err
	}
	defer host.close()
	if err := host.resetIfThisNode(ctx); err != nil {
		return err
	}
	const owned = false
	return host.setAuthorizedKeys(ctx, nil, owned)
}
