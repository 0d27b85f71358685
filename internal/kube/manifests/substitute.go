package manifests

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	"sigs.k8s.io/yaml"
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
	filled, err = yaml.YAMLToJSON([]byte(after))
	if err != nil {
		return nil, unset, errors.New(
			"it is not valid YAML once its variables are filled in; check their values under gitops.variables")
	}
	return filled, unset, nil
}

// SubstituteText fills in the variables of a text. It lists those that have neither a value nor a default, and
// leaves them as ${NAME}.
func SubstituteText(text string, variables map[string]string) (filled string, unset []string, err error) {
	const malformed = "a ${...} expression is malformed (%w); correct it, or write $${ for a literal ${"
	tree, err := parse.Parse(text)
	if err != nil {
		return "", nil, fmt.Errorf(malformed, err)
	}
	unset = unsetIn(tree.Root, variables)
	slices.Sort(unset)
	unset = slices.Compact(unset)
	filled, err = envsubst.Eval(text, func(name string) (string, bool) {
		if slices.Contains(unset, name) {
			return "${" + name + "}", true
		}
		return strings.ReplaceAll(variables[name], "\n", ""), true
	})
	if err != nil {
		return "", unset, fmt.Errorf(malformed, err)
	}
	return filled, unset, nil
}

// unsetIn lists the variables that have neither a value nor a default.
func unsetIn(node parse.Node, variables map[string]string) []string {
	var unset []string
	var children []parse.Node
	switch n := node.(type) {
	case *parse.ListNode:
		children = n.Nodes
	case *parse.FuncNode:
		value, set := variables[n.Param]
		hasDefault := n.Name == "=" || n.Name == ":=" || n.Name == ":-"
		if !set && !hasDefault {
			unset = append(unset, n.Param)
		}
		if !hasDefault || value == "" {
			children = n.Args
		}
	}
	for _, child := range children {
		unset = append(unset, unsetIn(child, variables)...)
	}
	return unset
}
