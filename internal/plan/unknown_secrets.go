package plan

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
)

// allowUnknownSecrets works around the SDK's mocks, which fail with "malformed RPC secret" on an input that is both
// secret and unknown. That happens when a program makes a token or a key with a resource of its own, and hands it to
// a component. An unknown value has nothing to hide, so such an input is made plain before the mocks see it.
//
// Inputs are left alone until the program has registered a type that Slipway does not know. The SDK keeps only the
// last transformation's options, so this one would undo the options that a program's own transformations add.
// For the same reason it returns nothing for a resource that has no outputs among its inputs.
func allowUnknownSecrets(ctx *pulumi.Context, tables Tables) error {
	var needed atomic.Bool
	transform := func(args *pulumi.ResourceTransformationArgs) *pulumi.ResourceTransformationResult {
		_, isCustom := args.Resource.(pulumi.CustomResource)
		registered := Resource{Type: args.Type, Options: Options{Component: !isCustom}}
		if tables.IsForeign(registered) || args.Type == stackReferenceType {
			needed.Store(true)
		}
		if !needed.Load() || args.Props == nil {
			return nil
		}
		copier := inputCopier{ctx: ctx.Context()}
		props := copier.copy(reflect.ValueOf(args.Props)).Interface().(pulumi.Input)
		if !copier.foundOutput {
			return nil
		}
		return &pulumi.ResourceTransformationResult{Props: props, Opts: args.Opts}
	}
	return ctx.RegisterStackTransformation(transform)
}

const stackReferenceType = "pulumi:pulumi:StackReference"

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
