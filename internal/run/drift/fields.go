package drift

import (
	"maps"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
)

// differences lists the paths at which two JSON values differ.
func differences(path resource.PropertyPath, a, b any) []resource.PropertyPath {
	if reflect.DeepEqual(a, b) {
		return nil
	}
	var found []resource.PropertyPath
	for _, part := range pairParts(a, b) {
		inner := slices.Concat(path, resource.PropertyPath{part.key})
		found = append(found, differences(inner, part.a, part.b)...)
	}
	if len(found) == 0 {
		return []resource.PropertyPath{path}
	}
	return found
}

// part is one field or item of two values. Its key is a name or an index.
type part struct{ key, a, b any }

// pairParts pairs the fields of two maps, or the items of two lists of one length. Other values have no parts.
func pairParts(a, b any) []part {
	var parts []part
	aMap, _ := a.(map[string]any)
	bMap, _ := b.(map[string]any)
	names := slices.Concat(slices.Collect(maps.Keys(aMap)), slices.Collect(maps.Keys(bMap)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		parts = append(parts, part{key: name, a: aMap[name], b: bMap[name]})
	}
	aList, _ := a.([]any)
	bList, _ := b.([]any)
	if len(aList) != len(bList) {
		return parts
	}
	for i := range aList {
		parts = append(parts, part{key: i, a: aList[i], b: bList[i]})
	}
	return parts
}

// confirmed keeps the suspected differences that a write would really bring about. That leaves out what the API
// server only spells in another way, and what it or a webhook changes on every write.
func confirmed(suspected, actual []resource.PropertyPath) []resource.PropertyPath {
	return slices.DeleteFunc(actual, func(path resource.PropertyPath) bool {
		return !slices.ContainsFunc(suspected, func(other resource.PropertyPath) bool {
			shared := min(len(path), len(other))
			return slices.Equal(path[:shared], other[:shared])
		})
	})
}
