package chart

import (
	"maps"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/workload"
)

// Values is a tree of Helm values. Its leaves are scalars, lists, nil, [config.Secret] or Pulumi inputs.
type Values = map[string]any

// Merge lays each tree over those before it, as Helm does: maps merge, and all else replaces. It changes none of them.
// It keeps null, which tells Helm to drop a chart's default.
func Merge(trees ...Values) Values {
	merged := Values{}
	for _, tree := range trees {
		for key, value := range tree {
			if child, ok := asTree(value); ok {
				under, _ := asTree(merged[key])
				value = Merge(under, child)
			}
			merged[key] = value
		}
	}
	return merged
}

// asTree accepts any map with text keys, such as a map[string]string or a [pulumi.Map].
func asTree(value any) (Values, bool) {
	node := reflect.ValueOf(value)
	if node.Kind() != reflect.Map || node.Type().Key().Kind() != reflect.String {
		return nil, false
	}
	tree := Values{}
	for key, child := range node.Seq2() {
		tree[key.String()] = child.Interface()
	}
	return tree, true
}

// At returns a tree with one value at a dotted path.
func At(path string, value any) Values {
	key, rest, deeper := strings.Cut(path, ".")
	if deeper {
		value = At(rest, value)
	}
	return Values{key: value}
}

// Lookup returns the value at a dotted path, or nil.
func Lookup(tree Values, path string) any {
	key, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		return tree[key]
	}
	child, _ := asTree(tree[key])
	return Lookup(child, rest)
}

// Images takes images by the dotted path of their value, and points each path at the mirror's copy. Without a mirror
// it sets nothing.
func Images(charts config.Charts, images map[string]string) Values {
	values := Values{}
	if charts.Mirror != "" {
		for path, image := range images {
			values = Merge(values, At(path, charts.Image(image)))
		}
	}
	return values
}

// Resources is a container's requests and limits.
func Resources(resources config.Resources) Values {
	values := Values{"requests": workload.Quantities(resources.Requests)}
	if limits := workload.Quantities(resources.Limits); len(limits) > 0 {
		values["limits"] = limits
	}
	return values
}

// Spread is a topology spread constraint that counts one revision at a time, on the nodes that the pods can use.
func Spread(key, whenUnsatisfiable string, selector map[string]string) Values {
	return Values{
		"topologyKey":       key,
		"maxSkew":           1,
		"whenUnsatisfiable": whenUnsatisfiable,
		"labelSelector":     Values{"matchLabels": maps.Clone(selector)},
		"matchLabelKeys":    []any{"pod-template-hash"},
		"nodeTaintsPolicy":  "Honor",
	}
}

// hasEmptyListOrNullItem tells whether a list, at any depth, is empty or holds a null.
func hasEmptyListOrNullItem(value any) bool {
	node := reflect.ValueOf(value)
	switch node.Kind() {
	case reflect.Map:
		for _, child := range node.Seq2() {
			if hasEmptyListOrNullItem(child.Interface()) {
				return true
			}
		}
		return false
	case reflect.Slice:
		for _, entry := range node.Seq2() {
			if entry.Interface() == nil || hasEmptyListOrNullItem(entry.Interface()) {
				return true
			}
		}
		return node.Len() == 0 && !node.IsNil()
	default:
		return false
	}
}

// toInput leaves out the nulls of maps, so that every build of the Kubernetes plugin hands Helm the same values. It
// also marks each [config.Secret], however deep it lies.
func toInput(value any) pulumi.Input {
	if tree, ok := asTree(value); ok {
		inputs := pulumi.Map{}
		for key, child := range tree {
			if child != nil {
				inputs[key] = toInput(child)
			}
		}
		return inputs
	}
	switch leaf := value.(type) {
	case config.Secret:
		return leaf.Output()
	case pulumi.Input:
		return leaf
	}
	if list := reflect.ValueOf(value); list.Kind() == reflect.Slice {
		inputs := pulumi.Array{}
		for _, item := range list.Seq2() {
			inputs = append(inputs, toInput(item.Interface()))
		}
		return inputs
	}
	return pulumi.ToOutput(value)
}
