package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// parseWithinLimits returns the top node of each document that is not empty. Aliases are not expanded.
func parseWithinLimits(data []byte) ([]*yaml.Node, error) {
	if hasTooManyValues(data) {
		return nil, errTooManyValues
	}
	var documents []*yaml.Node
	var size yamlSize
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return documents, nil
		}
		if err != nil && strings.Contains(err.Error(), "exceeded max depth") {
			return nil, fmt.Errorf("is nested past the limit of %d levels; flatten it", maxDepth)
		}
		if err != nil {
			return nil, syntaxError{err}
		}
		if err := size.add(&document, 0); err != nil {
			return nil, err
		}
		if top := document.Content[0]; top.ShortTag() != "!!null" {
			documents = append(documents, top)
		}
	}
}

// misreadError is for a file that Pulumi would take, but not as its author meant, or not in good time.
type misreadError struct{ error }

// parsePulumiFile parses a stack or project file. It returns the file's top node, which is nil if the file is empty.
func parsePulumiFile(path string, data []byte) (*yaml.Node, error) {
	documents, err := parseWithinLimits(data)
	if _, isSyntax := errors.AsType[syntaxError](err); isSyntax {
		if strings.HasSuffix(path, ".json") {
			return nil, nil // JSON has a few escapes that YAML lacks, so its own parser decides.
		}
		return nil, fmt.Errorf("%s is not valid YAML: %s", path, explainSyntax(data, err))
	}
	if err != nil {
		return nil, misreadError{fmt.Errorf("%s %w", path, err)}
	}
	if len(documents) == 0 {
		return nil, nil
	}
	if len(documents) > 1 {
		return nil, misreadError{fmt.Errorf("%s has a second YAML document on line %d, which Pulumi would ignore; "+
			"remove the --- above it, and merge the two", path, documents[1].Line)}
	}
	if cause := findFalseSpace(documents[0]); cause != "" {
		return nil, misreadError{fmt.Errorf("%s: %s", path, cause)}
	}
	return documents[0], nil
}

// falseSpace matches what looks like a space, or like nothing, but is a letter to YAML. Web pages are full of them.
const falseSpace = `[\x{a0}\x{2000}-\x{200d}\x{202f}\x{205f}\x{2060}\x{3000}\x{feff}]`

var (
	anyFalseSpace = regexp.MustCompile(falseSpace)
	// falseSeparator matches a false space where YAML needs a real one: after a colon or a dash, or before a comment.
	falseSeparator = regexp.MustCompile(`(:|^-)` + falseSpace + `|` + falseSpace + `(#|- )`)
	falseIndent    = regexp.MustCompile(`^[ -]*` + falseSpace)
	tabIndent      = regexp.MustCompile(`^[ -]*\t`)
	// needsQuotes matches a value that starts with one of YAML's own signs, or that has a colon and a space in it.
	needsQuotes = regexp.MustCompile("^\\s*(-|[^#]*:) +([*@%`]|[>|][^-+\\s]|[^\\s\"'{\\[#][^#]*: .*: )|\\$\\{")
	lineNumber  = regexp.MustCompile(`line (\d+):`)
)

func describeFalseSpace(line int, text string) string {
	found := []rune(anyFalseSpace.FindString(text))[0]
	name := "an invisible character"
	if found == '\u00a0' || found == '\u202f' {
		name = "a no-break space"
	}
	return fmt.Sprintf("line %d has %s (%U), which YAML reads as a letter; replace it with a plain space, or remove it",
		line, name, found)
}

// findFalseSpace describes the first false space that changed the file's structure, or returns "".
func findFalseSpace(node *yaml.Node) string {
	for i, child := range node.Content {
		isUnquoted := child.Kind == yaml.ScalarNode && child.Style == 0
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if isUnquoted && (falseSeparator.MatchString(child.Value) || isKey && anyFalseSpace.MatchString(child.Value)) {
			return describeFalseSpace(child.Line, child.Value)
		}
		if cause := findFalseSpace(child); cause != "" {
			return cause
		}
	}
	return ""
}

// explainSyntax names the likely cause of a parser's error, since the parser says only what it expected.
func explainSyntax(data []byte, failure error) string {
	message := Redact(strings.TrimPrefix(failure.Error(), "yaml: "))
	if strings.Contains(message, "unknown anchor") {
		// The anchor's name is left out, as it may be a password that starts with a star.
		return "a value starts with *, but no anchor has that name; if it is text, quote it"
	}
	if strings.Contains(message, "UTF-8") {
		return message + "; save the file as UTF-8"
	}
	// The parser names the line on which the broken part starts, or the one after it.
	first := 1
	if match := lineNumber.FindStringSubmatch(message); match != nil {
		first, _ = strconv.Atoi(match[1])
	}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		switch {
		case number < first-1:
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("line %d is the fence of a Markdown block; remove it", number)
		case strings.HasPrefix(line, "<<<<<<< ") || strings.HasPrefix(line, ">>>>>>> "):
			return fmt.Sprintf("line %d is a mark of a merge conflict; resolve that", number)
		case tabIndent.MatchString(line):
			return fmt.Sprintf("line %d is indented with a tab, which YAML forbids; use spaces (%s)", number, message)
		case falseIndent.MatchString(line) || falseSeparator.MatchString(line):
			return describeFalseSpace(number, line)
		case number == first && needsQuotes.MatchString(line):
			return message + "; if the value on that line is text, quote it"
		}
	}
	return message
}
