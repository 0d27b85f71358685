// Package bindings registers the resources of Slipway's own plugin in a Pulumi program. It is what a generated SDK is
// to other plugins: each resource has a constructor, an Args struct and typed outputs.
//
// An Args struct mirrors the type in package protocol that the plugin decodes, and that type documents the fields. A
// field is a Pulumi Input wherever its value is secret or can come from another resource. Each Input is sent by
// itself, so a value that a preview does not know yet leaves the values beside it known.
package bindings

import (
	"fmt"
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// Resource is a resource without outputs. Other resources can depend on it.
type Resource struct {
	pulumi.CustomResourceState
}

// register registers a resource of type token, whose outputs R declares.
func register[R any, PR interface {
	*R
	pulumi.Resource
}, Args any](ctx *pulumi.Context, token, name string, args Args, opts ...pulumi.ResourceOption) (*R, error) {
	inputs, err := encodeStruct(reflect.ValueOf(args))
	if err != nil {
		return nil, fmt.Errorf("inputs of %s %q: %w", token, name, err)
	}
	resource := new(R)
	if err := ctx.RegisterResource(token, name, inputs, PR(resource), opts...); err != nil {
		return nil, err
	}
	return resource, nil
}

// withSecretOutput adds to the caller's options that the engine encrypts one output.
func withSecretOutput(output string, opts []pulumi.ResourceOption) pulumi.ResourceOption {
	return pulumi.Composite(pulumi.Composite(opts...), pulumi.AdditionalSecretOutputs([]string{output}))
}

// Collect adds each custom resource that is registered under a component to a list, for others to depend on.
// Depending on the component itself is a race: the SDK notes children in the background, and misses the latest.
func Collect(children *[]pulumi.Resource) pulumi.ResourceOption {
	collect := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		if _, isCustom := args.Resource.(pulumi.CustomResource); isCustom {
			*children = append(*children, args.Resource)
		}
		return nil
	}
	return pulumi.Transformations([]pulumi.ResourceTransformation{collect})
}
