package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"

	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/provider/plugin"
)

// plainUp stands for `pulumi up`: one run of the engine, with none of the command's own checks.
func plainUp(ctx context.Context, name string) error {
	stack, err := engine.Open(ctx, engine.Options{
		Dir:         ".",
		Stack:       name,
		Program:     program,
		Create:      true,
		Say:         func(message string) { log.Print(message) },
		ServePlugin: func(ctx context.Context) (int, error) { return plugin.Serve(ctx, "") },
	})
	if err != nil {
		return err
	}
	_, err = stack.Apply(ctx, optup.ProgressStreams(os.Stdout))
	return errors.Join(err, stack.Close())
}
