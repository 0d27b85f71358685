// Command ownchart is a program with a component of its own, written as a user would: with public packages only.
// The variable OWN_TIMEOUT sets the chart's timeout, and OWN_UNSCHEDULABLE asks for a node that does not exist.
package main

import (
	"os"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/cli"
	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/components/helmchart"
	"github.com/slipway-platform/slipway/config"
)

func main() { cli.Main(program) }

func program(ctx *pulumi.Context) error {
	cfg, err := config.Load(ctx)
	if err != nil {
		return err
	}
	k8s, err := cluster.New(ctx, "cluster", &cluster.Args{Settings: cfg.Cluster, Charts: cfg.Charts})
	if err != nil {
		return err
	}
	ctx.Export("kubeconfig", k8s.Kubeconfig)
	return newNotes(ctx, "notes", k8s.Info, k8s.Endpoint, k8s.Inside())
}

func newNotes(
	ctx *pulumi.Context, name string, info cluster.Info, apiURL pulumi.StringInput, opts ...pulumi.ResourceOption,
) error {
	timeout, err := time.ParseDuration(os.Getenv("OWN_TIMEOUT"))
	if err != nil {
		return err
	}
	notes := &pulumi.ResourceState{}
	if err := ctx.RegisterComponentResource("example:index:Notes", name, notes, opts...); err != nil {
		return err
	}
	namespace, err := helmchart.NewNamespace(ctx, name, &helmchart.NamespaceArgs{Cluster: info}, pulumi.Parent(notes))
	if err != nil {
		return err
	}
	values := map[string]any{"apiURL": apiURL, "password": config.Secret("planted value")}
	if os.Getenv("OWN_UNSCHEDULABLE") != "" {
		values["nodeSelector"] = map[string]string{"no": "such"}
	}
	_, err = helmchart.New(ctx, name, &helmchart.Args{
		Cluster:    info,
		Repository: "https://charts.invalid",
		Chart:      "notes",
		Version:    "1.0.0",
		Namespace:  namespace.Name,
		Values:     values,
		Images:     map[string]string{"image.repository": "ghcr.io/example/notes"},
		Timeout:    timeout,
	}, pulumi.Parent(notes))
	if err != nil {
		return err
	}
	return ctx.RegisterResourceOutputs(notes, pulumi.Map{})
}
