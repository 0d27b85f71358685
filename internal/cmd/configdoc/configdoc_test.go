package configdoc_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cmd/configdoc"
)

const root = "../../.."

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := configdoc.Files(root)
	require.NoError(t, err)
	require.Len(t, files, 2)
	for name, want := range files {
		got, err := os.ReadFile(filepath.Join(root, name))
		require.NoError(t, err)
		assert.True(t, bytes.Equal(want, got), "%s is stale; run `make generate`", name)
	}
}

// verdicts returns what the schema and the decoder say of a stack file.
func verdicts(t *testing.T, text string) (bySchema, byDecoder error) {
	t.Helper()
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(root, "docs/stack.schema.json"))
	require.NoError(t, err)
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	require.NoError(t, err)

	path := filepath.Join(t.TempDir(), "Pulumi.test.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	file, err := config.ReadStackFile(path)
	require.NoError(t, err)
	_, byDecoder = file.Stack()
	return schema.Validate(document), byDecoder
}

func TestSchemaAgreesWithDecoder(t *testing.T) {
	const kind = `"slipway:cluster": {provider: kind}, `
	for _, c := range []struct {
		valid    bool
		sections string
	}{
		{true, `"slipway:cluster": {provider: KIND, version: v1.35.8}, "slipway:tunnel": null, "pulumi:tags": {a: b}`},
		{true, kind + `"slipway:ingress": {replicas: "3", enabled: "True"}`},
		{true, kind + `"slipway:ingress": {proxyProtocolFrom: 10.0.0.1}`},
		{true, kind + `"slipway:tunnel": {token: {secure: abc}}`},
		{false, kind + `"slipway:tunnel": {token: abc}`},
		{false, kind + `"slipway:tunel": {}`},
		{false, kind + `"slipway:ingress": {replicas: 0}`},
		{false, `"slipway:cluster": {provider: kind, version: 1.35}`},
		{false, `"slipway:cluster": {provider: kind, pools: {a: {cuont: 1}}}`},
		{false, `"slipway:cluster": {provider: minikube}`},
	} {
		bySchema, byDecoder := verdicts(t, "config: {"+c.sections+"}")
		assert.Equal(t, c.valid, bySchema == nil, "schema on %s: %v", c.sections, bySchema)
		assert.Equal(t, c.valid, byDecoder == nil, "decoder on %s: %v", c.sections, byDecoder)
	}
}

var stackSample = regexp.MustCompile("(?s)```yaml\n(config:\n.*?)```")

// stacksIn returns the text of a stack file, or the samples of stack files in a page.
func stacksIn(t *testing.T, path string) []string {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	if filepath.Ext(path) == ".yaml" {
		return []string{string(data)}
	}
	var samples []string
	for _, match := range stackSample.FindAllStringSubmatch(string(data), -1) {
		samples = append(samples, match[1])
	}
	return samples
}

func TestStackFilesAndDocSamplesAreValid(t *testing.T) {
	patterns := []string{"Pulumi.*.yaml", "README.md", "docs/*.md", "examples/*/README.md", "examples/*/Pulumi.*.yaml"}
	checked := 0
	for _, pattern := range patterns {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			for _, stack := range stacksIn(t, path) {
				if !strings.Contains(stack, config.Namespace+":") {
					continue // It is for a program that has only settings of its own.
				}
				checked++
				bySchema, byDecoder := verdicts(t, stack)
				assert.NoError(t, bySchema, path)
				assert.NoError(t, byDecoder, path)
			}
		}
	}
	assert.Greater(t, checked, 2)
}
