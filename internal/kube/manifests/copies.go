package manifests

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// This file estimates how far replacements multiply a value, from the fields that they name.

const (
	maxWrites = 1000
	maxCopies = 50
	// assumedItems stands for the number of items that a pattern selects in a list.
	assumedItems = 10
)

// write is one field path of a replacement's target.
type write struct {
	kind, name *regexp.Regexp
	path       []string
	// extends is true if the field keeps its text and gains the value, as with a delimiter.
	extends bool
	// copies is how many values, as the files have them, the written value may hold.
	copies int
}

// writes are in the order in which they happen.
type writes []write

// add appends the writes of a replacement.
func (all writes) add(replacement types.Replacement) (writes, error) {
	for _, target := range replacement.Targets {
		for _, next := range writesOf(target) {
			if len(all) >= maxWrites {
				return nil, fmt.Errorf("its replacements are past the limit of %d field paths; split the folder", maxWrites)
			}
			// The source is read again for each write, so a replacement can feed itself.
			if source := replacement.Source; source != nil {
				next.copies = all.copiesIn(source)
				if next.copies > maxCopies || next.fillsItemsOf(source) {
					return nil, fmt.Errorf("replacements copy %.80q into itself, or fill it with earlier results, past the "+
						"limit of %d copies; take the value from a field that no replacement writes", source.FieldPath, maxCopies)
				}
			}
			all = append(all, next)
		}
	}
	return all, nil
}

// writesOf returns nothing for a target that kustomize refuses.
func writesOf(target *types.TargetSelector) writes {
	if target == nil || target.Select == nil {
		return nil
	}
	kind, kindErr := regexp.Compile(target.Select.Kind)
	name, nameErr := regexp.Compile(target.Select.Name)
	if kindErr != nil || nameErr != nil {
		return nil
	}
	paths := target.FieldPaths
	if len(paths) == 0 {
		paths = []string{types.DefaultReplacementFieldPath}
	}
	options := cmp.Or(target.Options, &types.FieldOptions{})
	next := write{kind: kind, name: name, extends: options.Delimiter != "", copies: 1}
	var all writes
	for _, path := range paths {
		next.path = splitPath(path)
		all = append(all, next)
	}
	return all
}

// copiesIn returns how many values a source may hold after the writes.
func (all writes) copiesIn(source *types.SourceSelector) int {
	path := splitPath(source.FieldPath)
	copies := 1
	for _, earlier := range all {
		switch {
		case !earlier.reaches(source, path):
		case earlier.selectsItemsBelow(path):
			copies += assumedItems * earlier.copies
		case len(earlier.path) > len(path):
			// The source may be JSON in a string, where quoting can double the value.
			copies += 2 * earlier.copies
		case earlier.extends:
			copies += earlier.copies
		default:
			copies = max(copies, earlier.copies)
		}
	}
	return copies
}

// fillsItemsOf is true if the write copies a source to the items of a list in it. Each item doubles the source.
func (w write) fillsItemsOf(source *types.SourceSelector) bool {
	path := splitPath(source.FieldPath)
	return w.reaches(source, path) && w.selectsItemsBelow(path)
}

func (w write) selectsItemsBelow(path []string) bool {
	return len(w.path) > len(path) && slices.ContainsFunc(w.path[len(path):], isItemPattern)
}

// reaches is true if the write may change the source, whose field is at path.
func (w write) reaches(source *types.SourceSelector, path []string) bool {
	shared := min(len(path), len(w.path))
	return slices.EqualFunc(w.path[:shared], path[:shared], mayBeSameStep) &&
		maySelect(w.kind, source.Kind) && maySelect(w.name, source.Name)
}

// maySelect also takes a part of a name, as an object answers to its name with and without a prefix or suffix.
func maySelect(pattern *regexp.Regexp, name string) bool {
	return strings.Contains(pattern.String(), name) || pattern.MatchString(name)
}

func mayBeSameStep(target, source string) bool {
	targetKey, pattern, _ := strings.Cut(strings.Trim(target, "[]"), "=")
	sourceKey, value, _ := strings.Cut(strings.Trim(source, "[]"), "=")
	isPlain := pattern == regexp.QuoteMeta(pattern)
	if yaml.IsListIndex(target) && yaml.IsListIndex(source) && targetKey == sourceKey && isPlain {
		return strings.Contains(value, pattern)
	}
	return target == source || isItem(target) && isItem(source)
}

func isItem(step string) bool { return step == "-" || yaml.IsIdxNumber(step) || isItemPattern(step) }

func isItemPattern(step string) bool { return yaml.IsWildcard(step) || yaml.IsListIndex(step) }

func splitPath(path string) []string {
	var steps []string
	for _, step := range utils.SmarterPathSplitter(cmp.Or(path, types.DefaultReplacementFieldPath), ".") {
		if step = strings.TrimSpace(step); step != "" {
			steps = append(steps, step)
		}
	}
	return steps
}
