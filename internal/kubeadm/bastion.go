package kubeadm

import (
	"context"
	"time"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// storedSpecTimeout is short, because a stack's first bastion is created before there is a cluster to answer.
const storedSpecTimeout = 5 * time.Second

// SwitchBastion leads the stored routes to the control planes through a new bastion. That cannot wait for
// [Cluster.UpdateSettings]: a control plane that is replaced in the same run leaves etcd earlier, and needs to reach
// the others for that.
func (c *Cluster) SwitchBastion(ctx context.Context, bastion protocol.Route) error {
	if !hasStoredSpec(ctx, c.api) {
		return nil
	}
	return editStoredSpec(ctx, c.api, func(stored *storedSpec) { stored.setBastion(bastion) })
}

func hasStoredSpec(ctx context.Context, api apiClient) bool {
	ctx, cancel := context.WithTimeout(ctx, storedSpecTimeout)
	defer cancel()
	_, err := readStoredSpec(ctx, api)
	return err == nil
}
