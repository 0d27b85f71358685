package firewall

import (
	"errors"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type echo struct{ pulumi.MockResourceMonitor }

func (echo) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return args.Name, args.Inputs, nil
}

func TestAnAddressLosesItsDependenciesWithoutBlocking(t *testing.T) {
	failure := errors.New("the gateway failed")
	err := pulumi.RunErr(func(ctx *pulumi.Context) error {
		gateway := &pulumi.CustomResourceState{}
		if err := ctx.RegisterResource("test:index:Gateway", "nat", nil, gateway); err != nil {
			return err
		}
		// This output is resolved only after the call has returned.
		pending, resolve, _ := ctx.NewOutput()
		address := withoutDependencies(ctx, pulumi.Sprintf("%s/32", pending))
		resolve(gateway.ID())
		result, err := internals.UnsafeAwaitOutput(t.Context(), address)
		require.NoError(t, err)
		assert.Equal(t, "nat/32", result.Value)
		assert.Empty(t, result.Dependencies)

		unknown := pulumi.Sprintf("%s", pulumi.UnsafeUnknownOutput([]pulumi.Resource{gateway}))
		result, err = internals.UnsafeAwaitOutput(t.Context(), withoutDependencies(ctx, unknown))
		require.NoError(t, err)
		assert.False(t, result.Known)
		assert.Empty(t, result.Dependencies)

		failed, _, reject := ctx.NewOutput()
		reject(failure)
		_, err = internals.UnsafeAwaitOutput(t.Context(), withoutDependencies(ctx, pulumi.Sprintf("%s", failed)))
		assert.ErrorIs(t, err, failure)
		return nil
	}, pulumi.WithMocks("slipway", "test", echo{}))
	require.NoError(t, err)
}
