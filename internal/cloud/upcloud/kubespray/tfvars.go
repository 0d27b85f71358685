package kubespray

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2/hclparse"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/slipway-platform/slipway/config"
)

// value is one value in the file: a scalar, a map or a list. It remembers whether it was read, so that the converter
// can name each setting that it did not carry over.
type value struct {
	path   string
	scalar string
	// children holds the entries of a map by key, or those of a list by index. order lists those keys.
	children map[string]*value
	order    []string
	read     bool
}

// parse reads a tfvars file in either of Terraform's syntaxes.
func parse(path string) (*value, error) {
	data, err := config.ReadInput(path)
	if err != nil {
		return nil, err
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	read := hclparse.NewParser().ParseHCL
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		read = hclparse.NewParser().ParseJSON
	}
	file, problems := read(data, path)
	if problems.HasErrors() {
		return nil, problems
	}
	attributes, problems := file.Body.JustAttributes()
	if problems.HasErrors() {
		return nil, problems
	}
	tree := map[string]any{}
	for name, attribute := range attributes {
		evaluated, problems := attribute.Expr.Value(nil)
		if problems.HasErrors() {
			return nil, problems
		}
		plain, err := toPlain(evaluated)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, name, err)
		}
		tree[name] = plain
	}
	return newValue("", tree), nil
}

// toPlain converts one of Terraform's values to what encoding/json decodes to.
func toPlain(evaluated cty.Value) (any, error) {
	text, err := ctyjson.SimpleJSONValue{Value: evaluated}.MarshalJSON()
	if err != nil {
		return nil, err
	}
	var plain any
	err = json.Unmarshal(text, &plain)
	return plain, err
}

func newValue(path string, tree any) *value {
	v := &value{path: path, children: map[string]*value{}}
	switch node := tree.(type) {
	case map[string]any:
		v.order = slices.Sorted(maps.Keys(node))
		for key, child := range node {
			v.children[key] = newValue(strings.TrimPrefix(path+"."+key, "."), child)
		}
	case []any:
		for i, child := range node {
			key := strconv.Itoa(i)
			v.order = append(v.order, key)
			v.children[key] = newValue(path+"["+key+"]", child)
		}
	case float64:
		v.scalar = strconv.FormatFloat(node, 'f', -1, 64)
	case string, bool:
		v.scalar = fmt.Sprint(node) // Terraform converts freely between strings, numbers and booleans.
	}
	return v
}

// at returns a child, or an empty value.
func (v *value) at(key string) *value {
	if child, ok := v.children[key]; ok {
		return child
	}
	return &value{path: strings.TrimPrefix(v.path+"."+key, ".")}
}

// each yields the children in order.
func (v *value) each(yield func(string, *value) bool) {
	for _, key := range v.order {
		if !yield(key, v.children[key]) {
			return
		}
	}
}

func (v *value) isEmpty() bool { return v.scalar == "" && len(v.order) == 0 }

// text returns the scalar, and marks it as read.
func (v *value) text() string {
	v.read = true
	return v.scalar
}

func (v *value) isTrue() bool { return v.text() == "true" }

func (v *value) texts() []string {
	var all []string
	for _, child := range v.each {
		all = append(all, child.text())
	}
	return all
}

// skip marks the value, and all values under it, as read.
func (v *value) skip() {
	v.read = true
	for _, child := range v.each {
		child.skip()
	}
}

// unread lists the paths that hold something and were never looked at.
func (v *value) unread() []string {
	if v.scalar != "" && !v.read {
		return []string{v.path}
	}
	var paths []string
	for _, child := range v.each {
		paths = append(paths, child.unread()...)
	}
	return paths
}
