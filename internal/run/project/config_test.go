package project

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumiconfig "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
)

// planOf plans a program on a stack file of the project "shop".
func planOf(t *testing.T, stackFile string, program pulumi.RunFunc) error {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte("name: shop\nruntime: go\n"), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.prod.yaml"), []byte(stackFile), 0o600))
	t.Chdir(dir)

	stack, err := Enter("prod", "")
	require.NoError(t, err)
	file, err := stack.ReadFile()
	require.NoError(t, err)
	checked, err := stack.Check(file)
	if err != nil {
		return err
	}
	_, err = checked.Plan(program)
	return err
}

func TestOnlyAProgramThatLoadsSettingsNeedsThem(t *testing.T) {
	readsNothing := func(*pulumi.Context) error { return nil }
	loadsSettings := func(ctx *pulumi.Context) error {
		_, err := config.Load(ctx)
		return err
	}
	assert.NoError(t, planOf(t, "", readsNothing))
	assert.NoError(t, planOf(t, "config: {shop:cluster: mine}", readsNothing))
	assert.ErrorContains(t, planOf(t, "config: {slipway:ingres: {}}", readsNothing), "ingres: unknown key")

	for stackFile, problem := range map[string]string{
		"": "cluster.provider: is required",
		"config: {slipwya:cluster: {provider: kind}}": "unknown prefix",
		"config: {shop:cluster: {provider: kind}}":    "would be ignored",
		"slipway:cluster: {provider: kind}":           "stands outside `config:`",
	} {
		assert.ErrorContains(t, planOf(t, stackFile, loadsSettings), problem)
	}
}

func TestAProgramsOwnSecretsArriveSealed(t *testing.T) {
	const stackFile = `config:
  shop:token: {secure: "v1:a"}
  shop:database: {port: 5432, passwords: [{secure: "v1:b"}]}
  shop:plain: '{"b": 1, "a": 2}'
`
	var token, plain string
	var database struct {
		Port      int
		Passwords []config.Secret
	}
	err := planOf(t, stackFile, func(ctx *pulumi.Context) error {
		own := pulumiconfig.New(ctx, "")
		token = own.Get("token")
		plain = own.Get("plain")
		return own.GetObject("database", &database)
	})
	require.NoError(t, err)
	assert.True(t, config.Secret(token).Sealed())
	assert.True(t, database.Passwords[0].Sealed())
	assert.Equal(t, 5432, database.Port)
	assert.Equal(t, `{"b": 1, "a": 2}`, plain) //nolint:testifylint // The text itself must not change.
}

func TestAFailureIsLeftToTheEngineOnlyIfASecretMayBeItsCause(t *testing.T) {
	const withSecret = `config: {shop:key: {secure: "v1:a"}}`
	cases := map[string]struct {
		stackFile   string
		failure     error
		needsEngine bool
	}{
		"a secret":            {stackFile: withSecret, failure: errors.New("no key"), needsEngine: true},
		"no secret":           {stackFile: "config: {shop:key: plain}", failure: errors.New("no key")},
		"a provider's secret": {stackFile: `config: {cloud:token: {secure: "v1:a"}}`, failure: errors.New("no key")},
		"a bad setting":       {stackFile: withSecret, failure: config.Problems{{Path: "ingress.domain"}}},
	}
	for name, test := range cases {
		err := planOf(t, test.stackFile, func(*pulumi.Context) error { return test.failure })
		require.ErrorContains(t, err, test.failure.Error(), name)
		assert.Equal(t, test.needsEngine, errors.Is(err, plan.ErrNeedsEngine), name)
	}
}
