package plan_test

import (
	"errors"
	"slices"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	settings "github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

var stack = plan.Stack{Project: "acme", Name: "prod"}

func TestAStackReferenceIsUnknown(t *testing.T) {
	_, err := plan.Run(func(ctx *pulumi.Context) error {
		other, err := pulumi.NewStackReference(ctx, "org/dns/prod", nil)
		if err != nil {
			return err
		}
		ctx.Export("zone", other.GetStringOutput(pulumi.String("zone")))
		return nil
	}, stack)
	require.NoError(t, err)
}

func TestAFailureSaysWhetherMocksMayBeTheCause(t *testing.T) {
	tests := map[string]struct {
		program     pulumi.RunFunc
		needsEngine bool
	}{
		"its own error": {
			program: func(*pulumi.Context) error { return errors.New("no zone") },
		},
		"a missing key": {
			program: func(ctx *pulumi.Context) error {
				config.Require(ctx, "zone")
				return nil
			},
		},
		"a panic over the empty answer of a lookup": {
			program: func(ctx *pulumi.Context) error {
				_ = ctx.Invoke("dns:index:getZone", nil, &struct{}{})
				panic("no zone")
			},
			needsEngine: true,
		},
		"after a lookup": {
			program: func(ctx *pulumi.Context) error {
				if err := ctx.Invoke("dns:index:getZone", nil, &struct{}{}); err != nil {
					return err
				}
				return errors.New("no zone")
			},
			needsEngine: true,
		},
	}
	for name, test := range tests {
		_, err := plan.Run(test.program, stack)
		require.ErrorContains(t, err, "zone", name)
		assert.Equal(t, test.needsEngine, errors.Is(err, plan.ErrNeedsEngine), name)
	}
}

func TestAPanicIsReportedWithItsPlace(t *testing.T) {
	const here = `^panic in .*TestAPanicIsReportedWithItsPlace.* at .*plan_test.go:\d+: `
	var neverMade map[string]int
	tests := map[string]struct {
		fail func(ctx *pulumi.Context)
		want string
	}{
		"in Go's runtime": {fail: func(*pulumi.Context) { neverMade["a"] = 1 }, want: here + "assignment to entry"},
		"in Slipway": {
			fail: func(*pulumi.Context) { (*settings.File)(nil).Decode() }, //nolint:errcheck // It does not return.
			want: `^panic in .*/config\..* at .*file.go:\d+: .*nil pointer`,
		},
	}
	for name, test := range tests {
		_, err := plan.Run(func(ctx *pulumi.Context) error {
			// Not even a made-up answer excuses these.
			_ = ctx.Invoke("dns:index:getZone", nil, &struct{}{})
			test.fail(ctx)
			return nil
		}, stack)
		require.Error(t, err, name)
		assert.Regexp(t, test.want, err.Error(), name)
		assert.NotErrorIs(t, err, plan.ErrNeedsEngine, name)
	}

	_, err := plan.Run(func(ctx *pulumi.Context) error { return errors.New(config.Require(ctx, "zone")) }, stack)
	require.Error(t, err)
	assert.Regexp(t, here+"Missing required", err.Error(), "the place is the SDK's caller")
}

// droplet is a resource of a cloud that no table knows.
type droplet struct {
	pulumi.CustomResourceState
	Address pulumi.StringOutput    `pulumi:"address"`
	Network pulumi.StringMapOutput `pulumi:"network"`
}

func TestOutputsOfAnUnknownTypeAreUnknown(t *testing.T) {
	program := func(ctx *pulumi.Context) error {
		var server droplet
		serverInputs := pulumi.Map{"network": pulumi.StringMap{"name": pulumi.String("private")}}
		if err := ctx.RegisterResource("ocean:index:Droplet", "a", serverInputs, &server); err != nil {
			return err
		}
		_, err := corev1.NewSecret(ctx, "uses", &corev1.SecretArgs{StringData: pulumi.StringMap{"a": server.Address}})
		if err != nil {
			return err
		}
		inputs := pulumi.Map{
			"id":          server.ID(),
			"address":     server.Address,
			"filledIn":    server.Network.MapIndex(pulumi.String("address")),
			"secret":      pulumi.StringArray{pulumi.ToSecret(server.Address).(pulumi.StringOutput)},
			"knownSecret": pulumi.ToSecret("planted"),
		}
		return ctx.RegisterResource("slipway:test:User", "user", inputs, &pulumi.CustomResourceState{})
	}
	fresh, err := plan.Run(program, stack)
	require.NoError(t, err)
	deployed, err := plan.RunDeployed(program, stack, func(plan.Resource) bool { return false })
	require.NoError(t, err)

	want := map[string]any{
		"id":          plan.Unknown,
		"address":     plan.Unknown,
		"filledIn":    plan.Unknown,
		"secret":      []any{plan.Unknown},
		"knownSecret": plan.Secret,
	}
	for _, result := range []*plan.Plan{fresh, deployed} {
		require.Len(t, result.Resources, 3)
		server, user := result.Resources[1], result.Resources[2]
		assert.Equal(t, want, plan.Mask(user.Inputs))
		assert.Equal(t, []string{server.URN}, user.DependsOn)
	}
}

func TestAnUnknownInputKeepsTheOptionsOfATransformation(t *testing.T) {
	protect := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if args.Name != "user" {
			return nil
		}
		return &pulumi.ResourceTransformationResult{Props: args.Props, Opts: append(args.Opts, pulumi.Protect(true))}
	}
	result, err := plan.Run(func(ctx *pulumi.Context) error {
		var server droplet
		transformed := pulumi.Transformations([]pulumi.ResourceTransformation{protect})
		if err := ctx.RegisterResource("ocean:index:Droplet", "a", nil, &server, transformed); err != nil {
			return err
		}
		inputs := pulumi.Map{"address": server.Address}
		user := &pulumi.CustomResourceState{}
		return ctx.RegisterResource("slipway:test:User", "user", inputs, user, pulumi.Parent(&server))
	}, stack)
	require.NoError(t, err)
	user := result.Resources[slices.IndexFunc(result.Resources, func(r plan.Resource) bool { return r.Name == "user" })]
	assert.True(t, user.Options.Protect)
}

