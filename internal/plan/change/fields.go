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

// diff lists the differences between two JSON values. A list that grows or shrinks, and a text of several lines,
// give the entries that come and go, all at their own path.
func diff(path resource.PropertyPath, before, after any) (fields []Field) {
	if reflect.DeepEqual(before, after) {
		return nil
	}
	below := func(key any) resource.PropertyPath { return append(slices.Clip(path), key) }
	if was, is, ok := both[map[string]any](before, after); ok && len(was)+len(is) > 0 {
		keys := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			fields = append(fields, diff(below(key), was[key], is[key])...)
		}
		return fields
	}
	if was, is, ok := both[[]any](before, after); ok && len(was)+len(is) > 0 {
		if len(was) != len(is) {
			return comeAndGo(path, was, is)
		}
		for i := range was {
			fields = append(fields, diff(below(i), was[i], is[i])...)
		}
		return fields
	}
	if was, is, ok := both[string](before, after); ok && strings.Contains(was, "\n") && strings.Contains(is, "\n") {
		return comeAndGo(path, strings.Split(was, "\n"), strings.Split(is, "\n"))
	}
	return []Field{{path, plan.Mask(before), plan.Mask(after)}}
}

// both takes a missing value for the zero one.
func both[T any](before, after any) (was, is T, ok bool) {
	was, wasOK := before.(T)
	is, isOK := after.(T)
	return was, is, (wasOK || before == nil) && (isOK || after == nil)
}

func comeAndGo[T any](path resource.PropertyPath, before, after []T) (fields []Field) {
	for _, gone := range without(before, after) {
		fields = append(fields, Field{Path: path, Before: plan.Mask(gone)})
	}
	for _, come := range without(after, before) {
		fields = append(fields, Field{Path: path, After: plan.Mask(come)})
	}
	if len(fields) == 0 { // only the order differs
		return []Field{{Path: path}}
	}
	return fields
}

// without takes each of the others out of a list, once.
func without[T any](list, others []T) []T {
	key := func(item T) string {
		data, _ := json.Marshal(item) // it is a plain JSON value
		return string(data)
	}
	counts := map[string]int{}
	for _, other := range others {
		counts[key(other)]++
	}
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool {
		k := key(item)
		counts[k]--
		return counts[k] >= 0
	})
}
