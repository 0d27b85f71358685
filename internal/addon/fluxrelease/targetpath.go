package fluxrelease

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// maxIndex is Helm's limit on a list index.
const maxIndex = 65536

// step is a map key or, if the key is empty, a list index.
type step struct {
	key   string
	index int
}

// setTarget does what `helm --set targetPath=text` does. Its errors never quote text.
func setTarget(values, inline map[string]any, ref valuesReference, text string) error {
	path, err := parsePath(ref.TargetPath)
	if err != nil {
		return err
	}
	value, err := parseValue(text)
	if err != nil {
		return err
	}
	if ref.Kind == "Secret" {
		value = markSecret(value)
	}
	// Inline values are merged last, so a value that must beat them has to go among them.
	if covers(inline, path) {
		values = inline
	}
	_, err = put(values, path, value)
	return err
}

// covers tells whether merging tree would replace what is at path.
func covers(tree map[string]any, path []step) bool {
	value, found := tree[path[0].key]
	if child, isMap := value.(map[string]any); isMap && len(path) > 1 {
		return covers(child, path[1:])
	}
	return found
}

func put(node any, path []step, value any) (any, error) {
	if len(path) == 0 {
		return value, nil
	}
	var err error
	at := path[0]
	if tree, ok := node.(map[string]any); at.key != "" && (ok || node == nil) {
		if tree == nil {
			tree = map[string]any{}
		}
		tree[at.key], err = put(tree[at.key], path[1:], value)
		return tree, err
	}
	if list, ok := node.([]any); at.key == "" && (ok || node == nil) {
		list = append(list, make([]any, max(0, at.index+1-len(list)))...)
		list[at.index], err = put(list[at.index], path[1:], value)
		return list, err
	}
	return node, errors.New("the path runs through a value of another type; correct the path or that value")
}

var (
	segmentPattern = regexp.MustCompile(`^((?:\\.|[^\\\[,=])+)((?:\[\d+\])*)$`)
	indexPattern   = regexp.MustCompile(`\d+`)
	escapePattern  = regexp.MustCompile(`(?s)\\(.?)`)
)

func parsePath(text string) ([]step, error) {
	malformed := errors.New(`the path is malformed; write it like a.b[0].c, with \. for a dot inside a key`)
	var path []step
	for _, segment := range split(text, '.') {
		match := segmentPattern.FindStringSubmatch(segment)
		if match == nil {
			return nil, malformed
		}
		path = append(path, step{key: unescape(match[1])})
		for _, digits := range indexPattern.FindAllString(match[2], -1) {
			index, err := strconv.Atoi(digits)
			if err != nil || index > maxIndex {
				return nil, malformed
			}
			path = append(path, step{index: index})
		}
	}
	return path, nil
}

// parseValue reads a scalar or a {list}. Flux takes quotes to mean --set-string.
func parseValue(text string) (any, error) {
	convert := scalar
	if quoted(text) {
		text = strings.Trim(text, `"'`)
		convert = func(s string) any { return s }
	}
	if !strings.HasPrefix(text, "{") {
		if len(split(text, ',')) > 1 {
			return nil, errors.New(`the value has a comma, where Helm would end it; write it as \,`)
		}
		return convert(unescape(text)), nil
	}
	parts := split(text[1:], '}')
	if len(parts) != 2 || parts[1] != "" {
		return nil, errors.New(`the value starts a list but does not end with its }; write {a,b}, or \{ for text`)
	}
	var list []any
	for _, item := range split(parts[0], ',') {
		list = append(list, convert(unescape(item)))
	}
	return list, nil
}

// scalar knows no fractions, and takes digits after a leading zero as text, like Helm.
func scalar(text string) any {
	switch word := strings.ToLower(text); word {
	case "true", "false":
		return word == "true"
	case "null":
		return nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && (text == "0" || text[0] != '0') {
		return n
	}
	return text
}

func quoted(text string) bool {
	return len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0]
}

// split cuts text at each separator that has no backslash before it.
func split(text string, separator byte) []string {
	var parts []string
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case separator:
			parts = append(parts, text[start:i])
			start = i + 1
		}
	}
	return append(parts, text[start:])
}

func unescape(text string) string { return escapePattern.ReplaceAllString(text, "$1") }
