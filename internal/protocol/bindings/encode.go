package bindings

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// This file turns an Args struct into resource inputs. Pulumi's own encoding of structs cannot flatten an embedded
// struct or leave out an empty value, and the inputs in users' state have the form that encoding/json gives them.
//
// The json tag names a field. These tags say how an Input is sent:
//
//	tag               a nil Input    an empty string
//	none              is an error    is sent
//	omitempty         is left out    is left out
//	input:"optional"  is left out    is sent
//
// The tag input:"secret" makes an Input secret.

var packagePath = reflect.TypeFor[Resource]().PkgPath()

// encodeStruct encodes each field of an Args struct, and flattens the embedded structs.
func encodeStruct(args reflect.Value) (pulumi.Map, error) {
	inputs := pulumi.Map{}
	for field, value := range args.Fields() {
		if field.Anonymous {
			embedded, err := encodeStruct(value)
			if err != nil {
				return nil, err
			}
			maps.Copy(inputs, embedded)
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		input, err := encodeField(value, options == "omitempty", field.Tag.Get("input"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if input != nil {
			inputs[name] = input
		}
	}
	return inputs, nil
}

// encodeField returns nil for a field that is left out.
func encodeField(value reflect.Value, omitEmpty bool, inputTag string) (pulumi.Input, error) {
	if value.Kind() == reflect.Interface && value.IsNil() {
		if omitEmpty || inputTag == "optional" {
			return nil, nil
		}
		return nil, errors.New("is required")
	}
	if omitEmpty && isEmpty(value) {
		return nil, nil
	}
	input, err := encodeValue(value)
	if err != nil {
		return nil, err
	}
	if text, isText := input.(pulumi.StringInput); isText && omitEmpty {
		input = text.ToStringOutput().ApplyT(nilIfEmpty)
	}
	if inputTag == "secret" {
		input = pulumi.ToSecret(input)
	}
	return input, nil
}

// isEmpty tells whether omitempty leaves a value out.
func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Interface:
		return value.Interface() == pulumi.String("")
	case reflect.Map, reflect.Slice:
		return value.Len() == 0
	default:
		return value.IsZero()
	}
}

// nilIfEmpty applies omitempty to a string that is only known later.
func nilIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func encodeValue(value reflect.Value) (pulumi.Input, error) {
	if input, isInput := value.Interface().(pulumi.Input); isInput {
		return input, nil
	}
	switch {
	case value.Kind() == reflect.Interface, value.Kind() == reflect.Pointer && !value.IsNil():
		return encodeValue(value.Elem())
	case isArgs(value.Type()):
		return encodeStruct(value)
	case value.Kind() == reflect.Slice && isArgs(value.Type().Elem()):
		return encodeSlice(value)
	default:
		return encodePlain(value)
	}
}

// isArgs tells whether a type is a struct of this package, and so may hold Inputs.
func isArgs(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && t.PkgPath() == packagePath
}

func encodeSlice(slice reflect.Value) (pulumi.Input, error) {
	if slice.IsNil() {
		return nil, nil
	}
	inputs := pulumi.Array{}
	for i := range slice.Len() {
		input, err := encodeStruct(slice.Index(i))
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
		inputs = append(inputs, input)
	}
	return inputs, nil
}

// encodePlain encodes a value that holds no Inputs.
func encodePlain(value reflect.Value) (pulumi.Input, error) {
	data, err := json.Marshal(value.Interface())
	if err != nil {
		return nil, err
	}
	var plain any
	if err := json.Unmarshal(data, &plain); err != nil {
		return nil, err
	}
	if plain == nil {
		return nil, nil
	}
	return pulumi.ToOutput(plain), nil
}
