package fluxrelease

import (
	"errors"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
)

// marker holds a value's place while Helm's parser follows the path. The value itself is parsed apart from the path,
// because the parser's errors quote their input and the value may be secret.
const marker = "\x00value"

// setTarget does what `helm --set targetPath=text` does. Its errors never quote text.
func setTarget(values, inline map[string]any, ref valuesReference, text string) error {
	assignment := ref.TargetPath + "=" + marker
	path, err := strvals.Parse(assignment)
	if err != nil || len(path) == 0 || strings.ContainsAny(withoutEscapes(ref.TargetPath), ",=") {
		return errors.New(`the path is malformed; write it like a.b[0].c, with \. for a dot inside a key`)
	}
	value, err := parseValue(text)
	if err != nil {
		return err
	}
	if ref.Kind == "Secret" {
		value = markSecret(value)
	}
	// Inline values are merged last, so a value that must win over them has to go among them.
	if overlaps(inline, path) {
		values = inline
	}
	if err := strvals.ParseInto(assignment, values); err != nil {
		return errors.New("the path runs through a value of another type; correct the path or that value")
	}
	mapStrings(values, func(found string) any {
		if found == marker {
			return value
		}
		return found
	})
	return nil
}

// withoutEscapes drops the commas and equals signs that a backslash makes part of a key.
func withoutEscapes(path string) string {
	return strings.NewReplacer(`\\`, "", `\,`, "", `\=`, "").Replace(path)
}

// overlaps tells whether merging tree over path, a tree with a single leaf, would replace that leaf.
func overlaps(tree, path map[string]any) bool {
	for key, rest := range path {
		value, found := tree[key]
		subtree, treeGoesOn := value.(map[string]any)
		subpath, pathGoesOn := rest.(map[string]any)
		if treeGoesOn && pathGoesOn {
			return overlaps(subtree, subpath)
		}
		if found {
			return true
		}
	}
	return false
}

// parseValue reads a scalar or a {list}. Flux takes quotes around it to mean --set-string.
func parseValue(text string) (any, error) {
	parse := strvals.Parse
	if quoted(text) {
		text = strings.Trim(text, `"'`)
		parse = strvals.ParseString
	}
	parsed, err := parse("value=" + text)
	switch {
	case err == nil && len(parsed) == 1:
		return parsed["value"], nil
	case strings.HasPrefix(text, "{"):
		return nil, errors.New(`the value starts a list but does not end with its }; write {a,b}, or \{ for text`)
	default:
		return nil, errors.New(`the value has a comma, where Helm would end it; write it as \,`)
	}
}

func quoted(text string) bool {
	return len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0]
}
