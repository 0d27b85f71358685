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

func splitVariables(all pulumi.StringMap) variables {
	v := variables{known: map[string]string{}, late: pulumi.StringMap{}}
	for name, value := range all {
		if text, ok := value.(pulumi.String); ok {
			v.known[name] = string(text)
		} else {
			v.late[name] = value
		}
	}
	return v
}

// Late variables get each of these in turn. The fields that then differ are those that depend on one, and only they
// are unknown in a preview. The two differ in each character and in length, so no function of Flux's hides that.
const standIn, otherStandIn = "aaaaaaaaaaaaaaaa", "bbbbbbbbbbbbbbbbb"

var errLateName = errors.New("its name or one of its keys has a variable that is not known before `up`; " +
	"use such a variable in values only")

func verbatim(text []byte) (*object, error) {
	o := &object{}
	err := json.Unmarshal(text, &o.Object)
	o.inputs = o.DeepCopy().Object
	return o, err
}

// fill makes an object of JSON with variables in it.
func (v variables) fill(text []byte) (*object, error) {
	o, err := v.render(text, v.standIns(standIn))
	if err != nil {
		return nil, err
	}
	other, err := v.render(text, v.standIns(otherStandIn))
	if err != nil {
		return nil, err
	}
	if reflect.DeepEqual(o.Object, other.Object) {
		return o, nil
	}
	if o.ref() != other.ref() {
		return nil, errLateName
	}
	// An object does not wait for a variable that it does not name.
	used := maps.Clone(v.late)
	maps.DeleteFunc(used, func(name string, _ pulumi.StringInput) bool { return !strings.Contains(string(text), name) })
	final := used.ToStringMapOutput().ApplyT(func(late map[string]string) (any, error) {
		rendered, err := v.render(text, late)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", o.ref(), err)
		}
		return rendered.Object, nil
	})
	_, err = withOutputs(o.inputs, other.Object, final, nil)
	return o, err
}

func (v variables) standIns(value string) map[string]string {
	late := map[string]string{}
	for name := range v.late {
		late[name] = value
	}
	return late
}

func (v variables) render(text []byte, late map[string]string) (*object, error) {
	values := maps.Clone(v.known)
	maps.Copy(values, late)
	filled, unset, err := manifests.Substitute(text, values)
	if err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		return nil, fmt.Errorf("it needs variables that are not set: %s; "+
			"set them under gitops.variables, or write $${ for a literal ${", strings.Join(unset, ", "))
	}
	return verbatim(filled)
}

// step leads from a JSON map or list to one of its parts.
type step func(value any) any

// withOutputs replaces each part of value that differs from other by the same part of final. It edits in place.
func withOutputs(value, other any, final pulumi.Output, path []step) (_ any, err error) {
	if reflect.DeepEqual(value, other) {
		return value, nil
	}
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			field := func(of any) any {
				fields, _ := of.(map[string]any)
				return fields[key]
			}
			if value[key] != nil && field(other) == nil {
				return nil, errLateName
			}
			value[key], err = withOutputs(value[key], field(other), final, append(slices.Clip(path), field))
			if err != nil {
				return nil, err
			}
		}
		return value, nil
	case []any:
		for i := range value {
			item := func(of any) any {
				if items, _ := of.([]any); i < len(items) {
					return items[i]
				}
				return nil
			}
			value[i], err = withOutputs(value[i], item(other), final, append(slices.Clip(path), item))
			if err != nil {
				return nil, err
			}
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
