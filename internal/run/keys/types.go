package keys

import (
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/slipway-platform/slipway/config"
)

// keyTypes has the type of each key, but for the sections that are always there and only group other keys.
var keyTypes = sync.OnceValue(func() map[string]reflect.Type {
	found := map[string]reflect.Type{}
	collectKeys(found, "", reflect.TypeFor[config.Stack]())
	return found
})

func collectKeys(found map[string]reflect.Type, path string, t reflect.Type) {
	switch {
	case t.Kind() == reflect.Pointer:
		collectKeys(found, path, t.Elem())
	case t.Kind() == reflect.Slice:
		collectKeys(found, path+"[]", t.Elem())
	case t.Kind() == reflect.Map:
		collectKeys(found, path+".NAME", t.Elem())
	case isSection(t):
		for _, field := range keyFields(t) {
			key := strings.TrimPrefix(path+"."+keyOf(field), ".")
			if field.Type.Kind() == reflect.Pointer || !isSection(field.Type) {
				found[key] = field.Type
			}
			collectKeys(found, key, field.Type)
		}
	}
}

// directionsOf returns the ways in which a value of a type can change.
func directionsOf(t reflect.Type) direction {
	switch {
	case isSwitch(t):
		return turnedOn | turnedOff
	case isSection(t):
		return set | unset
	case t.Kind() == reflect.Slice:
		return set | added | removed
	case t.Kind() == reflect.Map && isSection(t.Elem()):
		return added | removed
	case t.Kind() == reflect.Map:
		return added | removed | directionsOf(t.Elem())&^(set|unset)
	case t.Kind() == reflect.Pointer:
		return directionsOf(t.Elem())
	case reflect.Zero(t).CanInt():
		return set | unset | replaced | raised | lowered
	}
	return set | unset | replaced
}

// isSection tells whether a type has keys of its own.
func isSection(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	isAddress := t == reflect.TypeFor[netip.Addr]() || t == reflect.TypeFor[netip.Prefix]()
	return t.Kind() == reflect.Struct && !isAddress
}

// keyFields lists the fields of a struct that a stack file can set.
func keyFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(slices.Collect(t.Fields()), func(field reflect.StructField) bool {
		return keyOf(field) == "-"
	})
}

func keyOf(field reflect.StructField) string { return field.Tag.Get("json") }

func isSwitch(t reflect.Type) bool {
	return t == reflect.TypeFor[bool]() || t == reflect.TypeFor[*bool]()
}
