package manifests_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

const (
	things = `apiVersion: v1
kind: Thing
metadata: {name: a}
spec: {text: x, other: z, items: [{k: v}, {k: v}], env: [{name: A, value: x}, {name: B, value: z}]}
---
apiVersion: v1
kind: Thing
metadata: {name: b}
spec: {text: x}
`
	appending = "{delimiter: '-', index: 9999}"
)

// replacement returns a list entry that copies a field of the thing a.
func replacement(from, toName, to, options string) string {
	return fmt.Sprintf("- {source: {kind: Thing, name: a, fieldPath: '%s'}, "+
		"targets: [{select: {name: %s}, fieldPaths: ['%s'], options: %s}]}\n", from, toName, to, options)
}

func replacing(list string) files {
	return files{"kustomization.yaml": "resources: [a.yaml]\nreplacements:\n" + list, "a.yaml": things}
}

// Each case is small enough to build, should the check miss it.
func TestReplacementsThatMultiplyAValueAreRefused(t *testing.T) {
	doubling := replacement("spec.text", "a", "spec.text", appending)
	often := strings.Repeat(doubling, 8)
	back := replacement("spec.text", "a", "spec.other", "{}") + replacement("spec.other", "a", "spec.text", appending)
	transformer := "apiVersion: builtin\nkind: ReplacementTransformer\nmetadata: {name: t}\nreplacements:\n" + often
	ninePaths := strings.Repeat("spec.text', '", 8) + "spec.text"
	sameItem := replacement("spec.env.0.value", "a", "spec.env.[name=A].value", appending)
	nested := ""
	for i := range 8 {
		nested += replacement("spec", "a", fmt.Sprint("spec.k", i), "{create: true}")
	}
	for name, all := range map[string]files{
		"by a delimiter":      replacing(often),
		"into itself":         replacing(nested),
		"by another field":    replacing(strings.Repeat(back, 8)),
		"in one replacement":  replacing(replacement("spec.text", "a", ninePaths, appending)),
		"into its own items":  replacing(replacement("spec.items", "a", "spec.items.*", "{}")),
		"by two ways to item": replacing(strings.Repeat(sameItem, 8)),
		"from files": {
			"kustomization.yaml": "resources: [a.yaml]\nreplacements: [{path: list.yaml}, {path: one.yaml}]",
			"list.yaml":          strings.Repeat(doubling, 6),
			"one.yaml":           strings.TrimPrefix(doubling, "- "),
		},
		"in a transformer's folder": {
			"kustomization.yaml":   "resources: [a.yaml]\ntransformers: [t]",
			"t/kustomization.yaml": "resources: [t.yaml]",
			"t/t.yaml":             transformer,
		},
		"in an inline transformer": {
			"kustomization.yaml": fmt.Sprintf("resources: [a.yaml]\ntransformers: [%q]", transformer),
		},
		"by a base and a component": {
			"kustomization.yaml":   "resources: [b]\ncomponents: [c]",
			"b/kustomization.yaml": "resources: [../a.yaml]\nreplacements:\n" + strings.Repeat(doubling, 4),
			"c/kustomization.yaml": "kind: Component\nreplacements:\n" + strings.Repeat(doubling, 4),
		},
	} {
		all["a.yaml"] = things
		dir := folderWith(t, all)
		_, err := manifests.ReadFolder(dir)
		assert.ErrorContains(t, err, "limit of 50 copies", name)
		_, err = manifests.Kustomize(dir)
		assert.ErrorContains(t, err, "limit of 50 copies", name)
	}
	many := strings.Repeat(replacement("spec.text", "b", "spec.text", "{}"), 1001)
	_, err := manifests.ReadFolder(folderWith(t, replacing(many)))
	assert.ErrorContains(t, err, "limit of 1000 field paths")
}

func TestOrdinaryReplacementsAreBuilt(t *testing.T) {
	suffix := replacement("spec.text", "a", "spec.text", appending)
	siblings := files{"kustomization.yaml": "resources:\n"}
	for i := range 10 {
		siblings["kustomization.yaml"] += fmt.Sprintf("- b%d\n", i)
		siblings[fmt.Sprintf("b%d/kustomization.yaml", i)] = fmt.Sprintf(
			"namespace: n%d\nresources: [../a.yaml]\nreplacements:\n%s", i, suffix)
	}
	for name, all := range map[string]files{
		"to another object": replacing(strings.Repeat(replacement("spec.text", "b", "spec.text", appending), 60)),
		"to another field":  replacing(strings.Repeat(replacement("spec.text", "a", "spec.other", appending), 60)),
		"to every object":   replacing(strings.Repeat(replacement("spec.text", "''", "spec.text", "{}"), 60)),
		"to another item": replacing(
			strings.Repeat(replacement("spec.env.[name=A].value", "a", "spec.env.[name=B].value", appending), 60)),
		"a result that is passed on": replacing(
			replacement("spec.text", "a", "spec.items.*.k", appending) + replacement("spec", "b", "spec", "{}")),
		"bases side by side": siblings,
	} {
		all["a.yaml"] = things
		_, err := manifests.ReadFolder(folderWith(t, all))
		require.NoError(t, err, name)
	}
}
