package keys

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/slipway-platform/slipway/config"
)

// configKeys returns the type of each key, but for the sections that are always there and only group other keys.
func configKeys() map[string]reflect.Type {
	found := map[string]reflect.Type{}
	var collect func(path string, t reflect.Type)
	collect = func(path string, t reflect.Type) {
		switch {
		case t.Kind() == reflect.Pointer:
			collect(path, t.Elem())
		case t.Kind() == reflect.Slice:
			collect(path+"[]", t.Elem())
		case t.Kind() == reflect.Map:
			collect(path+".NAME", t.Elem())
		case isSection(t):
			for _, field := range keyFields(t) {
				key := strings.TrimPrefix(path+"."+keyOf(field), ".")
				if field.Type.Kind() == reflect.Pointer || !isSection(field.Type) {
					found[key] = field.Type
				}
				collect(key, field.Type)
			}
		}
	}
	collect("", reflect.TypeFor[config.Stack]())
	return found
}

func TestEveryKeyIsDeclared(t *testing.T) {
	existing := slices.Sorted(maps.Keys(configKeys()))
	declared := slices.Sorted(maps.Keys(declarations))
	assert.Empty(t, without(existing, declared), "say in this package's tables what a change to these keys can do")
	assert.Empty(t, without(declared, existing), "these are declared, but the config has no such keys")
	assert.Empty(t, without(slices.Sorted(maps.Keys(wellKnown)), existing), "the config has no such free-form keys")
}

// directionsOf returns the ways in which a value of a type can change.
func directionsOf(t reflect.Type) direction {
	switch {
	case isSwitch(t):
		return turnedOn | turnedOff
	case isSection(t):
		return set | unset
	case t.Kind() == reflect.Slice:
		return set | added | removed
	case t.Kind() == reflect.Map && isSection(t.Elem()):
		return added | removed
	case t.Kind() == reflect.Map:
		return added | removed | directionsOf(t.Elem())&^(set|unset)
	case t.Kind() == reflect.Pointer:
		return directionsOf(t.Elem())
	case reflect.Zero(t).CanInt():
		return set | unset | replaced | raised | lowered
	}
	return set | unset | replaced
}

func TestEveryEffectCanHappenAndHasASentence(t *testing.T) {
	for key, keyType := range configKeys() {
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
		"gitops.chart":         "",
	} {
		assert.Equal(t, want, Describe(key), key)
	}
}
