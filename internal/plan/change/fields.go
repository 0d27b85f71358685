package change

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Field is one difference in a resource's inputs. Before is nil for what is added, and After for what is removed.
// Both are nil where only the fact of a change is known.
type Field struct {
	Path   resource.PropertyPath `json:"path"`
	Before any                   `json:"before,omitempty"`
	After  any                   `json:"after,omitempty"`
}

// diff lists the differences between two JSON values at a path. For a list that grows or shrinks, and for a text of
// several lines, it lists the entries that are removed and added.
func diff(path resource.PropertyPath, before, after any) []Field {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	oldObject, newObject, areObjects := bothAs[map[string]any](before, after)
	if areObjects && len(oldObject)+len(newObject) > 0 {
		return diffObjects(path, oldObject, newObject)
	}
	oldList, newList, areLists := bothAs[[]any](before, after)
	if areLists && len(oldList)+len(newList) > 0 {
		return diffLists(path, oldList, newList)
	}
	oldText, newText, areTexts := bothAs[string](before, after)
	if areTexts && strings.Contains(oldText, "\n") && strings.Contains(newText, "\n") {
		return removedAndAdded(path, strings.Split(oldText, "\n"), strings.Split(newText, "\n"))
	}
	return []Field{{Path: path, Before: plan.Mask(before), After: plan.Mask(after)}}
}

// bothAs converts two values to one type, and tells whether it could. A missing value becomes the zero one.
func bothAs[T any](before, after any) (T, T, bool) {
	oldValue, oldFits := before.(T)
	newValue, newFits := after.(T)
	return oldValue, newValue, (oldFits || before == nil) && (newFits || after == nil)
}

func diffObjects(path resource.PropertyPath, before, after map[string]any) []Field {
	keys := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	var fields []Field
	for _, key := range sortedUnique(keys) {
		keyPath := slices.Concat(path, resource.PropertyPath{key})
		fields = append(fields, diff(keyPath, before[key], after[key])...)
	}
	return fields
}

func diffLists(path resource.PropertyPath, before, after []any) []Field {
	if len(before) != len(after) {
		return removedAndAdded(path, before, after)
	}
	var fields []Field
	for i := range before {
		itemPath := slices.Concat(path, resource.PropertyPath{i})
		fields = append(fields, diff(itemPath, before[i], after[i])...)
	}
	return fields
}

// removedAndAdded gives each entry the path of its list, since positions shift.
func removedAndAdded[T any](path resource.PropertyPath, before, after []T) []Field {
	var fields []Field
	for _, removed := range without(before, after) {
		fields = append(fields, Field{Path: path, Before: plan.Mask(removed)})
	}
	for _, added := range without(after, before) {
		fields = append(fields, Field{Path: path, After: plan.Mask(added)})
	}
	if len(fields) == 0 {
		// Only the order differs.
		return []Field{{Path: path}}
	}
	return fields
}

// without returns a list from which each of the others is taken out once.
func without[T any](list, others []T) []T {
	toTakeOut := map[string]int{}
	for _, other := range others {
		toTakeOut[asJSON(other)]++
	}
	var rest []T
	for _, item := range list {
		key := asJSON(item)
		if toTakeOut[key] > 0 {
			toTakeOut[key]--
			continue
		}
		rest = append(rest, item)
	}
	return rest
}

func asJSON(value any) string {
	data, _ := json.Marshal(value) // A plain JSON value always encodes.
	return string(data)
}
