package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

func folderWith(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return dir
}

func TestAStackFileIsFoundWherePulumiFindsIt(t *testing.T) {
	const (
		plain   = `{"name": "shop", "runtime": "go", "config": {"team": "blue"}}`
		withDir = `{"name": "shop", "runtime": "go", "config": {"team": "blue"}, "stackConfigDir": "stacks"}`
		stack   = `{"config": {"shop:file": "right"}}`
		decoy   = `{"config": {"shop:file": "wrong"}}`
	)
	for name, files := range map[string]map[string]string{
		"a folder": {"Pulumi.yaml": withDir, "stacks/Pulumi.prod.yaml": stack, "Pulumi.prod.yaml": decoy},
		"yml":      {"Pulumi.yml": plain, "Pulumi.prod.yml": stack, "Pulumi.prod.yaml": decoy},
		"json":     {"Pulumi.json": withDir, "stacks/Pulumi.prod.json": "\ufeff" + stack},
	} {
		t.Run(name, func(t *testing.T) {
			files["below/main.go"] = ""
			t.Chdir(filepath.Join(folderWith(t, files), "below"))
			_, pulumisPath, err := workspace.DetectProjectStackPath(tokens.QName("prod"))
			require.NoError(t, err)

			found, err := Enter("acme/shop/prod", "")
			require.NoError(t, err)
			assert.Equal(t, pulumisPath, found.File)
			assert.Equal(t, []string{"prod"}, found.Project.Stacks())
			file, err := found.ReadFile()
			require.NoError(t, err)
			assert.Equal(t, map[string]string{"shop:file": "right", "shop:team": "blue"}, file.Values)
		})
	}
}

func TestAStackThatPulumiWouldNotFind(t *testing.T) {
	t.Chdir(folderWith(t, map[string]string{"Pulumi.yaml": "{name: shop, runtime: go}", "Pulumi.prod.yml": ""}))
	_, err := Enter("acme/blog/prod", "")
	assert.ErrorContains(t, err, `is of the project "blog", but this one is "shop"`)

	stack, err := Enter("prod", "")
	require.NoError(t, err)
	_, err = stack.ReadFile()
	assert.ErrorContains(t, err, "Pulumi.prod.yml in its place; rename that file")
}

func TestAnEarlierRevisionMayKeepTheFileElsewhere(t *testing.T) {
	earlier := folderWith(t, map[string]string{"Pulumi.yml": "{name: shop, runtime: go}"})
	t.Chdir(folderWith(t, map[string]string{"Pulumi.yaml": "{name: shop, runtime: go, stackConfigDir: stacks}"}))
	for given, want := range map[string]string{"": "Pulumi.prod.yml", "other.yaml": "other.yaml"} {
		stack, err := Enter("prod", given)
		require.NoError(t, err)
		file, err := stack.FileIn(earlier)
		require.NoError(t, err)
		assert.Equal(t, want, file)
	}
}

func TestAnEnvironmentMayGiveWhatTheFileLacks(t *testing.T) {
	var loaded *config.Stack
	load := func(ctx *pulumi.Context) (err error) {
		loaded, err = config.Load(ctx)
		return err
	}
	const (
		imports = "environment: [platform/prod]\n"
		cluster = "config:\n  slipway:cluster: {provider: kind}\n"
		tunnel  = "  slipway:tunnel: {routes: [{hostname: a.io}], tlsSecret: null}\n"
	)
	require.NoError(t, planOf(t, imports+cluster+tunnel, load))
	assert.True(t, loaded.Tunnel.Credentials.Sealed())
	assert.NoError(t, loaded.Deployable(), "the secret is no placeholder")
	assert.ErrorContains(t, planOf(t, cluster+tunnel, load), "tunnel.credentials: is required")

	assert.ErrorIs(t, planOf(t, imports, load), ErrNeedsEnvironment)
	assert.ErrorIs(t, planOf(t, imports+cluster+"  slipway:gitops: {enabled: true}", load), ErrNeedsEnvironment)

	err := planOf(t, imports+cluster+"  slipway:ingress: {controller: apache}", load)
	assert.ErrorContains(t, err, "ingress.controller")
	assert.NotErrorIs(t, err, ErrNeedsEnvironment, "the file's value wins over the environment's")
}

func TestAPlanWarnsOfWhatOnlyTheFileShows(t *testing.T) {
	t.Chdir(folderWith(t, map[string]string{
		"Pulumi.yaml": "{name: shop, runtime: go}",
		"Pulumi.dev.yaml": `config:
  slipway:cluster: {provider: sandbox}
  slipway:gitops: {variables: {DEBUG: False}, prune: False}
  upcloud:token: ucat_01PLANTED23456789
  shop:token: {secure: "v1:x"}`,
	}))
	stack, err := Enter("dev", "")
	require.NoError(t, err)
	file, err := stack.ReadFile()
	require.NoError(t, err)
	checked, err := stack.Check(file)
	require.NoError(t, err)
	planned, err := checked.Plan(func(*pulumi.Context) error { return nil })
	require.NoError(t, err)
	require.Len(t, planned.Warnings, 2)
	assert.Contains(t, planned.Warnings[0], `gitops.variables.DEBUG: "False" arrives as "false"`)
	assert.Contains(t, planned.Warnings[1], "upcloud:token: holds a token in plain text")
	assert.NotContains(t, planned.Warnings[1], "PLANTED")
}
