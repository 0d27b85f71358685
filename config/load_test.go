package config_test

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

type noResources struct{}

func (noResources) NewResource(pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return "", nil, nil
}
func (noResources) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

// load runs Load as the engine would: values are decrypted, and whole keys are marked secret.
func load(t *testing.T, stackFile string, values map[string]string, secretKeys ...string) (*config.Stack, error) {
	t.Helper()
	values["slipway:cluster"] = `{"provider": "sandbox"}`
	handed, err := json.Marshal(values)
	require.NoError(t, err)
	t.Setenv(pulumi.EnvConfig, string(handed))
	projectDir := filepath.Dir(writeFile(t, stackFile))
	asTheEngine := func(info *pulumi.RunInfo) {
		info.ConfigSecretKeys = secretKeys
		info.RootDirectory = projectDir
	}

	var stack *config.Stack
	var loadErr error
	err = pulumi.RunErr(func(ctx *pulumi.Context) error {
		stack, loadErr = config.Load(ctx)
		return nil
	}, pulumi.WithMocks("slipway", "test", noResources{}), asTheEngine)
	require.NoError(t, err)
	return stack, loadErr
}

func TestLoadTellsSecretsFromPlainText(t *testing.T) {
	const key = "slipway:tunnel"
	values := map[string]string{key: `{"token": "` + validToken + `", "tier": "edge"}`}

	s, err := load(t, `config: {"slipway:tunnel": {token: {secure: x}, tier: edge}}`, values, key)
	require.NoError(t, err)
	assert.Equal(t, validToken, string(s.Tunnel.Token))

	_, err = load(t, "", values, key)
	require.NoError(t, err, "config from an environment or another file")

	_, err = load(t, "", values)
	require.ErrorContains(t, err, "tunnel.token: is a secret stored in plain text")

	_, err = load(t, `config: {"slipway:tunnel": {token: `+validToken+`, tier: {secure: x}}}`, values, key)
	require.ErrorContains(t, err, "tunnel.token: is a secret stored in plain text",
		"another secret in the section is no cover")
	assert.ErrorContains(t, err, "tunnel.tier: is encrypted")
}

func TestLoadNoticesUnknownAndEmptySections(t *testing.T) {
	_, err := load(t, "", map[string]string{"slipway:ingres": "{}", "slipway:tunnel": ""})
	assert.EqualError(t, err, "1 problem in the configuration:\n  ingres: unknown key; did you mean \"ingress\"?")
}

// Whatever stands under the known keys, the answer is a stack or a list of problems, the same each time.
func TestAnyInputGivesAStackOrProblems(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{
		"provider", "pools", "kind", "existing", "count", "names", "role", "taints", "portMappings", "hostPort", "podCIDR",
		"routes", "hostname", "token", "credentials", "tcp", "port", "service", "enabled", "tlsSecret", "key", "secure",
	}
	leaves := []any{
		nil, "", "kind", "sandbox", "existing", "a/b:80", "10.0.0.0/30", "::1", "x:NoSchedule", true, -1, 0, 3, 1.5, 1e30,
	}
	var tree func(depth int) any
	tree = func(depth int) any {
		n := random.IntN(6)
		switch {
		case depth == 0 || n < 2:
			return leaves[random.IntN(len(leaves))]
		case n == 2:
			return []any{tree(depth - 1), tree(depth - 1)}
		}
		section := map[string]any{}
		for range random.IntN(5) {
			section[keys[random.IntN(len(keys))]] = tree(depth - 1)
		}
		return section
	}
	for range 2000 {
		cluster := map[string]any{"provider": leaves[2+random.IntN(3)], keys[random.IntN(len(keys))]: tree(3)}
		file := config.File{Values: map[string]string{}}
		sections := map[string]any{"cluster": cluster, "ingress": tree(random.IntN(4)), "tunnel": tree(random.IntN(4))}
		for name, section := range sections {
			data, err := json.Marshal(section)
			require.NoError(t, err)
			file.Values["slipway:"+name] = string(data)
		}
		stack, err := file.Stack()
		require.NotEqual(t, stack == nil, err == nil, file.Values)
		again, errAgain := file.Stack()
		require.Equal(t, err, errAgain, file.Values)
		require.Equal(t, stack, again, file.Values)
	}
}

func TestAStackFileIsReadAsItsProjectHasIt(t *testing.T) {
	read := func(text string) *config.File {
		const project = `{name: acme, runtime: go, ` +
			`config: {team: blue, size: {default: 1}, "slipway:cluster": {value: {provider: sandbox}}}}`
		file, err := readInProject(t, project, text)
		require.NoError(t, err)
		return file
	}
	file := read(`config: {"acme:size": "3"}`)
	want := map[string]string{"acme:team": "blue", "acme:size": "3", "slipway:cluster": `{"provider":"sandbox"}`}
	assert.Equal(t, want, file.Values)
	_, err := file.Stack()
	require.NoError(t, err)

	for _, key := range []string{"ingress", "acme:ingress"} {
		_, err = read(`config: {"` + key + `": {enabled: false}}`).Stack()
		assert.ErrorContains(t, err, "acme:ingress: would be ignored; write slipway:ingress")
	}
}

func TestAStackFileMustSetWhatItsProjectRequires(t *testing.T) {
	const project = `{name: acme, runtime: go, config: {team: {type: string}, size: {type: integer}}}`

	_, err := readInProject(t, project, `config: {"acme:team": blue}`)
	require.ErrorContains(t, err, "Pulumi.yaml requires; set size")

	_, err = readInProject(t, project, `environment: [shared]`)
	assert.NoError(t, err, "an environment may set them")
}

func readInProject(t *testing.T, project, stack string) (*config.File, error) {
	t.Helper()
	path := writeFile(t, stack)
	require.NoError(t, os.WriteFile(filepath.Join(filepath.Dir(path), "Pulumi.yaml"), []byte(project), 0o600))
	return config.ReadStackFile(path)
}
