package main

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/slipway-platform/slipway/config"
)

// settings is the program's own config. It reads none of Slipway's keys.
type settings struct {
	region string
	// allow is the network that may reach SSH and the Kubernetes API.
	allow      string
	publicKey  string
	privateKey pulumi.StringOutput
	charts     config.Charts
}

func readSettings(ctx *pulumi.Context) (settings, error) {
	cfg := pulumiconfig.New(ctx, "")
	for _, key := range []string{"allow", "publicKey", "privateKey"} {
		if _, isSet := ctx.GetConfig(ctx.Project() + ":" + key); !isSet {
			return settings{}, fmt.Errorf("%s is not set; README.md gives the `pulumi config set` command", key)
		}
	}
	return settings{
		region:     cmp.Or(cfg.Get("region"), "ams3"),
		allow:      cfg.Require("allow"),
		publicKey:  cfg.Require("publicKey"),
		privateKey: cfg.RequireSecret("privateKey"),
		charts:     config.Charts{Dir: cfg.Get("chartsDir")},
	}, nil
}
