package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"

	"github.com/slipway-platform/slipway/internal/run/engine"
)

// plainUp stands for `pulumi up`: one run of the engine, with none of the command's own checks.
func plainUp(ctx context.Context, name string) error {
	say := func(message string) { log.Print(message) }
	stack, err := engine.Open(ctx, engine.Options{Dir: ".", Stack: name, Program: program, Say: say, Plain: true})
	if err != nil {
		return err
	}
	_, err = stack.Apply(ctx, optup.ProgressStreams(os.Stdout))
	return errors.Join(err, stack.Close())
}
