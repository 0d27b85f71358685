package test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

func TestPlanAgainstARevision(t *testing.T) {
	t.Parallel()
	c := harness.NewCheckout(t, production)
	assert.Contains(t, c.Run("plan", "--base", "HEAD", "--fail-on", "change"), "No resource changes.")
	assert.Contains(t, c.Fail("plan", "--base", "nope"), `--base: "nope" is not a commit here`)
	assert.Contains(t, c.Fail("plan", "--base", ""), "the base is empty")

	// This script prints everything in which planning against a revision could leave a trace.
	const traces = `git --no-optional-locks status --porcelain --ignored
git worktree list
git stash list
cksum .git/index
ls tmp`
	c.Configure(edited(t, production, "upcloud: {pools: {apps: {count: 2}}}"))
	before := c.Shell(traces)
	out := c.Run("plan", "--base", "main")
	assert.Contains(t, out, "delete Server machines-apps-3")
	assert.NotContains(t, out, "Building", "only the stack file differs")
	assert.Equal(t, before, c.Shell(traces))

	t.Run("the stack files have moved", func(t *testing.T) {
		moved := harness.NewCheckout(t, production)
		moved.Configure(edited(t, production, "upcloud: {pools: {apps: {count: 2}}}"))
		moved.Shell(`mkdir stacks bin; mv Pulumi.*.yaml stacks; echo 'stackConfigDir: stacks' >>Pulumi.yaml
cp "$1" bin/slipway`, harness.Binary)
		assert.Contains(t, moved.Run("plan", "--base", "HEAD"), "machines-apps-3")
		moved.Shell("make -o build report")
		assert.Contains(t, moved.Shell("cat bin/reports/prod.plan.md"), "Servers are deleted")
		assert.NoFileExists(t, filepath.Join(moved.Dir, "bin/reports/0-gone.md"))
	})

	t.Run("a chart in charts.dir is edited", func(t *testing.T) {
		vendored := harness.NewCheckout(t, edited(t, production, "charts: {dir: vendored}"))
		require.NoError(t, os.CopyFS(filepath.Join(vendored.Dir, "vendored"), os.DirFS(harness.StandInCharts(t).Dir)))
		vendored.Commit()
		vendored.WriteFile("vendored/traefik/templates/more.yaml", "")
		out := vendored.Fail("plan", "--base", "HEAD", "--fail-on", "not-judged")
		assert.Contains(t, out, "a plan does not judge them: vendored/traefik/templates/more.yaml.")
	})

	t.Run("the base has another program, and files that Git ignores", func(t *testing.T) {
		require.NoError(t, os.CopyFS(filepath.Join(c.Dir, "charts"), os.DirFS(harness.StandInCharts(t).Dir)))
		c.Configure(edited(t, production, "charts: {dir: charts}"))
		c.Shell(`sed -i.old 's/4 \* 3600/3600/' components/machines/loadbalancer.go; rm components/machines/*.old`)
		c.Commit()
		c.Shell("git checkout -q HEAD~ components")
		out := c.Run("plan", "--base", "HEAD")
		assert.Contains(t, out, "properties.timeoutClient: 3600 -> 14400")
		assert.Contains(t, out, "Resources: 6 to update. Some changes were not judged")

		c.Configure(edited(t, production, "charts: {dir: charts}\ningress: {replicas: 4}"))
		out = c.Fail("plan", "--base", "HEAD", "--fail-on", "not-judged")
		assert.Regexp(t, `(?s)No edit of a slipway: key explains these changes: Loadbalancer.*ingress.replicas: adds 4`, out)
		assert.NotRegexp(t, `explains.*Release`, out)
		c.Configure(edited(t, production, "charts: {dir: charts}"))
	})

	t.Run("make report", func(t *testing.T) {
		c.Shell("git reset -q --hard HEAD~")
		c.Configure(edited(t, production, "upcloud: {pools: {apps: {count: 2}}}"))
		c.WriteFile("Pulumi.new.yaml", "config: {slipway:cluster: {provider: kind}}")
		c.Shell(`mkdir bin; cp "$1" bin/slipway`, harness.Binary)
		c.Shell("make -o build report")
		assert.Regexp(t,
			`(?s)stack dev\s+No resource.*stack new\s+A new stack.*stack prod.*Servers are deleted.*stack sandbox`,
			c.Shell("cat bin/reports/*"))
		_, err := c.Exec("make", "-o", "build", "report", "FAIL_ON=replace,delete")
		require.Error(t, err)

		c.Shell("git checkout -q Pulumi.prod.yaml; rm Pulumi.dev.yaml")
		out, err := c.Exec("make", "-o", "build", "report", "FAIL_ON=delete")
		require.Error(t, err)
		assert.Contains(t, out, "`Pulumi.dev.yaml` is gone")

		c.WriteFile("Pulumi.new.yaml", "config: {slipway:cluster: {provider: none}}")
		_, err = c.Exec("make", "-o", "build", "report")
		require.Error(t, err)
		assert.Regexp(t, "(?s)no plan of stack `new`: it failed.*stack prod", c.Shell("cat bin/reports/*"))
	})
}
