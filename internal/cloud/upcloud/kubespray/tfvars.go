package kubespray

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclparse"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/slipway-platform/slipway/config"
)

// value is one place in the file. It remembers whether it was read, so that nothing is dropped in silence.
type value struct {
	path     string
	scalar   string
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
	var attributes hcl.Attributes
	if !problems.HasErrors() {
		attributes, problems = file.Body.JustAttributes()
	}
	if problems.HasErrors() {
		return nil, problems
	}
	tree := map[string]any{}
	for name, attribute := range attributes {
		evaluated, problems := attribute.Expr.Value(nil)
		if problems.HasErrors() {
			return nil, problems
		}
		text, err := ctyjson.SimpleJSONValue{Value: evaluated}.MarshalJSON()
		var plain any
		if err == nil {
			err = json.Unmarshal(text, &plain)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", path, name, err)
		}
		tree[name] = plain
	}
	return newValue("", tree), nil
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
			v.order, v.children[key] = append(v.order, key), newValue(path+"["+key+"]", child)
		}
	case float64:
		v.scalar = strconv.FormatFloat(node, 'f', -1, 64)
	case string, bool:
		v.scalar = fmt.Sprint(node) // Terraform converts freely between these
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

func (v *value) each(yield func(string, *value) bool) {
	for _, key := range v.order {
		if !yield(key, v.children[key]) {
			return
		}
	}
}

func (v *value) isEmpty() bool { return v.scalar == "" && len(v.order) == 0 }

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

// skip marks all of a value as dealt with.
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
