package rehearsal

import (
	"testing"

	"github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/components/cluster"
	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
	"github.com/slipway-platform/slipway/internal/run/project"
)

func TestRefusesWhatWouldBeReal(t *testing.T) {
	rehearsed := &project.Config{File: &config.File{}, Offline: plan.Stack{Project: "slipway", Name: "test"}}
	for name, addReal := range map[string]pulumi.RunFunc{
		"a cloud resource": func(ctx *pulumi.Context) error {
			return ctx.RegisterResource("cloud:index:Bucket", "b", nil, &pulumi.CustomResourceState{})
		},
		"a host": func(ctx *pulumi.Context) error {
			return ctx.RegisterResource(protocol.HostType, "h", nil, &pulumi.CustomResourceState{})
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
		besideASandbox := func(ctx *pulumi.Context) error {
			err := ctx.RegisterResource(protocol.SandboxCluster, "sandbox", nil, &pulumi.CustomResourceState{})
			if err != nil {
				return err
			}
			return addReal(ctx)
		}
		assert.ErrorContains(t, checkHarmless(besideASandbox, rehearsed), "would be created for real", name)
		assert.ErrorIs(t, checkHarmless(addReal, rehearsed), errNoSandbox, name)
	}
}
