package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// Under plain Pulumi, the engine parses the stack file before the program starts.
func TestEveryCommandRefusesAFileThatPulumiWouldMisread(t *testing.T) {
	t.Parallel()
	plain := filepath.Join(t.TempDir(), "plain")
	require.NoError(t, harness.Build(t.Context(), "./test/standin/plain", plain))
	const cluster = "slipway:cluster: {provider: sandbox, pools: {apps: {labels: {rack: 010}}}}"
	p := harness.NewProject(t, "inputs", "")
	p.Shell("mkdir stacks; echo 'stackConfigDir: stacks' >>Pulumi.yaml; mv Pulumi.yaml Pulumi.yml")
	configure := func(config, rest string) {
		p.Configure(config)
		p.Shell(`{ cat Pulumi.inputs.yaml; printf %s "$1"; } >stacks/Pulumi.inputs.yml; rm Pulumi.inputs.yaml`, rest)
	}
	configure("slipway:cluster: {provider: sandbox}", "")
	p.Pulumi("stack", "init")

	for refusal, rest := range map[string]string{
		`labels.rack: "010" would arrive as "8"; quote it`: "",
		"has a second YAML document":                       "---\nconfig: {}\n",
	} {
		configure(cluster, rest)
		for _, command := range [][]string{{"validate"}, {"plan"}, {"up", "--yes"}} {
			assert.Contains(t, p.Fail(command...), refusal, command)
		}
		out, err := p.Exec(plain, p.Stack)
		assert.Error(t, err)
		assert.Contains(t, out, refusal)
	}
}

func TestAPlanHidesTheSecretsThatAFileHasInPlainText(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "inputs", "slipway:cluster: {provider: kind}")
	base := filepath.Join(p.Dir, "base.yaml")
	require.NoError(t, os.Rename(filepath.Join(p.Dir, "Pulumi.inputs.yaml"), base))
	p.Configure(`slipway:cluster: {provider: kind}
slipway:gitops: {url: "https://a.example/r", variables: {DB: "postgres://me:planted-1@db", MOTD: "a\e[2Jb"}}
slipway:ingress: {service: {annotations: {hook: "https://a.example/?token=planted-2"}}}`)
	for _, format := range []string{"text", "markdown", "json"} {
		out := p.Run("plan", "--format", format, "--base-config-file", base)
		assert.Contains(t, out, "gitops.variables.DB: holds a login in a URL", format)
		assert.NotContains(t, out, "planted", format)
		assert.NotContains(t, out, "\x1b", format)
	}
	assert.Contains(t, p.Run("plan", "--format", "json"), `"DB": "[secret]"`)
}
