// Package rehearsal deploys a stack's add-ons on a throwaway sandbox with the stack's nodes, and checks that its
// pods fit and its nodes can be drained.
package rehearsal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/internal/run/project"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/internal/toolchain/scratch"
)

// Options says what to rehearse.
type Options struct {
	Program pulumi.RunFunc
	// ProjectDir is the folder from which the program's relative paths start.
	ProjectDir string
	// Config's secrets stay sealed. Their ciphertext stands in for them, so no passphrase is needed.
	Config      *project.Config
	ServePlugin engine.ServePlugin
	// Progress gets the engine's output.
	Progress io.Writer
	Say      toolchain.Say
}

// Run rehearses, removes the sandbox whatever happens, and returns a summary.
func Run(ctx context.Context, options Options) (summary string, err error) {
	rehearsed := *options.Config
	rehearsed.Offline.Values = map[string]string{config.RehearsalKey: "true"}
	maps.Copy(rehearsed.Offline.Values, options.Config.Offline.Values)
	if err := checkHarmless(options.Program, &rehearsed); err != nil {
		return "", err
	}

	folder, err := scratch.New()
	if err != nil {
		return "", err
	}
	defer func() { _ = folder.Remove() }()
	if err := writeProject(folder.Path, options.ProjectDir, rehearsed.Offline); err != nil {
		return "", err
	}
	if _, err := toolchain.Sandbox(ctx, options.Say); err != nil {
		return "", err
	}
	stack, err := engine.Open(ctx, engine.Options{
		Dir:         folder.Path,
		WorkDir:     options.ProjectDir,
		Stack:       rehearsed.Offline.Name,
		Program:     options.Program,
		ServePlugin: options.ServePlugin,
		Local:       true,
		Create:      true,
		Say:         options.Say,
	})
	if err != nil {
		return "", err
	}
	defer func() {
		removalErr := removeSandbox(ctx, stack)
		closeErr := stack.Close()
		err = errors.Join(err, removalErr, closeErr)
	}()
	return deployAndDrain(ctx, stack, options)
}

func deployAndDrain(ctx context.Context, stack *engine.Stack, options Options) (string, error) {
	kubeconfig, err := stack.Apply(ctx,
		optup.ProgressStreams(options.Progress),
		optup.Color("never"),
		optup.SuppressProgress(),
		optup.SuppressOutputs(),
	)
	if err != nil {
		return "", fmt.Errorf("the add-ons did not come up: %s", engine.Cause(err))
	}
	if kubeconfig == "" {
		// The program does not export it.
		kubeconfig, err = stack.Kubeconfig(ctx)
		if err != nil {
			return "", err
		}
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return "", fmt.Errorf("connecting to the sandbox: %w", err)
	}
	return drainEach(ctx, client, options.Say)
}

// removeSandbox runs even after an interrupt.
func removeSandbox(ctx context.Context, stack *engine.Stack) error {
	if _, err := stack.Destroy(context.WithoutCancel(ctx)); err != nil {
		return fmt.Errorf("removing the sandbox failed: %s", engine.Cause(err))
	}
	return nil
}
