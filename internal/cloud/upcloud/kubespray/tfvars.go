package kubespray

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// value is one value in the file: a scalar, a map or a list. It remembers whether it was read, so that the converter
// can name each setting that it did not carry over.
type value struct {
	path   string
	scalar string
	// name is the key of a map's entry as Slipway accepts it, and unlike that of any sibling.
	name string
	// children holds the entries of a map by key, or those of a list by index. order lists those keys.
	children map[string]*value
	order    []string
	read     bool
}

func newValue(path string, tree any) *value {
	v := &value{path: path, children: map[string]*value{}}
	switch node := tree.(type) {
	case map[string]any:
		v.order = slices.Sorted(maps.Keys(node))
		for key, child := range node {
			v.children[key] = newValue(v.pathOf(key), child)
		}
		v.nameChildren()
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
	return &value{path: v.pathOf(key), name: respell(key)}
}

// pathOf cuts a long key, which each value under it would otherwise repeat.
func (v *value) pathOf(key string) string {
	return strings.TrimPrefix(fmt.Sprintf("%s.%.80s", v.path, key), ".")
}

// nameChildren keeps the keys that are names already, and numbers those that would be respelt like another.
func (v *value) nameChildren() {
	taken := map[string]bool{}
	for key, child := range v.each {
		if respell(key) == key {
			child.name = key
			taken[key] = true
		}
	}
	lastNumber := map[string]int{}
	for key, child := range v.each {
		stem := respell(key)
		if stem == key {
			continue
		}
		child.name = stem
		for taken[child.name] {
			lastNumber[stem]++
			child.name = fmt.Sprintf("%s-%d", stem, lastNumber[stem]+1)
		}
		taken[child.name] = true
	}
}

var separators = strings.NewReplacer("_", "-", ".", "-", " ", "-")

func respell(key string) string { return separators.Replace(strings.ToLower(key)) }

// add appends a child. A key that is taken gets a number.
func (v *value) add(key string, child *value) {
	if v.children[key] != nil {
		key += "_" + strconv.Itoa(len(v.order))
	}
	v.children[key] = child
	v.order = append(v.order, key)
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
