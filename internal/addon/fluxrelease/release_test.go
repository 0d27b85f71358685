package fluxrelease_test

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/addon/fluxrelease"
)

type (
	files = map[string]string
	tree  = map[string]any
)

const (
	header = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: cilium, namespace: net}\nspec:\n"
	base   = header +
		"  chart: {spec: {chart: cilium, version: 1.18.2, sourceRef: {kind: HelmRepository, name: charts}}}\n"
	byRef = header + "  chartRef: {kind: OCIRepository, name: charts}\n"
	// No message may hold this.
	password = "hunter2"
)

func edit(from, to string) string { return strings.Replace(base, from, to, 1) }

func document(kind, name, rest string) string {
	return fmt.Sprintf("---\nkind: %s\nmetadata: {name: %s}\n%s\n", kind, name, rest)
}

func helmRepository(url string) string {
	return document("HelmRepository", "charts", "spec: {url: '"+url+"'}")
}

func oci(ref string) string {
	return document("OCIRepository", "charts", "spec: {url: 'oci://example.test/charts/cilium', ref: {"+ref+"}}")
}

func summary(r *fluxrelease.Release) string {
	return fmt.Sprintf("%s/%s %s %s %s", r.Namespace, r.Name, r.Repository, r.Chart, r.Version)
}

// read puts release beside a HelmRepository and the given siblings.
func read(t *testing.T, release string, siblings files, variables map[string]string) (*fluxrelease.Release, error) {
	t.Helper()
	dir := t.TempDir()
	all := files{"release.yaml": release, "repo.yml": helmRepository("https://example.test/")}
	maps.Copy(all, siblings)
	for name, text := range all {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return fluxrelease.Read(filepath.Join(dir, "release.yaml"), variables)
}

func TestWaysToWriteAHelmRelease(t *testing.T) {
	const plain = "net/cilium https://example.test cilium 1.18.2"
	const registry = "net/cilium oci://example.test/charts cilium 1.18.2"
	const optional = base + "  valuesFrom: [{kind: Secret, name: s, optional: true}]\n"
	long := strings.Repeat("n", 54)
	short := fmt.Sprintf("%s-%x", long[:40], sha256.Sum256([]byte(long)))[:53]
	tests := []struct {
		name, release string
		siblings      files
		want, warning string
	}{
		{name: "plain", release: base, want: plain},
		{
			name:    "BOM, CRLF, empty documents",
			release: "\ufeff" + strings.ReplaceAll("---\n# ${A}\n---\n"+base+"--- # end\n", "\n", "\r\n"),
			want:    plain,
		},
		{
			name:    "other chart",
			release: strings.ReplaceAll(base, "cilium", "other") + "  values: {a: '${A}'}\n---\n" + base,
			want:    plain,
		},
		{
			name:     "unneeded siblings",
			release:  base,
			siblings: files{"a.yaml": "a: [", "b.yaml": strings.Repeat("#", 2<<20), "c.yaml": "- a", "d.yaml": "a: ${"},
			want:     plain,
		},
		{name: "leading v", release: edit("1.18.2", "v1.18.2"), want: plain},
		{name: "old API", release: edit("/v2", "/v2beta2"), want: plain, warning: "serves only v2"},
		{
			name:    "target namespace",
			release: base + "  targetNamespace: x\n  storageNamespace: x\n",
			want:    "x/x-cilium https",
		},
		{name: "53 characters", release: base + "  releaseName: " + long[:53], want: "net/" + long[:53] + " "},
		{name: "54 characters", release: base + "  releaseName: " + long, want: "net/" + short + " "},
		{
			name:    "no namespace",
			release: edit(", namespace: net", ""),
			want:    "kube-system/cilium https",
			warning: "kube-system is assumed",
		},
		{
			name:     "kustomize namespace",
			release:  base,
			siblings: files{"kustomization.yaml": "namespace: ${NS:=k}\nresources: [./release.yaml]"},
			want:     "k/cilium https",
		},
		{
			name:     "kustomize patches",
			release:  base,
			siblings: files{"kustomization.yaml": "patches: [{path: p.yaml}]"},
			want:     plain,
			warning:  "patches is not applied",
		},
		{
			name:     "broken kustomization",
			release:  base,
			siblings: files{"kustomization.yaml": "a: ["},
			want:     plain,
			warning:  "generators are ignored",
		},
		{
			name:     "no repository",
			release:  base,
			siblings: files{"repo.yml": ""},
			want:     "net/cilium  cilium 1.18.2",
			warning:  `HelmRepository "charts"`,
		},
		{
			name:     "OCI HelmRepository",
			release:  base,
			siblings: files{"repo.yml": helmRepository("oci://example.test/charts")},
			want:     registry,
		},
		{name: "OCIRepository", release: byRef, siblings: files{"oci.yaml": oci("tag: 1.18.2")}, want: registry},
		{
			name:    "renamed chart",
			release: byRef + strings.Replace(oci("tag: 1.18.2"), "/cilium", "/cni", 1),
			want:    "net/cilium oci://example.test/charts cni",
		},
		{
			name:    "tag and digest",
			release: byRef + oci("tag: 1.18.2, digest: 'sha256:0'"),
			want:    registry,
			warning: "spec.ref.digest",
		},
		{
			name: "HelmChart",
			release: header + "  chartRef: {kind: HelmChart, name: c}\n" + document("HelmChart", "c",
				"spec: {chart: cilium, version: 1.18.2, sourceRef: {kind: HelmRepository, name: charts}}"),
			want: plain,
		},
		{name: "postRenderers", release: base + "  postRenderers: [{}]", want: plain, warning: "postRenderers"},
		{name: "valuesFiles", release: edit("version:", "valuesFiles: [a], version:"), want: plain, warning: "valuesFiles"},
		{name: "optional object", release: optional, want: plain, warning: `Secret "s"`},
		{name: "optional key", release: optional + document("Secret", "s", ""), want: plain, warning: "no key"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r, err := read(t, tt.release, tt.siblings, nil)
			require.NoError(t, err)
			assert.Contains(t, summary(r), tt.want)
			assert.Equal(t, tree{}, r.Values)
			if tt.warning == "" {
				assert.Empty(t, r.Warnings)
				return
			}
			require.Len(t, r.Warnings, 1)
			assert.Contains(t, r.Warnings[0], tt.warning)
		})
	}
}

