package kubeadm

import (
	"context"
	"errors"
	"fmt"

	"github.com/slipway-platform/slipway/internal/kubeadm/pki"
	"github.com/slipway-platform/slipway/internal/kubeadm/sshclient"
	"github.com/slipway-platform/slipway/internal/protocol"
)

// ErrHostUnseen marks a failure to look at a host, which the update may yet start or open the way to.
var ErrHostUnseen = errors.New("only `up` can tell whether it can become a node")

// CheckNewHost says why a host that is to be added cannot become a node. It changes nothing, and tries only once. The
// identity is empty for a cluster that is still to be made.
func CheckNewHost(ctx context.Context, in protocol.Host, env Env) error {
	dialer := &hostDialer{dial: env.Dial, privateKey: in.SSHKey, limits: limitsOf(in.Connection)}
	// No host has this for its cluster's ID.
	dialer.clusterID = "none yet"
	if in.Identity != "" {
		identity, err := pki.Parse(in.Identity)
		if err != nil {
			return err
		}
		dialer.clusterID = identity.Fingerprint()
	}

	ctx, cancel := context.WithTimeout(ctx, dialer.limits.stepTimeout())
	defer cancel()
	conn, err := dialer.login(ctx, in.Login)
	if errors.Is(err, sshclient.ErrHostKey) {
		return fmt.Errorf("host %s: %w; nothing was sent to it. Correct its hostKey", in.Name, err)
	}
	if err != nil {
		return fmt.Errorf("host %s: %w: %w", in.Name, ErrHostUnseen, err)
	}
	host := &host{name: in.Name, conn: conn, dialer: dialer}
	defer host.close()
	facts, err := host.gatherFactsNow(ctx)
	if err != nil {
		return fmt.Errorf("host %s: %w: %w", in.Name, ErrHostUnseen, err)
	}
	if facts.clusterID == dialer.clusterID {
		// The check of the cluster as a whole judges what becomes of its own nodes.
		return nil
	}
	if err := host.checkBlankOrOwn(facts); err != nil {
		return err
	}
	if in.Address == "" || isBastion(in) {
		return nil
	}
	return host.checkHasAddress(facts, in.Address)
}
