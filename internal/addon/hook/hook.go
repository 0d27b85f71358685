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

const timeout = 5 * time.Minute

// Step is what a hook does.
type Step func(ctx context.Context, client *kube.Client) error

// Possible tells whether hooks can run: they need the kubeconfig, and the SDK's mocks have none.
func Possible(ctx *pulumi.Context, kubeconfig pulumi.StringInput) bool {
	return kubeconfig != nil && !ctx.RunningWithMocks()
}

// Register makes a step into a hook, to bind before a create or update. Never bind one to a delete: that breaks a
// plain `pulumi destroy`.
func Register(ctx *pulumi.Context, name string, kubeconfig pulumi.StringInput, step Step) ([]*pulumi.ResourceHook, error) {
	registered, err := ctx.RegisterResourceHook(name, func(*pulumi.ResourceHookArgs) error { return Run(ctx, kubeconfig, step) }, nil)
	return []*pulumi.ResourceHook{registered}, err
}

// Run connects and runs a step.
func Run(program *pulumi.Context, kubeconfig pulumi.StringInput, step Step) error {
	text, err := Value(program.Context(), kubeconfig) // the cluster's resource has its own deadline
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(program.Context(), timeout)
	defer cancel()
	client, err := kube.Connect(text)
	if err != nil {
		return err
	}
	return step(ctx, client)
}

// Value returns an input that the resource depends on, which is known by the time its hook runs.
func Value(ctx context.Context, input pulumi.StringInput) (string, error) {
	result, err := internals.UnsafeAwaitOutput(ctx, input.ToStringOutput())
	if text, known := result.Value.(string); known || err != nil {
		return text, err
	}
	return "", errors.New("a hook ran before its cluster was known")
}
