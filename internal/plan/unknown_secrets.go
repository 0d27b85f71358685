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
	_, isCustom := args.Resource.(pulumi.CustomResource)
	// A component with inputs may be one that a plugin implements, whose outputs are unknown too.
	isGroup := !isCustom && args.Props == nil
	registered := Resource{Type: args.Type, Options: Options{Component: isGroup}}
	if u.tables.IsForeign(registered) || args.Type == stackReferenceType {
		u.needed.Store(true)
	}
	if !u.needed.Load() || args.Props == nil {
		return nil
	}
	copier := inputCopier{ctx: u.ctx}
	props := copier.copy(reflect.ValueOf(args.Props)).Interface().(pulumi.Input)
	if !copier.foundOutput {
		return nil
	}
	// The SDK keeps only the options of the last transformation that returns any, and does not pass them on. So the
	// earlier ones run again, or the plan would lack the options that they add.
	opts := args.Opts
	for _, transformation := range earlier {
		if result := transformation(args); result != nil {
			opts = result.Opts
		}
	}
	return &pulumi.ResourceTransformationResult{Props: props, Opts: opts}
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

// inputCopier copies a resource's inputs, and passes each output among them through plainIfUnknown.
type inputCopier struct {
	ctx         context.Context
	foundOutput bool
}

func (c *inputCopier) copy(value reflect.Value) reflect.Value {
	if value.IsZero() {
		return value
	}
	switch leaf := value.Interface().(type) {
	case pulumi.Resource, pulumi.AssetOrArchive:
		return value
	case pulumi.Output:
		c.foundOutput = true
		return reflect.ValueOf(c.plainIfUnknown(leaf))
	}

	switch value.Kind() {
	case reflect.Interface:
		return c.copy(value.Elem())
	case reflect.Pointer:
		pointer := reflect.New(value.Type().Elem())
		pointer.Elem().Set(c.copy(value.Elem()))
		return pointer.Convert(value.Type())
	case reflect.Struct:
		fields := reflect.New(value.Type()).Elem()
		fields.Set(value)
		for i := range value.NumField() {
			if fields.Field(i).CanSet() {
				fields.Field(i).Set(c.copy(value.Field(i)))
			}
		}
		return fields
	case reflect.Slice:
		items := reflect.MakeSlice(value.Type(), value.Len(), value.Len())
		for i := range value.Len() {
			items.Index(i).Set(c.copy(value.Index(i)))
		}
		return items
	case reflect.Map:
		entries := reflect.MakeMap(value.Type())
		for key, entry := range value.Seq2() {
			entries.SetMapIndex(key, c.copy(entry))
		}
		return entries
	default:
		return value
	}
}

// plainIfUnknown returns an output of the same type, value and dependencies, which is not secret if it is unknown.
func (c *inputCopier) plainIfUnknown(output pulumi.Output) pulumi.Output {
	outputType := reflect.TypeOf(output)
	if outputType.Kind() != reflect.Struct {
		return output
	}
	choose := func([]reflect.Value) []reflect.Value {
		chosen := output
		result, err := internals.UnsafeAwaitOutput(c.ctx, output)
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
