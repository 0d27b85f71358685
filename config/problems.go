package config

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Problem is one mistake in the configuration.
type Problem struct {
	// Path names the setting as `pulumi config set --path` does, without the slipway: prefix.
	Path string
	// Message says what is wrong and how to fix it. It repeats the value, unless that may be a secret.
	Message string
}

// Problems is every mistake that was found, sorted by path.
type Problems []Problem

const maxProblemsShown = 100

func (ps Problems) Error() string {
	var b strings.Builder
	if len(ps) == 1 {
		b.WriteString("1 problem in the configuration:")
	} else {
		fmt.Fprintf(&b, "%d problems in the configuration:", len(ps))
	}
	for _, p := range ps[:min(len(ps), maxProblemsShown)] {
		fmt.Fprintf(&b, "\n  %s: %s", Redact(p.Path), Redact(p.Message))
	}
	if len(ps) > maxProblemsShown {
		fmt.Fprintf(&b, "\n  and %d more", len(ps)-maxProblemsShown)
	}
	return b.String()
}

// report collects the problems of one setting and of those under it.
type report struct {
	path   string
	parent *report
	// found holds the message for each path. All reports that come from one newReport share it.
	found map[string]string
	// above holds each path that has a problem under it. It is shared too.
	above map[string]bool
	// warnings holds, by path, what does not stop a run. It is shared too.
	warnings map[string]string
	// valuesOnly leaves out the checks that another key could satisfy.
	valuesOnly bool
}

func newReport(path string) report {
	return report{path: path, found: map[string]string{}, above: map[string]bool{}, warnings: map[string]string{}}
}

// plainKey matches the keys that a path can hold without quotes.
var plainKey = regexp.MustCompile(`^[^.\[\]"\pZ\pC]+$`)

// maxPlainKey is the length of the longest name in Kubernetes.
const maxPlainKey = 253

// at returns the report of a key under this setting.
func (r report) at(key string) report {
	switch {
	case len(key) > maxPlainKey || !plainKey.MatchString(key):
		return r.child(r.path + "[" + show(key) + "]")
	case r.path == "":
		return r.child(key)
	default:
		return r.child(r.path + "." + key)
	}
}

// index returns the report of an entry of this list.
func (r report) index(i int) report { return r.child(r.path + "[" + strconv.Itoa(i) + "]") }

func (r report) child(path string) report {
	child := r
	child.path = path
	child.parent = &r
	return child
}

// addf records a problem, unless this setting or one that holds it has one: a later problem is usually a consequence of
// the first.
func (r report) addf(format string, args ...any) {
	if r.failed() {
		return
	}
	r.found[r.path] = fmt.Sprintf(format, args...)
	for i, character := range r.path {
		if character == '.' || character == '[' {
			r.above[r.path[:i]] = true
		}
	}
}

// warnf records a doubt about a setting that may still work.
func (r report) warnf(format string, args ...any) { r.warnings[r.path] = fmt.Sprintf(format, args...) }

// sortedWarnings returns each warning as a sentence that starts with its path.
func (r report) sortedWarnings() []string {
	var sentences []string
	for path, message := range r.warnings {
		sentences = append(sentences, path+": "+message+".")
	}
	slices.Sort(sentences)
	return sentences
}

// keysSet tells, for each of some keys, whether the user set it.
type keysSet map[string]bool

// refuseKeys records the same problem for each key that is set.
func (r report) refuseKeys(message string, keys keysSet) {
	for key, isSet := range keys {
		if isSet {
			r.at(key).addf("%s", message)
		}
	}
}

// failed tells whether this setting, or one that holds it, already has a problem.
func (r report) failed() bool {
	_, found := r.found[r.path]
	return found || r.parent != nil && r.parent.failed()
}

// clean tells that neither this setting nor any above or under it has a problem, so other checks may rely on it.
func (r report) clean() bool { return !r.above[r.path] && !r.failed() }

func (r report) err() error {
	if len(r.found) == 0 {
		return nil
	}
	problems := make(Problems, 0, len(r.found))
	for path, message := range r.found {
		problems = append(problems, Problem{Path: path, Message: message})
	}
	slices.SortFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return problems
}

// show quotes a user's text for a message, hides what may be secret, and shortens it.
func show(s string) string {
	const limit = 80
	s = redactValue(s)
	if len(s) > limit {
		return fmt.Sprintf("%.*q…", limit, s)
	}
	return strconv.Quote(s)
}
