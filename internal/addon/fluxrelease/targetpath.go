package fluxrelease

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"helm.sh/helm/v4/pkg/strvals"
)

// marker holds a value's place while Helm's parser follows the path. The value itself is parsed apart from the path,
// because the parser's errors quote their input and the value may be secret.
const marker = "\x00value"

// setTarget does what `helm --set targetPath=text` does. Its errors never quote text.
func setTarget(values, inline map[string]any, ref valuesReference, text string) error {
	if err := checkPath(ref.TargetPath); err != nil {
		return err
	}
	assignment := ref.TargetPath + "=" + marker
	path, err := strvals.Parse(assignment)
	if err != nil || len(path) == 0 {
		return errMalformedPath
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

// Limits on a targetPath. The length is Flux's own. Helm makes a list as long as each index asks for.
const (
	maxPathLength = 250
	maxIndexSum   = 1000
)

var (
	errMalformedPath = errors.New(`the path is malformed; write it like a.b[0].c, with \. for a dot inside a key`)
	escaped          = regexp.MustCompile(`(?s)\\.`)
	listIndex        = regexp.MustCompile(`\[\+?(\d+)\]`)
)

// withoutEscapes puts a letter in the place of each character that a backslash makes plain text.
func withoutEscapes(text string) string { return escaped.ReplaceAllString(text, "x") }

// checkPath refuses what Helm's parser must not see.
func checkPath(path string) error {
	if len(path) > maxPathLength {
		return fmt.Errorf("the path is longer than Flux's limit of %d characters; shorten it", maxPathLength)
	}
	// A backslash at the end would escape the equals sign that follows the path.
	if bare := withoutEscapes(path); strings.ContainsAny(bare, ",=\\") {
		return errMalformedPath
	}
	sum := 0
	// Helm drops a backslash inside the brackets too.
	for _, match := range listIndex.FindAllStringSubmatch(strings.ReplaceAll(path, `\`, ""), -1) {
		index, _ := strconv.Atoi(match[1]) // A number that is too long gives the largest one.
		sum += min(index, maxIndexSum+1)
	}
	if sum > maxIndexSum {
		return fmt.Errorf("the path's indexes add up to more than the limit of %d; use lower ones", maxIndexSum)
	}
	return nil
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
	// Helm would read what follows the value as more paths, which no limit has seen.
	end := ","
	problem := errors.New(`the value has a comma, where Helm would end it; write it as \,`)
	if strings.HasPrefix(text, "{") {
		end = "}"
		problem = errors.New(`the value starts a list but does not end with its }; write {a,b}, or \{ for text`)
	}
	if _, rest, _ := strings.Cut(withoutEscapes(text), end); rest != "" && rest != "," {
		return nil, problem
	}
	parsed, err := parse("value=" + text)
	if err != nil || len(parsed) != 1 {
		return nil, problem
	}
	return parsed["value"], nil
}

func quoted(text string) bool {
	return len(text) > 1 && (text[0] == '"' || text[0] == '\'') && text[len(text)-1] == text[0]
}
