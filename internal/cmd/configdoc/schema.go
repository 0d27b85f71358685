package configdoc

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/slipway-platform/slipway/config"
)

// node is the part of JSON Schema that is used here.
type node struct {
	Schema      string           `json:"$schema,omitempty"`
	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Type        []string         `json:"type,omitempty"`
	Default     string           `json:"default,omitempty"`
	Enum        []string         `json:"enum,omitempty"`
	Pattern     string           `json:"pattern,omitempty"`
	Minimum     json.Number      `json:"minimum,omitempty"`
	Maximum     json.Number      `json:"maximum,omitempty"`
	AnyOf       []*node          `json:"anyOf,omitempty"`
	Items       *node            `json:"items,omitempty"`
	Required    []string         `json:"required,omitempty"`
	Properties  map[string]*node `json:"properties,omitempty"`
	Patterns    map[string]*node `json:"patternProperties,omitempty"`
	Additional  *bool            `json:"additionalProperties,omitempty"`
}

// jsonSchema describes a whole stack file. It is as lenient as the decoder, so an editor flags nothing that works.
func jsonSchema(stack *setting) ([]byte, error) {
	sections := &node{
		Type:       []string{"object", "null"},
		Properties: map[string]*node{},
		// Keys of other namespaces, such as pulumi:, are not ours to judge. RE2 has no way to say "not slipway:".
		Patterns:   map[string]*node{"^([^s]|s[^l]|sl[^i])[^:]*:": {}},
		Additional: new(false),
	}
	for _, top := range stack.fields {
		sections.Properties[config.Namespace+":"+top.key] = top.node()
	}
	data, err := json.MarshalIndent(&node{
		Schema:     "http://json-schema.org/draft-07/schema#",
		Title:      "Slipway stack file",
		Type:       []string{"object"},
		Properties: map[string]*node{"config": sections},
	}, "", "  ")
	return append(data, '\n'), err
}

// node returns the schema of a setting. Null is allowed everywhere, since an empty value counts as not set.
func (s *setting) node() *node {
	schema := &node{Description: s.doc, Default: s.tag.Get("default")}
	switch s.kind {
	case section:
		schema.Type = []string{"object", "null"}
		schema.Additional = new(false)
		schema.Properties = map[string]*node{}
		for _, field := range s.fields {
			schema.Properties[field.key] = field.node()
		}
	case list:
		// The decoder takes a lone value as a list of one.
		element := s.element.node()
		schema.AnyOf = []*node{{Type: []string{"array"}, Items: element}, element}
	case mapping:
		schema.Type = []string{"object", "null"}
		schema.Patterns = map[string]*node{".*": s.element.node()}
	case secret:
		schema.Type = []string{"object", "null"}
		schema.Required = []string{"secure"}
	case number:
		schema.Type = []string{"integer", "string", "null"}
		schema.Pattern = `^\s*\d*\s*$`
		schema.Minimum = json.Number(s.tag.Get("min"))
		schema.Maximum = json.Number(s.tag.Get("max"))
	case onOff:
		schema.Type = []string{"boolean", "string", "null"}
		schema.Pattern = anyCase("true,false,yes,no,on,off")
	case values:
		schema.Type = []string{"object", "null"}
	case duration, network, address:
		schema.Type = []string{"string", "null"}
	case text:
		s.describeText(schema)
	}
	return schema
}

func (s *setting) describeText(schema *node) {
	enum := s.tag.Get("enum")
	switch {
	case enum != "":
		// The first form lets an editor complete the value, and the second accepts any letter case.
		schema.AnyOf = []*node{
			{Enum: strings.Split(enum, ",")},
			{Type: []string{"string", "null"}, Pattern: anyCase(enum)},
		}
	case s.tag.Get("format") == "version":
		schema.Type = []string{"string", "null"}
	default:
		schema.Type = []string{"string", "number", "boolean", "null"}
	}
}

// anyCase returns a pattern for one of some comma-separated words, in any letter case. JSON Schema has no flag for
// that.
func anyCase(words string) string {
	var b strings.Builder
	for _, r := range words {
		switch {
		case r == ',':
			b.WriteByte('|')
		case unicode.IsLetter(r):
			b.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
		default:
			b.WriteRune(r)
		}
	}
	return "^(" + b.String() + ")?$"
}
