// Package hook lets a resource hook, which runs in the program, talk to the resource's cluster.
package hook

import (
	"context"
	"errors"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/slipway-platform/slipway/internal/kube"
)

// timeout bounds one step.
const timeout = 5 * time.Minute

// ErrNoCluster tells that a preview cannot look into a cluster, because the update will make it.
var ErrNoCluster = errors.New("the cluster is still to be made")

// Step is what a hook does.
type Step func(ctx context.Context, client *kube.Client) error

// Possible tells whether hooks can run. They need a kubeconfig, and the SDK's mocks do not support them.
func Possible(ctx *pulumi.Context, kubeconfig pulumi.StringInput) bool {
	return kubeconfig != nil && !ctx.RunningWithMocks()
}

// Register makes a step into a hook, to bind before a create or update. Never bind one to a delete: that breaks a
// plain `pulumi destroy`.
func Register(
	ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput, step Step,
) ([]*pulumi.ResourceHook, error) {
	run := func(*pulumi.ResourceHookArgs) error { return Run(ctx, kubeconfig, step) }
	registered, err := ctx.RegisterResourceHook(name, run, nil)
	if err != nil {
		return nil, err
	}
	return []*pulumi.ResourceHook{registered}, nil
}

// Run connects to the cluster and runs a step.
func Run(program *pulumi.Context, kubeconfig pulumi.StringInput, step Step) error {
	client, err := Connect(program.Context(), kubeconfig)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(program.Context(), timeout)
	defer cancel()
	return step(ctx, client)
}

// Connect waits for a kubeconfig, and returns its client. The wait needs no deadline, since the resource that makes the
// kubeconfig has its own.
func Connect(ctx context.Context, kubeconfig pulumi.StringInput) (*kube.Client, error) {
	text, err := Value(ctx, kubeconfig)
	if err != nil {
		return nil, err
	}
	return kube.Connect(text)
}

// Value returns an input that the resource depends on, which is known by the time its hook runs.
func Value(ctx context.Context, input pulumi.StringInput) (string, error) {
	result, err := internals.UnsafeAwaitOutput(ctx, input.ToStringOutput())
	if err != nil {
		return "", err
	}
	text, known := result.Value.(string)
	if !known {
		return "", ErrNoCluster
	}
	return text, nil
}
