package chart

import (
	"os"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

func TestLocate(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.MkdirAll("charts/cilium", 0o700))
	require.NoError(t, os.WriteFile("charts/cilium/Chart.yaml", []byte("version: 1.20.0\r\n"), 0o600))
	require.NoError(t, os.WriteFile("charts/cilium-1.20.2.tgz", nil, 0o600))
	pin := Pin{Repository: "https://helm.cilium.io", Name: "cilium", Version: "1.20.0"}
	closedNetwork := config.Charts{Dir: "charts", Mirror: "mirror.io/m"}
	for name, test := range map[string]struct {
		override config.Chart
		charts   config.Charts
		want     source
	}{
		"upstream": {
			want: source{chart: "cilium", repository: "https://helm.cilium.io", version: "1.20.0"},
		},
		"mirror": {
			charts: config.Charts{Mirror: "mirror.io/m"},
			want:   source{chart: "oci://mirror.io/m/charts/cilium", version: "1.20.0"},
		},
		"folder": {
			charts: closedNetwork,
			want:   source{chart: "./charts/cilium", version: "1.20.0", local: true},
		},
		"archive": {
			override: config.Chart{Version: "1.20.2"},
			charts:   closedNetwork,
			want:     source{chart: "./charts/cilium-1.20.2.tgz", version: "1.20.2", local: true},
		},
		"override": {
			override: config.Chart{Repository: "oci://a.io/b", Name: "fork"},
			charts:   closedNetwork,
			want:     source{chart: "oci://a.io/b/fork", version: "1.20.0"},
		},
	} {
		got, err := locate(Release{Pin: pin, Override: test.override}, test.charts)
		require.NoError(t, err, name)
		assert.Equal(t, test.want, got, name)
	}
	_, err := locate(Release{Pin: pin, Override: config.Chart{Version: "1.19.0"}}, closedNetwork)
	assert.ErrorContains(t, err, `has cilium at version "1.20.0", not 1.19.0`)
	_, err = locate(Release{Pin: Traefik}, closedNetwork)
	assert.ErrorContains(t, err, "neither traefik-"+Traefik.Version+".tgz nor")
}

func TestAPinIsComparedWithKubernetesByNumber(t *testing.T) {
	pin := Pin{NewestKubernetes: "1.36"}
	for version, want := range map[string]bool{"": false, "1.9": false, "1.36": false, "1.37": true, "1.100": true} {
		assert.Equal(t, want, pin.isTooOldFor(version), version)
	}
}

func TestMerge(t *testing.T) {
	ours := Values{"a": Values{"keep": 1, "list": []any{1, 2}, "drop": 1}, "labels": map[string]string{"x": "1"}}
	theirs := config.Values{"a": map[string]any{"list": []any{3}, "drop": nil}, "labels": map[string]any{"y": "2"}}
	want := Values{"a": Values{"keep": 1, "list": []any{3}, "drop": nil}, "labels": Values{"x": "1", "y": "2"}}
	merged := Merge(ours, theirs)
	assert.Equal(t, want, merged)
	assert.Equal(t, 1, Lookup(ours, "a.drop"), "the arguments stay as they were")
	assert.NotContains(t, toInput(merged).(pulumi.Map)["a"], "drop")
}

func TestMirroredImages(t *testing.T) {
	charts := config.Charts{Mirror: "mirror.io/m"}
	for image, want := range map[string]string{
		"quay.io":                  "mirror.io/m/quay.io",
		"quay.io/cilium/cilium":    "mirror.io/m/quay.io/cilium/cilium",
		"cloudflare/cloudflared:1": "mirror.io/m/docker.io/cloudflare/cloudflared:1",
		"mirror.io/m/own:1":        "mirror.io/m/own:1",
	} {
		assert.Equal(t, want, charts.Image(image))
	}
}

func TestOnlyEmptyListsAndNullsInListsNeedTheDeprecatedFlag(t *testing.T) {
	for _, values := range []Values{
		{"a": []any{}},
		{"a": Values{"b": []any{Values{"c": []string{}}}}},
		{"a": []any{1, nil}},
	} {
		assert.True(t, hasEmptyListOrNullItem(values), values)
	}
	assert.False(t, hasEmptyListOrNullItem(Values{
		"null":  nil,
		"map":   Values{},
		"text":  "",
		"list":  []any{false},
		"unset": []string(nil),
		"input": pulumi.String(""),
	}))
}
