// Package configdoc writes the JSON Schema and the reference page from the config package's types and comments.
package configdoc

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"net/netip"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"github.com/slipway-platform/slipway/config"
)

// Files returns the generated files by their path under root, the checkout.
func Files(root string) (map[string][]byte, error) {
	comments, err := readComments(filepath.Join(root, "config"))
	if err != nil {
		return nil, err
	}
	stack := comments.describe(reflect.TypeFor[config.Stack](), "")
	if missing := stack.undocumented(""); len(missing) > 0 {
		return nil, fmt.Errorf("these settings have no comment: %s", strings.Join(missing, ", "))
	}
	schema, err := jsonSchema(stack)
	if err != nil {
		return nil, err
	}
	return map[string][]byte{"docs/stack.schema.json": schema, "docs/config.md": reference(stack)}, nil
}

// kind is a setting's type, as the reference page names it.
type kind string

const (
	section  kind = "section"
	list     kind = "list"
	mapping  kind = "map"
	text     kind = "text"
	number   kind = "number"
	onOff    kind = "true or false"
	secret   kind = "secret"
	duration kind = "duration"
	network  kind = "CIDR"
	address  kind = "IP address"
	values   kind = "Helm values"
)

// setting is one key, or the element of a list or map.
type setting struct {
	key  string
	doc  string
	kind kind
	tag  reflect.StructTag
	// fields are the keys of a section.
	fields []*setting
	// element is what a list or map holds.
	element *setting
}

// comments holds each field's comment, keyed as Type.Field.
type comments map[string]string

func readComments(dir string) (comments, error) {
	files, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		return nil, err
	}
	found := comments{}
	for _, name := range files {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.TypeSpec); ok {
				found.addFields(spec)
			}
		}
	}
	return found, nil
}

// addFields records the comment of each field of a struct type, as one line.
func (c comments) addFields(spec *ast.TypeSpec) {
	structType, ok := spec.Type.(*ast.StructType)
	if !ok {
		return
	}
	for _, field := range structType.Fields.List {
		words := strings.Fields(field.Doc.Text())
		for _, name := range field.Names {
			c[spec.Name.Name+"."+name.Name] = strings.Join(words, " ")
		}
	}
}

var namedKinds = map[reflect.Type]kind{
	reflect.TypeFor[config.Secret](): secret,
	reflect.TypeFor[time.Duration](): duration,
	reflect.TypeFor[netip.Prefix]():  network,
	reflect.TypeFor[netip.Addr]():    address,
	reflect.TypeFor[config.Values](): values,
	reflect.TypeFor[int]():           number,
	reflect.TypeFor[bool]():          onOff,
}

// describe returns the setting of a Go type, with all settings under it.
func (c comments) describe(t reflect.Type, tag reflect.StructTag) *setting {
	s := &setting{kind: namedKinds[t], tag: tag}
	if s.kind != "" {
		return s
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.describe(t.Elem(), tag)
	case reflect.Slice:
		s.kind, s.element = list, c.describe(t.Elem(), tag)
	case reflect.Map:
		s.kind, s.element = mapping, c.describe(t.Elem(), tag)
	case reflect.Struct:
		s.kind = section
		for field := range t.Fields() {
			if field.Tag.Get("json") == "-" {
				continue
			}
			child := c.describe(field.Type, field.Tag)
			child.key = field.Tag.Get("json")
			child.doc = c[t.Name()+"."+field.Name]
			s.fields = append(s.fields, child)
		}
	default:
		s.kind = text
	}
	return s
}

// walk visits each key under s with its path, parents first.
func (s *setting) walk(path string, visit func(path string, s *setting)) {
	switch s.kind {
	case list:
		s.element.walk(path+"[]", visit)
	case mapping:
		s.element.walk(path+".NAME", visit)
	default:
		for _, field := range s.fields {
			child := strings.TrimPrefix(path+"."+field.key, ".")
			visit(child, field)
			field.walk(child, visit)
		}
	}
}

func (s *setting) undocumented(path string) []string {
	var missing []string
	s.walk(path, func(path string, s *setting) {
		if s.doc == "" {
			missing = append(missing, path)
		}
	})
	return missing
}