func TestErrors(t *testing.T) {
	const from = base + "  valuesFrom: [{kind: Secret, name: s}]\n"
	const sops = "ENC[AES256_GCM,data:" + password + "]"
	const encrypted = `Secret "s".*encrypted with SOPS`
	const generator = "secretGenerator: [{name: s, files: [values.yaml]}]"
	target := func(path, value string) string {
		return base + "  values: {num: 1}\n" +
			"  valuesFrom: [{kind: Secret, name: s, valuesKey: k, targetPath: '" + path + "'}]\n" +
			document("Secret", "s", "stringData: {k: '"+value+"'}")
	}
	tests := []struct {
		name, release string
		siblings      files
		want          string
	}{
		{"empty", "", nil, "no HelmRelease"},
		{"other chart", edit("chart: cilium", "chart: other"), nil, "found: cilium"},
		{"two", base + "---\n" + base, nil, "several"},
		{"oversized", strings.Repeat("#", 2<<20), nil, "1 MB"},
		{"broken", base + "---\na: b\nc: d: e\n", nil, "near line 8"},
		{"unknown anchor", "a: *" + password, nil, "not valid YAML"},
		{"API", edit("/v2", "/v3"), nil, `/v3" is not supported`},
		{"wrong type", base + "  values: [a]", nil, "spec.values has the wrong type"},
		{"both charts", base + "  chartRef: {name: c}", nil, "exactly one"},
		{"no chart", header, nil, "exactly one"},
		{"Git source", edit("HelmRepository", "GitRepository"), nil, `"GitRepository".*use a HelmRepository`},
		{"storage", base + "  targetNamespace: x", nil, `"net".*set spec.storageNamespace to "x"`},
		{"range", edit("1.18.2", "1.18.x"), nil, `spec.chart.spec.version "1.18.x".*exact version`},
		{"number", edit("1.18.2", "1.18"), nil, `"1.18".*exact version`},
		{"no version", edit("version: 1.18.2, ", ""), nil, "missing.*exact version"},
		{"semver beats tag", byRef + oci("semver: 1.x, tag: 1.18.2"), nil, "spec.ref.semver.*exact version"},
		{"digest", byRef + oci("digest: 'sha256:0'"), nil, "spec.ref.digest.*exact version"},
		{"no ref", byRef + oci(""), nil, "spec.ref.tag is missing"},
		{"broken source", byRef, files{"oci.yaml": "a: ["}, `OCIRepository "charts".*oci.yaml is not valid`},
		{"no Secret", from, nil, `valuesFrom\[0\]: Secret "s"`},
		{"other namespace", from + document("Secret", "s, namespace: x", ""), nil, `in namespace "net" is not`},
		{"twice", from + document("Secret", "s", ""), files{"s.yaml": document("Secret", "s", "")}, "both.*s.yaml"},
		{"no key", from + document("Secret", "s", ""), nil, `no key "values.yaml"`},
		{"SOPS", from + document("Secret", "s", "data: {values.yaml: '"+sops+"'}"), nil, encrypted},
		{"SOPS generator", from, files{"kustomization.yaml": generator, "values.yaml": "a: " + sops}, encrypted},
		{"generator file", from, files{"kustomization.yaml": generator}, `files\[0\].*values.yaml`},
		{"not base64", from + document("Secret", "s", "data: {values.yaml: "+password+"}"), nil, "is base64"},
		{"not a map", from + document("Secret", "s", "stringData: {values.yaml: "+password+"}"), nil, "not a YAML map"},
		{"comma", target("a", password+",b"), nil, "has a comma"},
		{"open list", target("a", "{"+password), nil, "starts a list"},
		{"bad path", target("a..b", password), nil, "path is malformed"},
		{"two paths", target("a=1,b", password), nil, "path is malformed"},
		{"second assignment", target("a", password+",b=c"), nil, "has a comma"},
		{"huge index", target("a[99999999]", password), nil, "limit of 1000"},
		{"through a number", target("num.a", password), nil, "another type"},
		{"bad expression", base + "  values: {a: '${A'}", nil, "expression is malformed"},
		{
			"unset",
			strings.Replace(from, "1.18.2", "'${V}'", 1) + "  values: {a: '${B} ${X:=${C}} ${B}'}\n" +
				document("Secret", "s", "stringData: {values.yaml: 'a: ${A}'}"),
			nil,
			"not set: A, B, C, V; set them under gitops.variables$",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			_, err := read(t, tt.release, tt.siblings, nil)
			require.Error(t, err)
			assert.Regexp(t, `\.yaml.*`+tt.want, err.Error())
			assert.NotContains(t, err.Error(), password)
		})
	}
}

