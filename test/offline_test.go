package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/report"
	"github.com/slipway-platform/slipway/test/harness"
)

func TestPlanIsStableAndComplete(t *testing.T) {
	t.Parallel()
	for _, stack := range []string{"dev", "sandbox"} {
		for _, format := range report.Formats {
			first, stderr, err := offline(t, "plan", "--stack", stack, "--format", format)
			require.NoError(t, err, stderr)
			second, _, err := offline(t, "plan", "--config-file", "Pulumi."+stack+".yaml", "--format", format)
			require.NoError(t, err)
			assert.Equal(t, first, second)
			assert.Contains(t, first, "ingress-service")
			if format != "json" {
				continue
			}
			var p plan.Plan
			require.NoError(t, json.Unmarshal([]byte(first), &p))
			urns := map[string]bool{}
			for _, resource := range p.Resources {
				urns[resource.URN] = true
			}
			for _, resource := range p.Resources {
				for _, dependency := range resource.DependsOn {
					assert.True(t, urns[dependency], "%s depends on %s", resource.URN, dependency)
				}
			}
		}
	}
}

func TestProblemsGoToStderrBeforeAnythingHappens(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "stack.yaml")
	const twoProblems = "config:\n  slipway:cluster: {provider: kind, version: 1.30, size: 3}\n"
	require.NoError(t, os.WriteFile(file, []byte(twoProblems), 0o600))
	for _, command := range []string{"validate", "plan"} {
		stdout, stderr, err := offline(t, command, "--config-file", file)
		require.Error(t, err)
		assert.Empty(t, stdout)
		assert.Contains(t, stderr, "2 problems")
	}
	for message, args := range map[string][]string{
		"name a stack with --stack; this project has: dev": {"validate"},
		"Pulumi.nope.yaml does not exist":                  {"up", "--stack", "nope"},
		`"xml" is not allowed`:                             {"plan", "--stack", "dev", "--format", "xml"},
	} {
		_, stderr, err := offline(t, args...)
		require.Error(t, err)
		assert.Contains(t, stderr, message)
	}
}

func TestThePublicPassphraseGuardsNoRealCluster(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "dev", "slipway:cluster: {provider: existing, existing: {kubeconfig: k, context: c}}")
	assert.Contains(t, p.Fail("up"), "public passphrase")

	p = harness.NewProject(t, "prod", "slipway:cluster: {provider: existing, existing: {kubeconfig: k, context: c}}")
	p.Env = append(p.Env, "PULUMI_CONFIG_PASSPHRASE="+config.PublicPassphrase)
	assert.Contains(t, p.Fail("up", "--yes"), "public passphrase")
}

func TestMalformedTokenStopsBeforeAnyResource(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "sandbox", chartless{token: "planted, but no token"}.String())
	assert.Contains(t, p.Fail("up"), "tunnel.token: the value is not a tunnel token")
	for _, resource := range p.State() {
		assert.EqualValues(t, "pulumi:pulumi:Stack", resource.Type)
	}
	p.AssertNoLeak("planted, but no token")
}
