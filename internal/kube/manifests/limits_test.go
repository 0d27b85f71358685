package manifests_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

type files = map[string]string

const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"

func folderWith(t testing.TB, all files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range all {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

// doublingBases lists each level twice in the one above it, under two prefixes.
func doublingBases(levels int, last files) files {
	all := files{"kustomization.yaml": "resources: [l0]"}
	for i := range levels {
		all[fmt.Sprintf("l%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../a%d, ../b%[1]d]", i)
		for _, side := range []string{"a", "b"} {
			text := fmt.Sprintf("namePrefix: %s\nresources: [../l%d]", side, i+1)
			all[fmt.Sprintf("%s%d/kustomization.yaml", side, i)] = text
		}
	}
	for name, text := range last {
		all[fmt.Sprintf("l%d/%s", levels, name)] = text
	}
	return all
}

func TestAFolderPastALimitIsRefused(t *testing.T) {
	aliases := configMap + "a0: &a0 [x]\n"
	copies := ""
	for i := range 40 {
		aliases += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
		copies += fmt.Sprintf("- {op: copy, from: /data, path: /data/k%d}\n", i)
	}
	patched := func(patch string) files {
		return files{
			"kustomization.yaml": "resources: [a.yaml]\npatches: [{path: patch.yaml, target: {kind: ConfigMap}}]",
			"a.yaml":             configMap + "data: {a: " + strings.Repeat("b", 10_000) + "}",
			"patch.yaml":         patch,
		}
	}
	deep := configMap + "a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200)
	oneObject := files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": configMap}
	for limit, all := range map[string]files{
		"a.yaml has more than the limit of 250000 values":  {"a.yaml": aliases},
		"a patch has more than the limit of 250000 values": patched(aliases),
		"exceeding the limit 1048576":                      patched(copies),
		"100 levels":                                       {"a.yaml": deep},
		"2000 files":                                       doublingBases(30, files{"kustomization.yaml": "namespace: a"}),
		"500 objects": doublingBases(1, files{
			"kustomization.yaml": "resources: [a.yaml]",
			"a.yaml":             strings.Repeat(configMap+"---\n", 251),
		}),
		"16 MB": {
			"kustomization.yaml": "configMapGenerator: [{name: a, files: [" + strings.Repeat("big, ", 17) + "]}]",
			"big":                strings.Repeat("a", config.MaxFileBytes),
		},
	} {
		_, err := manifests.ReadFolder(folderWith(t, all))
		assert.ErrorContains(t, err, limit)
	}

	built, err := manifests.ReadFolder(folderWith(t, doublingBases(2, oneObject)))
	require.NoError(t, err)
	assert.Len(t, built, 4)

	_, err = manifests.Kustomize(folderWith(t, files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": aliases}))
	assert.ErrorContains(t, err, "limit of 250000 values")
}

func TestSubstitutionPastALimitIsRefused(t *testing.T) {
	variables := map[string]string{"A": strings.Repeat("a", 1000)}
	for text, limit := range map[string]string{
		strings.Repeat("${A}", 2000):             "limit of 1 MB",
		"${A//a/${A//a/${A//a/${A}}}}":           "limit of 1 MB",
		strings.Repeat("${B:-", 100_000):         "limit of 10000",
		"${A:1:9223372036854775807} and so on ?": "out of range",
	} {
		_, _, err := manifests.SubstituteText(text, variables)
		assert.ErrorContains(t, err, limit)
	}
	filled, _, err := manifests.SubstituteText(strings.Repeat("${A//a/b}", 100), variables)
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("b", 100_000), filled)
}

func TestAManifestThatIsNotYAMLIsToldWhatCannotBeSeen(t *testing.T) {
	for text, advice := range map[string]string{
		"a:\n\tb: c":            "not tabs",
		"a: b\nc:\u00a0d\ne: f": "no-break spaces",
		"a: b\r---\rc: d":       "line feeds",
		"a: caf\xe9":            "UTF-8",
	} {
		_, err := manifests.Documents("a.yaml", []byte(text))
		assert.ErrorContains(t, err, advice)
	}
}

func TestAFileAsPowerShellSavesItLosesNoDocument(t *testing.T) {
	text := configMap + "---\n" + strings.Replace(configMap, "name: a", "name: b", 1)
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	dir := folderWith(t, files{"kustomization.yaml": "resources: [a.yaml]", "a.yaml": saved})

	built, err := manifests.ReadFolder(dir)
	require.NoError(t, err)
	assert.Len(t, built, 2)

	_, err = manifests.Kustomize(dir)
	assert.ErrorContains(t, err, "a.yaml is not UTF-8 text")
}

func FuzzSubstitute(f *testing.F) {
	f.Add("${A} $${A} ${B:=b} ${A//a/${A}} ${A:1:2} ${#A} ${A^^} ${A%%*a}", "a: [banana]")
	f.Fuzz(func(t *testing.T, text, value string) {
		object, err := json.Marshal(map[string]string{"data": text})
		require.NoError(t, err)
		filled, unset, err := manifests.Substitute(object, map[string]string{"A": value})
		require.NotContains(t, unset, "A")
		if err == nil {
			require.True(t, json.Valid(filled))
		}
	})
}

func FuzzFolder(f *testing.F) {
	f.Add("resources: [a.yaml]\nnamespace: b\nnamePrefix: c\nlabels: [{pairs: {a: b}}]",
		configMap+"data: {a: &a b, c: *a}")
	f.Add("resources: [a.yaml]\nsecretGenerator: [{name: s, files: [k=a.yaml], literals: [a=b]}]",
		configMap+"---\napiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Pod, metadata: {name: b}}]")
	f.Fuzz(func(t *testing.T, kustomization, manifest string) {
		// Without these characters, nothing can name an address or a file outside the folder.
		local := strings.NewReplacer("/", "", "@", "", `\`, "", ".com", "", "..", "", "!", "").Replace(kustomization)
		dir := folderWith(t, files{"kustomization.yaml": local, "a.yaml": strings.ReplaceAll(manifest, "//", "")})
		built, err := manifests.ReadFolder(dir)
		require.NotEqual(t, len(built) == 0, err == nil)
		for _, object := range built {
			require.True(t, json.Valid(object.JSON))
		}
	})
}

// Kustomize compares each object with every other, which is why a folder may hold only so many.
func BenchmarkReadFolder(b *testing.B) {
	for _, count := range []int{50, manifests.MaxObjects} {
		all := files{}
		for i := range count {
			all[fmt.Sprintf("%d.yaml", i)] = strings.Replace(configMap, "name: a", fmt.Sprintf("name: a%d", i), 1)
		}
		dir := folderWith(b, all)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				_, err := manifests.ReadFolder(dir)
				require.NoError(b, err)
			}
		})
	}
}