func TestValues(t *testing.T) {
	const disabled = "{kustomize.toolkit.fluxcd.io/substitute: disabled}"
	tests := []struct {
		name, release string
		siblings      files
		want          tree
	}{
		{
			name: "order",
			release: base + "  values: {m: {c: inline, d: null}}\n" +
				"  valuesFrom: [{kind: ConfigMap, name: c}, {kind: ConfigMap, name: c, valuesKey: k}]\n" +
				document("ConfigMap", "c", "data: {values.yaml: 'm: {a: 1, b: [1, 2], c: 1, d: 1}', k: 'm: {b: [0.5]}'}"),
			want: tree{"m": tree{"a": int64(1), "b": []any{0.5}, "c": "inline", "d": nil}},
		},
		{
			name:    "Secret",
			release: base + "  valuesFrom: [{kind: Secret, name: s}, {kind: Secret, name: s, valuesKey: k, targetPath: t}]\n",
			siblings: files{"s.yaml": document("Secret", "s",
				"data: {k: eA==, values.yaml: eA==}\nstringData: {values.yaml: 'a: [{b: c}, true]'}")},
			want: tree{"a": []any{tree{"b": config.Secret("c")}, true}, "t": config.Secret("x")},
		},
		{
			name: "targetPath beats inline",
			release: base + "  values: {a: [{b: 1, c: 2}]}\n" +
				"  valuesFrom: [{kind: ConfigMap, name: c, targetPath: 'a[0].b'}]\n" +
				document("ConfigMap", "c", "data: {values.yaml: x}"),
			want: tree{"a": []any{tree{"b": "x", "c": int64(2)}}},
		},
		{
			name: "later entry beats targetPath",
			release: base + "  valuesFrom: [{kind: ConfigMap, name: c, targetPath: a}, {kind: ConfigMap, name: c}]\n" +
				document("ConfigMap", "c", "data: {values.yaml: 'a: b'}"),
			want: tree{"a": "b"},
		},
		{
			name: "generators",
			release: base + "  valuesFrom: [{kind: ConfigMap, name: c}, {kind: ConfigMap, name: c, valuesKey: k}, " +
				"{kind: Secret, name: s, valuesKey: k, targetPath: s}]",
			siblings: files{
				"kustomization.yaml": "configMapGenerator: " +
					"[{name: c, files: [values.yaml, k=more.txt]}, {name: unused, files: [gone]}]\n" +
					`secretGenerator: [{name: s, literals: ['k="a=${PORT}"']}]`,
				"values.yaml": "\ufeffa: ${PORT}\r\n",
				"more.txt":    "b: c",
			},
			want: tree{"a": int64(80), "b": "c", "s": config.Secret("a=${PORT}")},
		},
		{
			name: "variables",
			release: base + `  values:
    a: ${PORT} # ${NO}
    b: "${PORT}"
    c: ${NO:=d} ${NO:-e} ${EMPTY:=f} ${PORT:=${NO}} $${NO} $NO`,
			want: tree{"a": int64(80), "b": int64(80), "c": "d e f 80 ${NO} $NO"},
		},
		{
			name:    "annotation",
			release: edit("net}", "net, annotations: "+disabled+"}") + "  values: {a: '$${NO}'}",
			want:    tree{"a": "$${NO}"},
		},
		{
			name:    "label",
			release: edit("net}", "net, labels: "+disabled+"}") + "  values: {a: '${NO}'}",
			want:    tree{"a": "${NO}"},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r, err := read(t, tt.release, tt.siblings, map[string]string{"PORT": "80\n", "EMPTY": ""})
			require.NoError(t, err)
			assert.Equal(t, tt.want, r.Values)
		})
	}
}

