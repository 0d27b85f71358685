package keys

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEveryKeyIsDeclared(t *testing.T) {
	existing := slices.Sorted(maps.Keys(keyTypes()))
	declared := slices.Sorted(maps.Keys(declarations))
	assert.Empty(t, without(existing, declared), "say in this package's tables what a change to these keys can do")
	assert.Empty(t, without(declared, existing), "these are declared, but the config has no such keys")
	assert.Empty(t, without(slices.Sorted(maps.Keys(wellKnown)), existing), "the config has no such free-form keys")
}

func TestEveryEffectCanHappenAndHasASentence(t *testing.T) {
	for key, keyType := range keyTypes() {
		declared := declarations[key]
		if owner := declared.owner(); owner != "" {
			assert.NotEmpty(t, declarations[owner], "%s is part of %s, which has no effect", key, owner)
			continue
		}
		for _, entry := range wellKnown[key] {
			declared = all(declared, entry.declared)
		}
		for _, e := range declared {
			assert.NotZero(t, e.direction&directionsOf(keyType), "%s cannot change in this way: %s", key, e.message)
			assert.True(t, strings.HasSuffix(e.message, "."), "%s: %q is no sentence", key, e.message)
		}
	}
}

func TestAKeyWithoutDeclarationIsNotJudged(t *testing.T) {
	judged := judge(change{place: place{key: "ingress.novel", pattern: "ingress.novel"}, direction: set})
	assert.Equal(t, "not-judged", string(judged.Verdict))
}

func TestDescribe(t *testing.T) {
	for key, want := range map[string]string{
		"ingress.timeout":      "harmless",
		"backup.keep":          "`data` if lowered",
		"upcloud.zone":         "`refusal`",
		"ingress.defaultClass": "`exposure` if on; `outage` if off",
		"ingress.tcp[].port":   "see `ingress.tcp`",
		"gitops.chart.values":  "not judged, except well-known entries",
		"firewall.apiAllow":    "`exposure` if added; `outage` if removed",
		"backup.every":         "`protection` if raised or lowered",
		"ingress.tcp":          "`exposure` if added; `outage` if removed",
		"cluster.pools":        "`data`, `quorum`; `outage`, `drain` if removed",
		"gitops.chart":         "",
	} {
		assert.Equal(t, want, Describe(key), key)
	}
}
