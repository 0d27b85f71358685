// Package nodes holds the resources of a cluster that kubeadm builds. They only map Pulumi's calls to package kubeadm.
package nodes

import (
	"context"
	"time"

	"github.com/slipway-platform/slipway/internal/kubeadm"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// runBegan is when the run began. An operation that the engine starts late must still see an earlier node's failure.
var runBegan = time.Now()

// open returns a cluster that shows its progress in the engine's output. The caller must close it.
func open(ctx context.Context, connection protocol.Connection) (*kubeadm.Cluster, error) {
	return kubeadm.Open(connection, kubeadm.Env{
		Began:    runBegan,
		Progress: func(message string) { lifecycle.Progress(ctx, message) },
		Warn:     func(message string) { lifecycle.Warn(ctx, message) },
	})
}
