package rollout

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/wait"
	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

// Workloads implements [lifecycle.Resource]. It waits for an add-on's pods whenever their manifests change, and a
// failed wait is tried again by the next run.
type Workloads struct {
	lifecycle.Passive[protocol.Workloads, struct{}]
}

// Create waits.
func (Workloads) Create(ctx context.Context, _ string, in protocol.Workloads) (string, struct{}, error) {
	return in.Addon, struct{}{}, awaitWorkloads(ctx, in)
}

// Update waits again.
func (Workloads) Update(
	ctx context.Context, _ lifecycle.Instance[protocol.Workloads, struct{}], next protocol.Workloads,
) (struct{}, error) {
	return struct{}{}, lifecycle.Unfinished(awaitWorkloads(ctx, next))
}

func awaitWorkloads(ctx context.Context, in protocol.Workloads) error {
	client, err := kube.Connect(in.Kubeconfig)
	if err != nil {
		return err
	}
	limit := time.Duration(in.TimeoutSeconds) * time.Second
	err = wait.For(ctx, "the pods of add-on "+in.Addon, limit, func(ctx context.Context) error {
		var pending error
		for _, workload := range in.Workloads {
			object, err := client.Get(ctx, kube.Ref(workload))
			switch {
			case err == nil:
				err = finished(object)
			case workload.Kind == "Job" && apierrors.IsNotFound(err):
				err = nil // A Job may delete itself once it has ended.
			}
			pending = errors.Join(pending, err)
		}
		return pending
	})
	if err == nil {
		return nil
	}
	var explained []string
	for _, workload := range in.Workloads {
		if !slices.Contains(explained, workload.Namespace) {
			explained = append(explained, workload.Namespace)
			err = client.Explain(ctx, workload.Namespace, err)
		}
	}
	return err
}
