// Command machines is a program of Machines and Firewall alone, for the tests that need no cluster on the servers.
package main

import (
	"context"
	"log"
	"os"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/firewall"
	"github.com/slipway-platform/slipway/components/machines"
	"github.com/slipway-platform/slipway/config"
)

func main() {
	if len(os.Args) != 3 || os.Args[1] != "plain-up" {
		cli.Main(program)
		return
	}
	if err := plainUp(context.Background(), os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func program(ctx *pulumi.Context) error {
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	servers, err := machines.New(ctx, "machines", &machines.Args{Settings: *cfg.UpCloud})
	if err != nil {
		return err
	}
	for name, output := range servers.Outputs() {
		ctx.Export(name, output)
	}
	_, err = firewall.New(ctx, "firewall", &firewall.Args{
		Settings: *cfg.Firewall,
		Machines: servers,
		Tunnel:   cfg.Tunnel.On(),
	})
	return err
}
