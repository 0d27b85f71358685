//go:build upcloud

package upcloud

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/upcloud/official"
)

// pulumiType is the part of a Pulumi package schema that describes a value.
type pulumiType struct {
	Type                        string
	Ref                         string `json:"$ref"`
	Items, AdditionalProperties *pulumiType
	Properties, InputProperties map[string]pulumiType
	Required, RequiredInputs    []string
}

type pulumiSchema struct{ Resources, Types map[string]pulumiType }

// problems lists the ways in which a value does not fit a type of the schema.
func (s pulumiSchema) problems(path string, value any, t pulumiType) []string {
	var found []string
	if t.Ref != "" {
		t = s.Types[strings.TrimPrefix(t.Ref, "#/types/")]
	}
	var got string
	switch node := value.(type) {
	case string:
		got = "string"
		if node == plan.Unknown || node == plan.Secret {
			return nil
		}
	case bool:
		got = "boolean"
	case float64:
		got = "integer"
	case []any:
		got = "array"
		if t.Items != nil {
			for i, entry := range node {
				found = append(found, s.problems(fmt.Sprintf("%s[%d]", path, i), entry, *t.Items)...)
			}
		}
	case map[string]any:
		got = "object"
		for key, child := range node {
			property, known := t.Properties[key]
			if t.AdditionalProperties != nil {
				property = *t.AdditionalProperties
				known = true
			}
			if !known {
				found = append(found, path+"."+key+" is unknown")
				continue
			}
			found = append(found, s.problems(path+"."+key, child, property)...)
		}
		for _, key := range t.Required {
			// The schema demands a route's type, which the API refuses.
			if node[key] == nil && (key != "type" || !strings.Contains(path, "staticRoute")) {
				found = append(found, path+"."+key+" is missing")
			}
		}
	}
	if got != t.Type {
		found = append(found, fmt.Sprintf("%s is %s, not %s", path, got, t.Type))
	}
	return found
}

// pluginSchema reads the file that SLIPWAY_UPCLOUD_SCHEMA names, or else asks the official plugin.
func pluginSchema(t *testing.T) []byte {
	t.Helper()
	const setting = "SLIPWAY_UPCLOUD_SCHEMA"
	if path := os.Getenv(setting); path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(harness.Root, path)
		}
		data, err := os.ReadFile(path)
		require.NoError(t, err, setting)
		return data
	}
	plugin, err := official.Find()
	require.NoError(t, err)
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), harness.Engine.Executable, "package", "get-schema", plugin.Path)
	cmd.Dir = t.TempDir() // away from the project, whose own plugin it would load
	cmd.Env = append(os.Environ(), "PULUMI_SKIP_UPDATE_CHECK=true")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	require.NoError(t, err, "asking %s for its schema: %s", plugin, &stderr)
	return out
}

// These stacks use the settings that the examples lack. The verb in managed takes the settings of its pool.
const (
	legacyNetwork = `slipway:cluster: {provider: upcloud}
slipway:upcloud:
  zone: fi-hel2
  pools:
    control: {role: control-plane, count: 3, plan: PREMIUM-2xCPU-4GB}
    apps: {count: 2, plan: PREMIUM-4xCPU-8GB}
  loadBalancer: {legacyNetwork: true}
  clusterCredentials: {username: cluster, password: {secure: x}}
slipway:firewall: {apiAllow: [198.18.200.0/24], sshAllow: [198.18.200.7]}`

	managed = `slipway:cluster: {provider: uks}
slipway:upcloud: {zone: fi-hel2, pools: {apps: {%s}}}
slipway:firewall: {apiAllow: [198.18.200.0/24]}`
)

func TestUpCloudInputsFitThePluginsSchema(t *testing.T) {
	t.Parallel()
	var schema pulumiSchema
	require.NoError(t, json.Unmarshal(pluginSchema(t), &schema))
	check := func(token string, inputs map[string]any) []string {
		r := schema.Resources[token]
		inputType := pulumiType{Type: "object", Properties: r.InputProperties, Required: r.RequiredInputs}
		return schema.problems(token, inputs, inputType)
	}
	badInputs := map[string]any{"size": "1", "title": "a", "colour": "red"}
	require.Len(t, check("upcloud:index/storage:Storage", badInputs), 3, "the check must be able to fail")

	var resources []plan.Resource
	for _, file := range []string{"Pulumi.prod.yaml", "examples/upcloud/Pulumi.everything.yaml"} {
		stdout, stderr, err := harness.Offline(t, "plan", "--format", "json", "--config-file", file)
		require.NoError(t, err, stderr)
		var p plan.Plan
		require.NoError(t, json.Unmarshal([]byte(stdout), &p))
		resources = append(resources, p.Resources...)
	}
	for _, stack := range []string{
		legacyNetwork,
		fmt.Sprintf(managed, `cpu: 2, memory: 4096, taints: ["a=b:PreferNoSchedule"]`),
		fmt.Sprintf(managed, "plan: CLOUDNATIVE-2xCPU-4GB"),
	} {
		resources = append(resources, harness.PlanOf(t, stack).Resources...)
	}
	tokens := map[string]bool{}
	for _, r := range resources {
		if !strings.HasPrefix(r.Type, "upcloud:") {
			continue
		}
		tokens[r.Type] = true
		assert.Empty(t, check(r.Type, r.Inputs), r.URN)
	}
	assert.Len(t, tokens, 23)
}
