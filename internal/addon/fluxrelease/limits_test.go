package fluxrelease_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/addon/fluxrelease"
)

// readTarget reads a release that puts a Secret's value at a targetPath.
func readTarget(t *testing.T, path, value string) (*fluxrelease.Release, error) {
	t.Helper()
	from, err := json.Marshal(map[string]string{"kind": "Secret", "name": "s", "valuesKey": "v", "targetPath": path})
	require.NoError(t, err)
	data, err := json.Marshal(map[string][]byte{"v": []byte(value)})
	require.NoError(t, err)
	secret := document("Secret", "s", "data: "+string(data))
	return read(t, base+"  valuesFrom: ["+string(from)+"]\n", files{"secret.yaml": secret}, nil)
}

func TestATargetPathCannotAskForHugeLists(t *testing.T) {
	huge := "a" + strings.Repeat("[65536]", 30)
	for _, c := range []struct{ path, value, problem string }{
		{huge, "1", "more than the limit of 1000"},
		{`a[6\5536]`, "1", "more than the limit of 1000"},
		{huge + huge, "1", "limit of 250 characters"},
		{"a", "1," + huge + "=1", "has a comma"},
		{"a", "{1}" + huge + "=1", "starts a list"},
	} {
		_, err := readTarget(t, c.path, c.value)
		assert.ErrorContains(t, err, c.problem)
	}
	release, err := readTarget(t, "a[1000]", "1")
	require.NoError(t, err)
	assert.Len(t, release.Values["a"], 1001)
}

func TestAReleasePastALimitIsRefused(t *testing.T) {
	from := func(count int) string {
		return base + "  valuesFrom: [" + strings.Repeat("{kind: ConfigMap, name: c}, ", count) + "]\n"
	}
	withValues := func(text string) files {
		return files{"values.yaml": document("ConfigMap", "c", "data: {values.yaml: '"+text+"'}")}
	}
	large := files{}
	for i := range 17 {
		large[fmt.Sprintf("%d.yaml", i)] = strings.Repeat("#", 1<<20)
	}
	for _, c := range []struct {
		release  string
		siblings files
		limit    string
	}{
		{from(101), withValues("a: b"), "limit of 100"},
		{from(30), withValues("a: " + strings.Repeat("b", 100_000)), "limit of 2 MB"},
		{from(1), withValues(strings.Repeat("{a: ", 9000) + strings.Repeat("}", 9000)), "limit of 100 levels"},
		{base, large, "limit of 16 MB"},
	} {
		_, err := read(t, c.release, c.siblings, nil)
		assert.ErrorContains(t, err, c.limit)
	}
}

func FuzzTargetPath(f *testing.F) {
	f.Add(`a.b[2].c\.d`, `{a,b\,c}`)
	f.Add("a[0][1]", `"true"`)
	f.Fuzz(func(t *testing.T, path, value string) {
		release, err := readTarget(t, path, value)
		if err == nil {
			encoded, err := json.Marshal(release.Values)
			require.NoError(t, err)
			require.NotContains(t, string(encoded), `:"\u0000value`, "the value did not take its place")
			require.Less(t, len(encoded), 10_000+10*len(value))
		}
		if _, err := readTarget(t, path, value+password); err != nil && !strings.Contains(path, password) {
			require.NotContains(t, err.Error(), password)
		}
	})
}

func FuzzRelease(f *testing.F) {
	f.Add(base+"  values: {a: ${A}, b: '${B:=c}'}\n  valuesFrom: [{kind: ConfigMap, name: c}]\n",
		"namespace: n\nresources: [release.yaml]\nconfigMapGenerator: [{name: c, literals: ['values.yaml=a: [b]']}]")
	f.Add(byRef+oci("tag: 1.18.2"), "")
	f.Fuzz(func(t *testing.T, text, kustomization string) {
		// Without these characters, a generator cannot name a file outside the folder.
		local := strings.NewReplacer("/", "", `\`, "", "!", "").Replace(kustomization)
		release, err := read(t, text, files{"kustomization.yaml": local}, map[string]string{"A": "1"})
		if err == nil {
			require.NotEmpty(t, release.Version)
			require.NotEmpty(t, release.Namespace)
		}
	})
}
