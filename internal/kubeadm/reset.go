package kubeadm

import "context"

// reset takes the cluster's keys, pods and data off the host. The programs stay.
func (h *host) reset(ctx context.Context) error {
	return h.run(ctx, "reset", nil)
}

// resetKeepingData is reset, but moves etcd's data to a folder under /var/lib/slipway and does not delete it.
func (h *host) resetKeepingData(ctx context.Context) error {
	return h.run(ctx, "reset", scriptVars{"keep": boolVar(true)})
}

// resetIfThisNode leaves a host alone that is blank, or that has become another node meanwhile.
func (h *host) resetIfThisNode(ctx context.Context) error {
	facts, err := h.gatherFacts(ctx)
	if err != nil {
		return err
	}
	if !h.isThisNode(facts) {
		return nil
	}
	return h.reset(ctx)
}
