package configdoc

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/slipway-platform/slipway/internal/run/keys"
)

const introduction = "<!-- Generated from the config package by `make generate`. -->\n" + `
# Config reference

Every key is under ` + "`slipway:`" + ` in a stack file. [Stack files](stack-files.md) says how to write and check one.

The last column names the [risks](previews.md#risks) that a change to a key can have on a stack that is deployed.
Whether it has them depends on the rest of the file, so ` + "`slipway plan`" + ` has the last word.
"Added" and "removed" are said of the entries of a list or map. A change in another direction is harmless,
and so is any change in a section that stays off.
`

// markdownEscaper keeps a comment from ending its table cell, or from being read as formatting.
var markdownEscaper = strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "~", `\~`)

// reference writes the page, with one table for each section.
func reference(stack *setting) []byte {
	page := bytes.NewBufferString(introduction)
	for _, top := range stack.fields {
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n", top.key, top.doc)
		page.WriteString("| Key | Type | Default | Meaning | A change |\n|---|---|---|---|---|\n")
		top.walk("", func(path string, s *setting) {
			meaning := markdownEscaper.Replace(s.doc)
			risks := keys.Describe(top.key + "." + path)
			fmt.Fprintf(page, "| `%s` | %s | %s | %s | %s |\n", path, s.typeName(), s.defaultText(), meaning, risks)
		})
	}
	return page.Bytes()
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
