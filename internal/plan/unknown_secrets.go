package plan

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// allowUnknownSecrets works around the SDK's mocks, which fail with "malformed RPC secret" on an input that is both
// secret and unknown. That happens when a program makes a token or a key with a resource of its own, and hands it to
// a component. An unknown value has nothing to hide, so such an input is made plain before the mocks see it.
//
// The mocks fail before they call the recorder, so the inputs must be mended earlier, in a stack transformation. The
// SDK calls that for each resource, and it takes three steps:
//
//  1. It leaves the resource alone, unless the program has registered something whose outputs are unknown.
//  2. It passes each output among the inputs through plainIfUnknown.
//  3. It restores the options that the program's own transformations have added.
func allowUnknownSecrets(ctx *pulumi.Context, tables Tables) error {
	workaround := &unknownSecrets{
		ctx:             ctx.Context(),
		tables:          tables,
		transformations: map[pulumi.Resource][]pulumi.ResourceTransformation{},
	}
	return ctx.RegisterStackTransformation(workaround.transform)
}

const stackReferenceType = "pulumi:pulumi:StackReference"

// unknownSecrets is the state of that workaround during one run.
type unknownSecrets struct {
	ctx    context.Context
	tables Tables
	// needed is set once the program has registered something whose outputs are unknown. Until then, inputs are left
	// as they are.
	needed atomic.Bool

	mu sync.Mutex
	// transformations has those that the program gave to each resource, followed by those that it inherits.
	transformations map[pulumi.Resource][]pulumi.ResourceTransformation
}

func (u *unknownSecrets) transform(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
	earlier := u.trackTransformations(args)
	if u.hasUnknownOutputs(args) {
		u.needed.Store(true)
	}
	if !u.needed.Load() || args.Props == nil {
		return nil
	}
	inputs, hasOutputs := replaceOutputs(args.Props, u.plainIfUnknown)
	if !hasOutputs {
		return nil
	}
	return &pulumi.ResourceTransformationResult{Props: inputs, Opts: optionsAfter(earlier, args)}
}

// hasUnknownOutputs finds the resources for which the recorder makes up no outputs.
func (u *unknownSecrets) hasUnknownOutputs(args *pulumi.ResourceTransformationArgs) bool {
	_, isCustom := args.Resource.(pulumi.CustomResource)
	// A component with inputs may be one that a plugin implements, whose outputs are unknown too.
	isGroup := !isCustom && args.Props == nil
	registered := Resource{Type: args.Type, Options: Options{Component: isGroup}}
	return u.tables.IsForeign(registered) || args.Type == stackReferenceType
}

// optionsAfter runs transformations again to learn the options that they add. The SDK does not pass those on to the
// next transformation, and keeps only the options of the last one that returns any.
func optionsAfter(
	transformations []pulumi.ResourceTransformation, args *pulumi.ResourceTransformationArgs,
) []pulumi.ResourceOption {
	options := args.Opts
	for _, transformation := range transformations {
		if result := transformation(args); result != nil {
			options = result.Opts
		}
	}
	return options
}

// trackTransformations returns the transformations that the SDK has applied to a resource before the stack's.
func (u *unknownSecrets) trackTransformations(args *pulumi.ResourceTransformationArgs) []pulumi.ResourceTransformation {
	options, err := pulumi.NewResourceOptions(args.Opts...)
	if err != nil {
		// The SDK reports bad options itself.
		return nil
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	all := slices.Concat(options.Transformations, u.transformations[options.Parent])
	u.transformations[args.Resource] = all
	return all
}

// plainIfUnknown returns an output of the same type, value and dependencies, which is not secret if it is unknown.
func (u *unknownSecrets) plainIfUnknown(output pulumi.Output) pulumi.Output {
	outputType := reflect.TypeOf(output)
	if outputType.Kind() != reflect.Struct {
		return output
	}
	choose := func([]reflect.Value) []reflect.Value {
		chosen := output
		result, err := internals.UnsafeAwaitOutput(u.ctx, output)
		if err == nil && result.Secret && !result.Known {
			chosen = withType(outputType, pulumi.Unsecret(output))
		}
		return []reflect.Value{reflect.ValueOf(chosen)}
	}
	// ApplyT skips its function for an unknown value, so the function is applied to a known one and waits by itself.
	// The function's result type becomes that of the new output.
	signature := reflect.FuncOf([]reflect.Type{reflect.TypeFor[bool]()}, []reflect.Type{outputType}, false)
	return pulumi.Bool(true).ToBoolOutput().ApplyT(reflect.MakeFunc(signature, choose).Interface())
}

// withType converts an output to another output type. All of them are structs that embed the same state.
func withType(outputType reflect.Type, output pulumi.Output) pulumi.Output {
	return reflect.ValueOf(output).Convert(outputType).Interface().(pulumi.Output)
}
