package test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestAnOutdatedBinaryGivesWayToTheSource(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "staging", harness.BareSandbox)
	p.Env = append(p.Env, "SLIPWAY_HOME="+p.Mkdir("home"))
	p.WriteFile("Pulumi.yaml", "name: slipway\nruntime: {name: go, options: {binary: bin/slipway}}\n")
	p.WriteFile("go.mod", "module github.com/slipway-platform/slipway\n\ngo 1.24\n")
	asPulumiDoes := func() (harness.Output, error) { return p.Exec("env", "PULUMI_MONITOR=127.0.0.1:1", p.Binary) }

	p.WriteFile("main.go", "package main\n\nfunc main() { missing() }\n")
	assert.Contains(t, p.Fail("up", "--yes"), "was built from other source")
	out, err := asPulumiDoes()
	require.Error(t, err)
	assert.Contains(t, out, "undefined: missing")

	p.WriteFile("main.go", "package main\n\nfunc main() { print(\"the teammate's program\") }\n")
	for _, command := range []string{"up", "preview", "destroy", "plan"} {
		assert.Contains(t, p.Run(command), "the teammate's program", command)
	}
	out, err = asPulumiDoes()
	require.NoError(t, err)
	assert.Contains(t, out, "the teammate's program")
}
