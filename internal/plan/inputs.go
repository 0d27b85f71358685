package plan

import (
	"reflect"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// replaceOutputs copies a resource's inputs, with each output among them passed through replace. Inputs are of any
// Go type that a program or an SDK declares, so only reflection can walk them. It returns false if there is no output.
func replaceOutputs(inputs pulumi.Input, replace func(pulumi.Output) pulumi.Output) (pulumi.Input, bool) {
	copier := inputCopier{replace: replace}
	copied := copier.copy(reflect.ValueOf(inputs))
	return copied.Interface().(pulumi.Input), copier.foundOutput
}

type inputCopier struct {
	replace     func(pulumi.Output) pulumi.Output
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
		return reflect.ValueOf(c.replace(leaf))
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