func TestASnapshotKeepsItsForm(t *testing.T) {
	const written = `{
		"resources": [{"urn": "u", "type": "a:b:C", "name": "c", "inputs": {"size": 1}, "dependsOn": []}],
		"warnings": ["Mind this."],
		"options": [{
			"Component": false, "Parent": "p", "Provider": "", "DeletedWith": "", "IgnoreChanges": ["size"],
			"SecretOutputs": null, "ReplaceOnChanges": null, "Protect": true, "RetainOnDelete": false
		}]
	}`
	decoded, err := plan.Decode([]byte(written))
	require.NoError(t, err)
	assert.True(t, decoded.Resources[0].Options.Protect)

	decoded.Refusals = []plan.Refusal{{Reason: "no"}}
	encoded, err := decoded.Encode()
	require.NoError(t, err)
	assert.JSONEq(t, written, string(encoded))
}

func TestAPluginsComponentCountsAsAnUnknownResource(t *testing.T) {
	planned, err := plan.Run(func(ctx *pulumi.Context) error {
		inputs := pulumi.Map{"nodes": pulumi.Int(3)}
		return ctx.RegisterRemoteComponentResource("eks:index:Cluster", "paid", inputs, &pulumi.ResourceState{})
	}, stack)
	require.NoError(t, err)
	require.Len(t, planned.Resources, 1)
	assert.True(t, stack.Tables.IsForeign(planned.Resources[0]))
	assert.Equal(t, map[string]any{"nodes": 3.0}, planned.Resources[0].Inputs)
}
