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

func (s *setting) node() *node {
	n := &node{Description: s.doc, Default: s.tag.Get("default")}
	switch s.kind {
	case section:
		n.Type, n.Properties, n.Additional = []string{"object", "null"}, map[string]*node{}, new(false)
		for _, field := range s.fields {
			n.Properties[field.key] = field.node()
		}
	case list:
		n.AnyOf = []*node{{Type: []string{"array"}, Items: s.element.node()}, s.element.node()}
	case mapping:
		n.Type, n.Patterns = []string{"object", "null"}, map[string]*node{".*": s.element.node()}
	case secret:
		n.Type, n.Required = []string{"object", "null"}, []string{"secure"}
	case number:
		n.Type, n.Pattern = []string{"integer", "string", "null"}, `^\s*\d*\s*$`
		n.Minimum, n.Maximum = json.Number(s.tag.Get("min")), json.Number(s.tag.Get("max"))
	case onOff:
		n.Type, n.Pattern = []string{"boolean", "string", "null"}, anyCase("true,false,yes,no,on,off")
	case values:
		n.Type = []string{"object", "null"}
	case duration, network, address:
		n.Type = []string{"string", "null"}
	case text:
		s.describeText(n)
	}
	return n
}

func (s *setting) describeText(n *node) {
	switch enum := s.tag.Get("enum"); {
	case enum != "":
		// The first form gives completion, and the second takes any letter case.
		n.AnyOf = []*node{{Enum: strings.Split(enum, ",")}, {Type: []string{"string", "null"}, Pattern: anyCase(enum)}}
	case s.tag.Get("format") == "version":
		n.Type = []string{"string", "null"}
	default:
		n.Type = []string{"string", "number", "boolean", "null"}
	}
}

// anyCase matches a comma-separated word in any letter case. JSON Schema patterns have no flags.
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
