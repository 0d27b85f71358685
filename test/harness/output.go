package harness

import (
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// Output is what a command printed.
type Output string

var (
	// stepLine matches one step of the engine, and captures the kind, the name, the verb and any suffix that marks
	// the step as one half of a replacement.
	stepLine = regexp.MustCompile(`(?m)^ [-+~]{1,2} +\S+:(\w+) (\S+) ` +
		`(create|update|replace|delete)d?(?:\[retain\])?( replacement| original)?(?:\s|$)`)
	// noChanges is the summary of a run that touches nothing.
	noChanges = regexp.MustCompile(`(?m)^Resources:\n +\d+ unchanged\n`)
)

// Steps lists the changes that the engine made or previewed, sorted, as "update Deployment tunnel-cloudflared".
func (o Output) Steps() []string {
	var steps []string
	for _, match := range stepLine.FindAllStringSubmatch(string(o), -1) {
		kind, name, verb, suffix := match[1], match[2], match[3], match[4]
		if kind != "Stack" && suffix == "" {
			steps = append(steps, verb+" "+kind+" "+name)
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// AssertEmpty checks that the engine found nothing to do.
func (o Output) AssertEmpty(t testing.TB) {
	t.Helper()
	assert.Regexp(t, noChanges, string(o))
}
