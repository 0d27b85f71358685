// Command plain stands for `pulumi up` on a stack of the hosts provider: one run of the engine, with our plugin as
// Pulumi itself would start it. That spares the tests Pulumi's Go language host.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/run/engine"
	"github.com/slipway-platform/slipway/provider/plugin"
)

func main() {
	if err := up(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func up(ctx context.Context, name string) error {
	stack, err := engine.Open(ctx, engine.Options{
		Dir:         ".",
		Stack:       name,
		Program:     program,
		Say:         func(message string) { log.Print(message) },
		ServePlugin: func(ctx context.Context) (int, error) { return plugin.Serve(ctx, "") },
	})
	if err != nil {
		return err
	}
	_, err = stack.Apply(ctx, optup.ProgressStreams(os.Stdout))
	return errors.Join(err, stack.Close())
}

func program(ctx *pulumi.Context) error {
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	_, err = cluster.New(ctx, "cluster", &cluster.Args{Settings: cfg.Cluster, Charts: cfg.Charts})
	return err
}
