package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a YAML file. An alias counts as what it stands for.
const (
	maxDepth  = 100
	maxValues = 250_000
	// maxMapEntries is low because YAML parsers compare each key of a map with every other.
	maxMapEntries    = 5000
	maxExpandedBytes = 4 << 20
)

var errTooManyValues = fmt.Errorf("has more than the limit of %d values; remove some, or some aliases", maxValues)

// CheckYAMLLimits refuses YAML or JSON that is too deep or too wide, or whose aliases make it too large. Call it before
// a parser, which is left to report bad syntax. The error completes a sentence that starts with the file's name.
func CheckYAMLLimits(data []byte) error {
	_, err := parseWithinLimits(data)
	if _, isSyntax := errors.AsType[syntaxError](err); isSyntax {
		return nil
	}
	return err
}

// syntaxError is an error of the YAML parser.
type syntaxError struct{ error }

// yamlSize adds up what YAML documents expand to.
type yamlSize struct{ values, bytes int }

func (s *yamlSize) add(node *yaml.Node, depth int) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	s.values++
	s.bytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return fmt.Errorf("is nested past the limit of %d levels on line %d; flatten it", maxDepth, node.Line)
	case s.values > maxValues:
		return errTooManyValues
	case s.bytes > maxExpandedBytes:
		return errors.New("grows past the limit of 4 MB through its aliases; use fewer")
	case node.Kind == yaml.MappingNode && len(node.Content) > 2*maxMapEntries:
		return fmt.Errorf("has a map with more than the limit of %d keys on line %d; split it", maxMapEntries, node.Line)
	}
	for _, child := range node.Content {
		if err := s.add(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// hasTooManyValues spares the parser the memory for a file that is little but commas and line breaks.
func hasTooManyValues(data []byte) bool {
	return bytes.Count(data, []byte(","))+bytes.Count(data, []byte("\n")) > maxValues
}

// depthOf returns how many levels a tree has.
func depthOf(tree any) int {
	deepest := 0
	switch node := tree.(type) {
	case map[string]any:
		for _, child := range node {
			deepest = max(deepest, depthOf(child))
		}
	case []any:
		for _, child := range node {
			deepest = max(deepest, depthOf(child))
		}
	}
	return deepest + 1
}

// Limits on the settings whose parsers would take minutes or gigabytes for some short texts.
const (
	maxQuantityLength = 64
	maxPatternLength  = 4096
	maxTOMLNesting    = 2000
)

var longExponent = regexp.MustCompile(`[eE][+-]?\d{3,}$`)

// checkLimits runs before the format of that name. Its error completes a sentence that starts with the value.
func checkLimits(formatName, text string) error {
	switch formatName {
	case "quantity":
		if len(text) > maxQuantityLength || longExponent.MatchString(text) {
			return fmt.Errorf("is past the limit of %d characters and an exponent of 99; "+
				"write a quantity such as 100m, 0.5 or 128Mi", maxQuantityLength)
		}
	case "regexp":
		if len(text) > maxPatternLength {
			return fmt.Errorf("is longer than the limit of %d characters; shorten it", maxPatternLength)
		}
	case "toml":
		if strings.Count(text, ".")+strings.Count(text, "[")+strings.Count(text, "{") > maxTOMLNesting {
			return fmt.Errorf("has more than the limit of %d dots and brackets; split it", maxTOMLNesting)
		}
	case "auditPolicy":
		return CheckYAMLLimits([]byte(text))
	}
	return nil
}
