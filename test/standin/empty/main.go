// Command empty is a program without resources. Timing it shows how long the engine itself takes.
package main

import (
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
)

func main() { cli.Main(func(*pulumi.Context) error { return nil }) }
