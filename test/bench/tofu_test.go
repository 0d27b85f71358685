package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/toolchain"
	"github.com/slipway-platform/slipway/test/harness"
)

const provider = "registry.terraform.io/hashicorp/kubernetes"

// mainFile takes the provider's source and the path of the kubeconfig.
const mainFile = `terraform {
  required_providers {
    kubernetes = {source = %q}
  }
}
provider "kubernetes" {
  config_path = %q
}
`

type object = map[string]any

// block is a part of a provider's schema.
type block struct {
	Attributes map[string]json.RawMessage
	BlockTypes map[string]struct{ Block block } `json:"block_types"`
}

// openTofu deploys the objects in the plan's order. It uses the provider's typed resources, which are faster than its
// manifests.
func openTofu(b *testing.B, project *harness.Project, kubeconfig string, objects []plan.Resource) contender {
	bin, err := toolchain.Conda(b.Context(), harness.Say, "opentofu-1.11.5",
		"opentofu=1.11.5", "terraform-provider-kubernetes=3.1.0")
	require.NoError(b, err)
	settings := project.WriteFile("tofu/empty.tfrc", "")
	tofu := func(args ...string) string {
		command := []string{"TF_CLI_CONFIG_FILE=" + settings, filepath.Join(bin, "tofu"), "-chdir=tofu"}
		return run(b, project, "env", append(command, args...)...)
	}
	project.WriteFile("tofu/main.tf", fmt.Sprintf(mainFile, provider, kubeconfig))
	tofu("init", "-plugin-dir", filepath.Join(bin, "..", "plugins"))
	var schemas struct {
		Providers map[string]struct {
			Resources map[string]struct{ Block block } `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	require.NoError(b, json.Unmarshal([]byte(tofu("providers", "schema", "-json")), &schemas))

	typeOf := func(resource plan.Resource) string { return "kubernetes_" + snake(resource.Kind()) + "_v1" }
	addresses, resources := map[string]string{}, map[string]object{}
	for _, resource := range objects {
		addresses[resource.URN] = typeOf(resource) + "." + resource.Name
		resources[typeOf(resource)] = object{}
	}
	for _, resource := range objects {
		schema := schemas.Providers[provider].Resources[typeOf(resource)].Block
		body := translate(b, resource.Inputs, schema, true)
		after := []string{}
		for _, urn := range resource.DependsOn {
			if address, ok := addresses[urn]; ok {
				after = append(after, address)
			}
		}
		body["depends_on"] = after
		resources[typeOf(resource)][resource.Name] = body
	}
	data, err := json.Marshal(object{"resource": resources})
	require.NoError(b, err)
	project.WriteFile("tofu/objects.tf.json", string(data))
	return contender{
		name:    "tofu",
		apply:   func() { tofu("apply", "-auto-approve") },
		destroy: func() { tofu("destroy", "-auto-approve") },
	}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func snake(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")) }

// unknownToTofu are the fields that the provider has no place for.
var unknownToTofu = map[string]bool{"unhealthyPodEvictionPolicy": true}

// translate renames an object's fields as the schema has them: in snake case, and a list of blocks in the singular.
func translate(b *testing.B, fields object, schema block, top bool) object {
	body := object{}
	for key, value := range fields {
		name := strings.Replace(snake(key), "string_data", "data", 1)
		nested, isBlock := schema.BlockTypes[name]
		if singular, ok := schema.BlockTypes[strings.TrimSuffix(name, "s")]; ok && !isBlock {
			name, nested, isBlock = strings.TrimSuffix(name, "s"), singular, true
		}
		list, isList := value.([]any)
		switch {
		case top && (key == "apiVersion" || key == "kind"), unknownToTofu[key]:
			// The field is left out.
		case !isBlock:
			if schema.Attributes[name] == nil {
				b.Errorf("the provider has no field for %s", key)
			}
			body[name] = value
		case isList:
			blocks := []object{}
			for _, item := range list {
				blocks = append(blocks, translate(b, item.(object), nested.Block, false))
			}
			body[name] = blocks
		default:
			body[name] = translate(b, value.(object), nested.Block, false)
		}
	}
	return body
}
