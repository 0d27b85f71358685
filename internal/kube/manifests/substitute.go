package manifests

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
)

// SubstituteKey is the label or annotation whose value "disabled" keeps variables out of an object.
const SubstituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// Substitute fills in the variables of an object in JSON as Flux does: in its text, written out anew as YAML.
// Comments and needless quotes are gone by then, so even "${PORT}" can become a number. Its errors hold no data,
// which may be secret.
func Substitute(object []byte, variables map[string]string) (filled []byte, unset []string, err error) {
	before, err := yaml.JSONToYAML(object)
	if err != nil {
		return nil, nil, errors.New("it cannot be written as YAML; remove any control characters")
	}
	after, unset, err := SubstituteText(string(before), variables)
	if err != nil {
		return nil, unset, err
	}
	// A variable's value can be YAML of its own.
	if after != string(before) {
		if err := config.CheckYAMLLimits([]byte(after)); err != nil {
			return nil, unset, fmt.Errorf("with its variables filled in, it %w", err)
		}
	}
	filled, err = yaml.YAMLToJSON([]byte(after))
	if err != nil {
		return nil, unset, errors.New(
			"it is not valid YAML once its variables are filled in; check their values under gitops.variables")
	}
	return filled, unset, nil
}

// Limits on the substitution in one text.
const (
	// maxDollars bounds the parser, which recurses for each expression and copies the text for each $$.
	maxDollars = 10_000
	maxGrowth  = config.MaxFileBytes
)

// SubstituteText fills in the variables of a text. It lists those that have neither a value nor a default, and
// leaves them as ${NAME}.
func SubstituteText(text string, variables map[string]string) (filled string, unset []string, err error) {
	const malformed = "a ${...} expression is malformed (%w); correct it, or write $${ for a literal ${"
	if strings.Count(text, "${")+strings.Count(text, "$$") > maxDollars {
		return "", nil, fmt.Errorf("it has more than the limit of %d ${ and $$; split it, or annotate it with %s: disabled",
			maxDollars, SubstituteKey)
	}
	tree, err := parse.Parse(text)
	if err != nil {
		return "", nil, fmt.Errorf(malformed, err)
	}
	isUnset := map[string]bool{}
	findUnset(tree.Root, variables, isUnset)
	unset = slices.Sorted(maps.Keys(isUnset))
	valueOf := func(name string) string {
		if isUnset[name] {
			return "${" + name + "}"
		}
		return strings.ReplaceAll(variables[name], "\n", "")
	}
	if longestResult(tree.Root, valueOf) > float64(len(text)+maxGrowth) {
		return "", unset, errors.New("its variables could make it grow by more than the limit of 1 MB; use shorter ones")
	}
	filled, err = evaluate(text, valueOf)
	if err != nil {
		return "", unset, fmt.Errorf(malformed, err)
	}
	return filled, unset, nil
}

// evaluate runs Flux's library, which panics on a substring that is out of range.
func evaluate(text string, valueOf func(name string) string) (filled string, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its offset or length is out of range")
		}
	}()
	return envsubst.Eval(text, func(name string) (string, bool) { return valueOf(name), true })
}

// findUnset adds the variables that have neither a value nor a default.
func findUnset(node parse.Node, variables map[string]string, unset map[string]bool) {
	var children []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		children = n.Nodes
	case *parse.FuncNode:
		value, set := variables[n.Param]
		hasDefault := n.Name == "=" || n.Name == ":=" || n.Name == ":-"
		if !set && !hasDefault {
			unset[n.Param] = true
		}
		if !hasDefault || value == "" {
			children = n.Args
		}
	}
	for _, child := range children {
		findUnset(child, variables, unset)
	}
}

// longestResult bounds the length of what a node evaluates to. It is a float, since nested replacements multiply.
func longestResult(node parse.Node, valueOf func(name string) string) float64 {
	var length float64
	switch n := node.(type) {
	case *parse.TextNode:
		length = float64(len(n.Value))
	case *parse.ListNode:
		for _, child := range n.Nodes {
			length += longestResult(child, valueOf)
		}
	case *parse.FuncNode:
		for _, argument := range n.Args {
			length += longestResult(argument, valueOf)
		}
		valueLength := float64(len(valueOf(n.Param)))
		if n.Name == "//" {
			// The replacement may go in at each place of the value.
			length *= valueLength + 1
		}
		length += valueLength
	}
	return length
}
