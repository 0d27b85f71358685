package cli

import (
	"context"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/toolchain/containers"
)

// checkContainerEngine tells whether there is an engine that can run the stack's kind cluster, if it has one.
func (a *app) checkContainerEngine(ctx context.Context, t *target, cluster config.Cluster) error {
	if cluster.Kind == nil {
		return nil
	}
	found, err := containers.Find(ctx, cluster.Kind.Engine)
	if err != nil {
		return err
	}
	info, err := found.Info(ctx)
	if err != nil {
		return err
	}
	if warning := info.CheckMemory(cluster.Nodes()); warning != "" {
		a.say("warning: " + warning)
	}
	if !beforeFirstKindCluster(t) {
		return nil // the cluster may be in the other engine, which our plugin knows
	}
	return info.CheckCNI(cluster.CNI)
}

// beforeFirstKindCluster is false for a stack whose state is not local, as that is not open yet.
func beforeFirstKindCluster(t *target) bool {
	return engine.IsLocal(t.stack) && !engine.LocalHolds(t.dir, t.project, t.stack, protocol.KindCluster)
}
