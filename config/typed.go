package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Pulumi parses a stack file before a program sees it, and turns 010 into 8 and 2.0 into 2. It also writes them back
// like that at the next `pulumi config set`. So such text is refused, and not restored. Two more kinds of leaf mark it.
type (
	// respelt is a value that arrives in another spelling than the file has.
	respelt struct {
		typed string
		// arrived is nil, a bool, a json.Number or a string.
		arrived any
	}
	// respeltKey stands in for the value of a key that arrives in another spelling. It is the key as it was typed.
	respeltKey string
)

// entriesOf returns the entries of a YAML map by their keys as typed, with merges applied. Other nodes have none.
func entriesOf(node *yaml.Node) map[string]yamlEntry {
	entries := map[string]yamlEntry{}
	addEntries(entries, node)
	return entries
}

type yamlEntry struct{ key, value *yaml.Node }

// addEntries adds the keys that are not there yet, so a map's own win over those that it merges.
func addEntries(entries map[string]yamlEntry, node *yaml.Node) {
	node = withoutAlias(node)
	if node == nil || node.Kind != yaml.MappingNode {
		return
	}
	var merged []*yaml.Node
	for i := 0; i < len(node.Content); i += 2 {
		key, value := withoutAlias(node.Content[i]), withoutAlias(node.Content[i+1])
		_, isThere := entries[key.Value]
		switch {
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = value.Content
		case key.ShortTag() == "!!merge":
			merged = []*yaml.Node{value}
		case !isThere:
			entries[key.Value] = yamlEntry{key: key, value: value}
		}
	}
	for _, other := range merged {
		addEntries(entries, other)
	}
}

func withoutAlias(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// markRespelt compares a tree with the YAML that Pulumi made it from.
func markRespelt(tree any, node *yaml.Node) any {
	node = withoutAlias(node)
	if node == nil {
		return tree
	}
	switch branch := tree.(type) {
	case map[string]any:
		for typed, entry := range entriesOf(node) {
			if child, arrived := branch[typed]; arrived {
				branch[typed] = markRespelt(child, entry.value)
			} else {
				branch[keyAsItArrives(entry.key)] = respeltKey(typed)
			}
		}
	case []any:
		if node.Kind == yaml.SequenceNode && len(node.Content) == len(branch) {
			for i, child := range branch {
				branch[i] = markRespelt(child, node.Content[i])
			}
		}
	case nil, bool, json.Number, string:
		if typed := typedText(node); node.Kind == yaml.ScalarNode && !arrivesAsTyped(typed, tree) {
			return respelt{typed: typed, arrived: tree}
		}
	}
	return tree
}

func keyAsItArrives(key *yaml.Node) string {
	var value any
	if err := key.Decode(&value); err != nil {
		return key.Value
	}
	return fmt.Sprint(value)
}

// typedText returns a scalar as it was typed. YAML takes a leading !word for a tag, and drops it.
func typedText(node *yaml.Node) string {
	if node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!") {
		return strings.TrimSpace(node.Tag + " " + node.Value)
	}
	return node.Value
}

func arrivesAsTyped(typed string, arrived any) bool {
	if arrived == nil || arrived == "" {
		return typed == "" || typed == "null" || typed == "~"
	}
	return typed == fmt.Sprint(arrived)
}

// orKeepIt is for a deployed stack, to which quotes are an edit: they may rename a node, or restart a pod.
const orKeepIt = ", or quote what arrives to leave a deployed stack as it is"

// problem completes a sentence that starts with the setting.
func (s respelt) problem() string {
	if strings.HasPrefix(s.typed, "!") {
		// The text is left out, as it is more likely a password than anything else.
		return "starts with !, which YAML takes for a tag and drops; quote it"
	}
	if s.arrived == nil {
		return show(s.typed) + " would arrive as nothing; quote it"
	}
	return fmt.Sprintf("%s would arrive as %s; quote it%s", show(s.typed), show(fmt.Sprint(s.arrived)), orKeepIt)
}

func (k respeltKey) problem() string {
	return fmt.Sprintf("the key %s would arrive in this other spelling; quote it%s", show(string(k)), orKeepIt)
}

var (
	octalNumber = regexp.MustCompile(`^[+-]?0+[1-7][0-7]+$`)
	leadingZero = regexp.MustCompile(`^0\d+$`)
	fileMode    = regexp.MustCompile(`^0[0-7]{3}$`)
	// textKey matches the paths of Helm values that hold text by convention.
	textKey = regexp.MustCompile(`(?i)(tag|version|\]\.value|(labels|annotations)(\.[^.]+|\[".*"\]))$`)
	rate    = regexp.MustCompile(`^\d{1,4}\.\d{1,4}$`)
)

// isRateFlag tells that a flag has a number such as 0.001 or 50.0, whose trailing zeros mean nothing.
func isRateFlag(path, text string, tag reflect.StructTag) bool {
	return tag.Get("keys") == "flag" && rate.MatchString(text) && !strings.HasSuffix(path, "version")
}

func (s respelt) isNumber() bool {
	_, isNumber := s.arrived.(json.Number)
	return isNumber
}

func (s respelt) isSwitch() bool {
	_, isSwitch := s.arrived.(bool)
	return isSwitch
}

// isNothing is true of NULL and Null.
func (s respelt) isNothing() bool { return s.arrived == nil }

// suitsHelm tells whether a Helm value at a path may stay as it arrives. Helm too reads 1.0 and 0644 as numbers, and
// only the chart knows which type it wants. So only what is plainly text is refused.
func (s respelt) suitsHelm(path string) bool {
	switch s.arrived.(type) {
	case string:
		return false
	case json.Number:
		isCode := leadingZero.MatchString(s.typed) && !fileMode.MatchString(s.typed)
		return !isCode && !textKey.MatchString(path)
	}
	return true
}

// maxExactDigits is how many digits survive in Pulumi's one kind of number.
const maxExactDigits = 15

// checkValues reports the Helm values that would not arrive as they were typed. It returns a copy without those marks.
func checkValues(r report, tree any) any {
	switch node := tree.(type) {
	case map[string]any:
		checked := make(map[string]any, len(node))
		for key, child := range node {
			checked[key] = checkValues(r.at(key), child)
		}
		return checked
	case []any:
		checked := make([]any, len(node))
		for i, child := range node {
			checked[i] = checkValues(r.index(i), child)
		}
		return checked
	case respeltKey:
		r.addf("%s", node.problem())
		return nil
	case respelt:
		if !node.suitsHelm(r.path) {
			r.addf("%s", node.problem())
		}
		return checkValues(r, node.arrived)
	case json.Number:
		if losesDigits(node) {
			r.addf("%s has more digits than a number can hold; quote it", node)
		}
	case string:
		if _, found := secretIn(node); found {
			// The stack file gives it away, but the state and plans need not.
			return encrypted(node)
		}
	}
	return tree
}

func losesDigits(number json.Number) bool {
	if len(number) <= maxExactDigits || strings.ContainsAny(number.String(), ".eE") {
		return false
	}
	rounded, _ := number.Float64() // A number that is out of range becomes infinite, which differs too.
	return fmt.Sprintf("%.0f", rounded) != number.String()
}
