package configdoc_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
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
	for sections, valid := range map[string]bool{
		`{"slipway:cluster": {provider: KIND, version: v1.35.8}, "slipway:tunnel": null, "pulumi:tags": {a: b}}`: true,
		`{"slipway:cluster": {provider: kind}, "slipway:ingress": {replicas: "3", enabled: "True"}}`:             true,
		`{"slipway:cluster": {provider: kind}, "slipway:ingress": {proxyProtocolFrom: 10.0.0.1}}`:                true,
		`{"slipway:cluster": {provider: kind}, "slipway:tunnel": {token: {secure: abc}}}`:                        true,
		`{"slipway:cluster": {provider: kind}, "slipway:tunnel": {token: abc}}`:                                  false,
		`{"slipway:cluster": {provider: kind}, "slipway:tunel": {}}`:                                             false,
		`{"slipway:cluster": {provider: kind}, "slipway:ingress": {replicas: 0}}`:                                false,
		`{"slipway:cluster": {provider: kind, version: 1.35}}`:                                                   false,
		`{"slipway:cluster": {provider: kind, pools: {a: {cuont: 1}}}}`:                                          false,
		`{"slipway:cluster": {provider: minikube}}`:                                                              false,
	} {
		bySchema, byDecoder := verdicts(t, "config: "+sections)
		assert.Equal(t, valid, bySchema == nil, "schema on %s: %v", sections, bySchema)
		assert.Equal(t, valid, byDecoder == nil, "decoder on %s: %v", sections, byDecoder)
	}
}

var stackSample = regexp.MustCompile("(?s)```yaml\n(config:\n.*?)```")

func TestStackFilesAndDocSamplesAreValid(t *testing.T) {
	samples := 0
	for _, pattern := range []string{"Pulumi.*.yaml", "README.md", "docs/*.md", "examples/*/README.md", "examples/*/Pulumi.*.yaml"} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			matches := stackSample.FindAllSubmatch(data, -1)
			if filepath.Ext(path) == ".yaml" {
				matches = [][][]byte{{nil, data}}
			}
			for _, match := range matches {
				samples++
				bySchema, byDecoder := verdicts(t, string(match[1]))
				assert.NoError(t, bySchema, path)
				assert.NoError(t, byDecoder, path)
			}
		}
	}
	assert.Greater(t, samples, 2)
}