func TestTargetPathFollowsHelmSet(t *testing.T) {
	for text, want := range map[string]any{
		"TRUE": true, "null": nil, "0": int64(0), "-7": int64(-7), "007": "007", "1.5": "1.5", "": "",
		`"7"`: "7", `'true'`: "true", `a\,b`: "a,b", "{a,1}": []any{"a", int64(1)}, "a\nb\n": "a\nb\n",
	} {
		t.Run(text, func(t *testing.T) {
			r, err := read(t, base+`  valuesFrom: [{kind: ConfigMap, name: c, targetPath: 'a.b\.c[1]'}]`,
				files{"c.yaml": document("ConfigMap", "c", fmt.Sprintf("data: {values.yaml: %q}", text))}, nil)
			require.NoError(t, err)
			assert.Equal(t, tree{"a": tree{"b.c": []any{nil, want}}}, r.Values)
		})
	}
}

func TestSiblingsUnderHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	require.NoError(t, os.WriteFile(filepath.Join(home, "a.yaml"), []byte(byRef), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, "b.yaml"), []byte(oci("tag: 1.18.2")), 0o600))
	r, err := fluxrelease.Read("~/a.yaml", nil)
	require.NoError(t, err)
	assert.Equal(t, "1.18.2", r.Version)
}

func TestAFileOfAnOldFlux(t *testing.T) {
	r, err := fluxrelease.Read("testdata/old.yaml", nil)
	require.NoError(t, err)
	assert.Equal(t, "kube-system/cilium  cilium 1.13.1", summary(r))
	assert.Equal(t, tree{"enabled": true, "replicas": int64(1)}, r.Values["operator"])
	assert.Contains(t, r.Warnings[0], "v2beta1")
}
