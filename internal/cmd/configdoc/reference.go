package configdoc

import (
	"bytes"
	"fmt"
	"strings"
)

const introduction = "<!-- Generated from the config package by `make generate`. -->\n" + `
# Config reference

Every key is under ` + "`slipway:`" + ` in a stack file. [Stack files](stack-files.md) says how to write and check one.
`

func reference(stack *setting) []byte {
	b := bytes.NewBufferString(introduction)
	for _, top := range stack.fields {
		fmt.Fprintf(b, "\n## %s\n\n%s\n\n| Key | Type | Default | Meaning |\n|---|---|---|---|\n", top.key, top.doc)
		top.walk("", func(path string, s *setting) {
			doc := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "~", `\~`).Replace(s.doc)
			fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", path, s.typeName(), s.defaultText(), doc)
		})
	}
	return b.Bytes()
}

func (s *setting) typeName() string {
	switch {
	case s.element != nil && s.element.kind == section:
		return string(s.kind)
	case s.element != nil:
		return string(s.kind) + " of " + s.element.typeName()
	case s.tag.Get("enum") != "":
		return "`" + strings.ReplaceAll(s.tag.Get("enum"), ",", "`, `") + "`"
	case s.tag.Get("max") != "":
		return s.tag.Get("min") + " to " + s.tag.Get("max")
	}
	return string(s.kind)
}

func (s *setting) defaultText() string {
	if value, ok := s.tag.Lookup("default"); ok {
		if name, _, pinned := strings.Cut(value, "@sha256:"); pinned {
			return "`" + name + "`, by digest"
		}
		return "`" + value + "`"
	}
	if _, ok := s.tag.Lookup("required"); ok {
		return "required"
	}
	return ""
}
