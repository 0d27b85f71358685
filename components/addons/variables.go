package addons

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// variables are the values for ${NAME}.
type variables struct {
	known map[string]string
	// late are outputs, such as a load balancer's address, which only `up` learns.
	late pulumi.StringMap
}

// splitVariables takes plain strings as known, and all other inputs as late.
func splitVariables(all pulumi.StringMap) variables {
	vars := variables{known: map[string]string{}, late: pulumi.StringMap{}}
	for name, value := range all {
		if text, ok := value.(pulumi.String); ok {
			vars.known[name] = string(text)
		} else {
			vars.late[name] = value
		}
	}
	return vars
}

// An object is rendered twice, with each of these as the value of every late variable. The fields that then differ
// are those that depend on such a variable, and only they are unknown in a preview. The two differ in each character
// and in length, so that none of Flux's string functions hides the difference.
const (
	standIn      = "aaaaaaaaaaaaaaaa"
	otherStandIn = "bbbbbbbbbbbbbbbbb"
)

var errLateName = errors.New("its name or one of its keys has a variable that is not known before `up`; " +
	"use such a variable in values only")

// parseVerbatim makes an object of JSON, and leaves any variables in it as they are.
func parseVerbatim(text []byte) (*object, error) {
	parsed := &object{}
	if err := json.Unmarshal(text, &parsed.Object); err != nil {
		return nil, err
	}
	parsed.inputs = parsed.DeepCopy().Object
	return parsed, nil
}

// fill makes an object of JSON, and fills in its variables.
func (v variables) fill(text []byte) (*object, error) {
	first, err := v.render(text, v.standIns(standIn))
	if err != nil {
		return nil, err
	}
	second, err := v.render(text, v.standIns(otherStandIn))
	if err != nil {
		return nil, err
	}
	if reflect.DeepEqual(first.Object, second.Object) {
		return first, nil
	}
	if first.ref() != second.ref() {
		return nil, errLateName
	}
	used := v.lateIn(string(text))
	final := used.ToStringMapOutput().ApplyT(func(late map[string]string) (any, error) {
		rendered, err := v.render(text, late)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", first.ref(), err)
		}
		return rendered.Object, nil
	})
	if _, err := withOutputs(first.inputs, second.Object, final, nil); err != nil {
		return nil, err
	}
	return first, nil
}

// lateIn returns the late variables that a text names, so that nothing waits for one that it does not use.
func (v variables) lateIn(text string) pulumi.StringMap {
	used := pulumi.StringMap{}
	for name, value := range v.late {
		if strings.Contains(text, name) {
			used[name] = value
		}
	}
	return used
}

// standIns gives every late variable the same value.
func (v variables) standIns(value string) map[string]string {
	late := map[string]string{}
	for name := range v.late {
		late[name] = value
	}
	return late
}

// with returns the known variables together with values for the late ones.
func (v variables) with(late map[string]string) map[string]string {
	values := maps.Clone(v.known)
	maps.Copy(values, late)
	return values
}

func (v variables) render(text []byte, late map[string]string) (*object, error) {
	filled, unset, err := manifests.Substitute(text, v.with(late))
	if err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		return nil, fmt.Errorf("it needs variables that are not set: %s; "+
			"set them under gitops.variables, or write $${ for a literal ${", strings.Join(unset, ", "))
	}
	return parseVerbatim(filled)
}

// step leads from a JSON map or list to one of its parts, or to nil if it has no such part.
type step func(value any) any

func toField(key string) step {
	return func(value any) any {
		fields, _ := value.(map[string]any)
		return fields[key]
	}
}

func toItem(index int) step {
	return func(value any) any {
		items, _ := value.([]any)
		if index >= len(items) {
			return nil
		}
		return items[index]
	}
}

// withOutputs replaces each part of value that differs from other by the same part of final. It edits maps and lists
// in place. path leads from the top of the object to value.
func withOutputs(value, other any, final pulumi.Output, path []step) (any, error) {
	if reflect.DeepEqual(value, other) {
		return value, nil
	}
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			next := toField(key)
			if child != nil && next(other) == nil {
				return nil, errLateName
			}
			replaced, err := withOutputs(child, next(other), final, append(slices.Clip(path), next))
			if err != nil {
				return nil, err
			}
			value[key] = replaced
		}
		return value, nil
	case []any:
		for i, child := range value {
			next := toItem(i)
			replaced, err := withOutputs(child, next(other), final, append(slices.Clip(path), next))
			if err != nil {
				return nil, err
			}
			value[i] = replaced
		}
		return value, nil
	}
	return final.ApplyT(func(part any) any {
		for _, next := range path {
			part = next(part)
		}
		return part
	}), nil
}
