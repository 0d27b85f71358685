package advice

import (
	"slices"
	"strconv"
	"strings"
)

// A rule warns of some values of a flag, or of a Helm value.
type rule struct {
	// names are the flags, or the dotted paths of the values.
	names []string
	when  condition
	// effect completes a sentence that starts with the value.
	effect string
}

// A condition tells whether a rule applies to a value, which is given as text.
type condition func(value string) bool

func warn(when condition, effect string, names ...string) rule {
	return rule{names: names, when: when, effect: effect}
}

func always(string) bool { return true }

func isOn(value string) bool {
	on, _ := strconv.ParseBool(value)
	return on
}

func isOff(value string) bool {
	on, err := strconv.ParseBool(value)
	return err == nil && !on
}

func is(values ...string) condition {
	return func(value string) bool { return slices.Contains(values, value) }
}

func isNot(values ...string) condition {
	return func(value string) bool { return !slices.Contains(values, value) }
}

// lists holds for a list with commas that has one of the entries, in any letter case.
func lists(entries ...string) condition {
	return func(value string) bool {
		for listed := range strings.SplitSeq(value, ",") {
			isListed := func(entry string) bool { return strings.EqualFold(entry, strings.TrimSpace(listed)) }
			if slices.ContainsFunc(entries, isListed) {
				return true
			}
		}
		return false
	}
}

// lacks holds for a list with commas that has none of the entries.
func lacks(entries ...string) condition {
	return func(value string) bool { return !lists(entries...)(value) }
}

// apply warns of each value that a rule applies to. lookUp returns a value by its name, and whether it is set.
func (w *Warnings) apply(path string, rules []rule, lookUp func(name string) (string, bool)) {
	for _, rule := range rules {
		for _, name := range rule.names {
			if value, isSet := lookUp(name); isSet && rule.when(value) {
				w.addf(path+"."+name, "%.80q %s", value, rule.effect)
			}
		}
	}
}
