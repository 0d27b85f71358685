package upstream

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/slipway-platform/slipway/internal/addon/chart"
)

// Chart is a chart's default values and, if it has one, its schema.
type Chart struct {
	defaults chart.Values
	schema   *jsonschema.Schema
}

// LoadChart reads a chart from a folder that is laid out like charts.dir.
func LoadChart(t *testing.T, dir string, pin chart.Pin) Chart {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, pin.Name, "values.yaml"))
	require.NoError(t, err)
	var loaded Chart
	require.NoError(t, yaml.Unmarshal(data, &loaded.defaults))

	file, err := os.Open(filepath.Join(dir, pin.Name, "values.schema.json"))
	if os.IsNotExist(err) {
		return loaded
	}
	require.NoError(t, err)
	defer file.Close()
	document, err := jsonschema.UnmarshalJSON(file)
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("values.json", document))
	loaded.schema, err = compiler.Compile("values.json")
	require.NoError(t, err)
	return loaded
}

// AssertValuesFit checks every planned release of the given charts, which are in dir.
func (p Plans) AssertValuesFit(t *testing.T, dir string, pins ...chart.Pin) {
	t.Helper()
	for _, pin := range pins {
		upstream := LoadChart(t, dir, pin)
		assert.NotEmpty(t, p.Releases[pin.Name], "no stack has %s", pin.Name)
		for _, release := range p.Releases[pin.Name] {
			assert.Empty(t, upstream.Problems(release.Inputs["values"].(chart.Values)), "%s: %s", release.Stack, pin.Name)
		}
		t.Logf("checked %d releases of %s", len(p.Releases[pin.Name]), pin.Name)
	}
}

// Problems validates the values as Helm does. It also requires each key to exist in the chart, as few schemas do.
func (c Chart) Problems(values chart.Values) []string {
	found := unknownKeys("", values, c.defaults, c.schema)
	if c.schema != nil {
		if err := c.schema.Validate(chart.Merge(c.defaults, values)); err != nil {
			found = append(found, err.Error())
		}
	}
	return found
}

func unknownKeys(path string, values, defaults chart.Values, schema *jsonschema.Schema) []string {
	for schema != nil && schema.Ref != nil {
		schema = schema.Ref
	}
	var properties map[string]*jsonschema.Schema
	if schema != nil {
		properties = schema.Properties
	}
	if len(defaults)+len(properties) == 0 || strings.HasSuffix(path, "nodeSelector.") {
		return nil // This map takes any key.
	}
	var unknown []string
	for key, value := range values {
		like := key
		if path == "ports." || path == "gateway.listeners." {
			like = "web" // Each of Traefik's named entries has the keys of this one.
		}
		fallback, inDefaults := defaults[like]
		// A listener's certificateRefs is in the template and in a comment only.
		if !inDefaults && properties[like] == nil && path+key != "gateway.listeners.websecure.certificateRefs" {
			unknown = append(unknown, path+key)
		} else if child, ok := value.(chart.Values); ok {
			under, _ := fallback.(chart.Values)
			unknown = append(unknown, unknownKeys(path+key+".", child, under, properties[like])...)
		}
	}
	return unknown
}
