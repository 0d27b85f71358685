package rehearsal

import (
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
)

func TestRefusesWhatWouldBeReal(t *testing.T) {
	for name, program := range map[string]pulumi.RunFunc{
		"a cloud resource": func(ctx *pulumi.Context) error {
			return ctx.RegisterResource("cloud:index:Bucket", "b", nil, &pulumi.CustomResourceState{})
		},
		"another cluster's provider": func(ctx *pulumi.Context) error {
			_, err := kubernetes.NewProvider(ctx, "p", nil)
			return err
		},
		"a cluster that is not from the stack file": func(ctx *pulumi.Context) error {
			_, err := cluster.New(ctx, "c", &cluster.Args{Settings: config.Cluster{Provider: "kind"}})
			return err
		},
	} {
		assert.ErrorContains(t, checkHarmless(Options{Project: "slipway", Program: program, Stack: "test"}, nil), "would be created for real", name)
	}
}
