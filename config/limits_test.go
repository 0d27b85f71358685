package config_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

func nested(depth int) string {
	return strings.Repeat(`{"a": `, depth) + "1" + strings.Repeat("}", depth)
}

// numbered joins count entries, each made from format and its number.
func numbered(count int, format string) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(entries, ", ")
}

func TestAFilePastALimitIsRefused(t *testing.T) {
	doubling := "a0: &a0 [x]\n"
	for i := range 40 {
		doubling += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	longText := "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a, ", 50) + "]"
	for text, limit := range map[string]string{
		nested(101):                          "100 levels",
		nested(100_000):                      "100 levels",
		"a: &a [*a]":                         "100 levels",
		doubling:                             "250000 values",
		longText:                             "4 MB",
		"{" + numbered(5001, "k%d: 1") + "}": "5000 keys",
	} {
		_, err := config.ReadStackFile(writeFile(t, text))
		assert.ErrorContains(t, err, "limit of "+limit)
	}
	for _, text := range []string{nested(99), "{" + numbered(5000, "k%d: 1") + "}", "not: [YAML"} {
		assert.NoError(t, config.CheckYAMLLimits([]byte(text)))
	}
}

func TestASettingPastALimitIsRefused(t *testing.T) {
	const memory = "ingress.resources.requests.memory"
	assertProblems(t, []problemCase{
		{`ingress: {resources: {requests: {memory: "1e999999999"}}}`, memory, "exponent of 99"},
		{`ingress: {resources: {requests: {memory: "1e-999999999"}}}`, memory, "exponent of 99"},
		{`gitops: '{"chart": {"values": ` + nested(9000) + `}}'`, "gitops.chart.values", "100 levels"},
		{
			`cluster: {provider: kind, kind: {containerdPatches: "` + strings.Repeat("a.", 3000) + `a = 1"}}`,
			"cluster.kind.containerdPatches[0]",
			"2000 dots and brackets",
		},
	})
}

// Ten times the entries should take ten times as long.
func BenchmarkStackFile(b *testing.B) {
	for name, kind := range map[string]struct{ section, entry string }{
		"variables": {"gitops: {variables: {%s}}", "V%d: a"},
		"values":    {"gitops: {chart: {values: {list: [%s]}}}", "{name: n%d, value: a}"},
		"bad pools": {"upcloud: {pools: {%s}}", "p%d: {count: x}"},
	} {
		for _, count := range []int{500, 5000} {
			section := fmt.Sprintf(kind.section, numbered(count, kind.entry))
			path := writeFile(b, "config:\n  slipway:cluster: {provider: upcloud}\n  slipway:"+section)
			b.Run(fmt.Sprintf("%s/%d", name, count), func(b *testing.B) {
				for b.Loop() {
					file, err := config.ReadStackFile(path)
					require.NoError(b, err)
					_, _ = file.Stack() // The stack is not complete, which takes no less time.
				}
			})
		}
	}
}
