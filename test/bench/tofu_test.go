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

type object = map[string]any

// block is a part of a provider's schema.
type block struct {
	Attributes map[string]json.RawMessage
	BlockTypes map[string]struct{ Block block } `json:"block_types"`
}

// openTofu gets the provider's typed resources, which are faster than its manifests, with the plan's dependencies.
func openTofu(b *testing.B, p *harness.Project, kubeconfig string, objects []plan.Resource) contender {
	bin, err := toolchain.Conda(b.Context(), harness.Say, "opentofu-1.11.5", "opentofu=1.11.5", "terraform-provider-kubernetes=3.1.0")
	require.NoError(b, err)
	settings := p.WriteFile("tofu/empty.tfrc", "")
	tofu := func(args ...string) string {
		return run(b, p, "env", append([]string{"TF_CLI_CONFIG_FILE=" + settings, filepath.Join(bin, "tofu"), "-chdir=tofu"}, args...)...)
	}
	p.WriteFile("tofu/main.tf", fmt.Sprintf("terraform {\n required_providers {\n kubernetes = {source = %q}\n}\n}\nprovider \"kubernetes\" {\n config_path = %q\n}\n", provider, kubeconfig))
	tofu("init", "-plugin-dir", filepath.Join(bin, "..", "plugins"))
	var schemas struct {
		Providers map[string]struct {
			Resources map[string]struct{ Block block } `json:"resource_schemas"`
		} `json:"provider_schemas"`
	}
	require.NoError(b, json.Unmarshal([]byte(tofu("providers", "schema", "-json")), &schemas))

	typeOf := func(r plan.Resource) string { return "kubernetes_" + snake(r.Kind()) + "_v1" }
	addresses, resources := map[string]string{}, map[string]object{}
	for _, r := range objects {
		addresses[r.URN], resources[typeOf(r)] = typeOf(r)+"."+r.Name, object{}
	}
	for _, r := range objects {
		body, after := translate(b, r.Inputs, schemas.Providers[provider].Resources[typeOf(r)].Block, true), []string{}
		for _, urn := range r.DependsOn {
			if address, ok := addresses[urn]; ok {
				after = append(after, address)
			}
		}
		body["depends_on"], resources[typeOf(r)][r.Name] = after, body
	}
	data, err := json.Marshal(object{"resource": resources})
	require.NoError(b, err)
	p.WriteFile("tofu/objects.tf.json", string(data))
	return contender{"tofu", func() { tofu("apply", "-auto-approve") }, func() { tofu("destroy", "-auto-approve") }}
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
		switch list, isList := value.([]any); {
		case top && (key == "apiVersion" || key == "kind"), unknownToTofu[key]:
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
