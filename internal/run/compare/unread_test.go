package compare

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/gitbase"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

func TestAnEditOfFilesThatNoResourceHoldsIsNotJudged(t *testing.T) {
	// The project is in a folder of the repository, beside the one that Flux follows.
	const commit = `git init -q; mkdir -p fleet infra/charts/used infra/charts/used-not; cd infra
touch ../fleet/sync.yaml charts/used/values.yaml charts/used-not/values.yaml
git add -A ..; git -c user.name=a -c user.email=a@example.com -c commit.gpgSign=false commit -qm base
`
	settings := &config.Stack{
		Charts: config.Charts{Dir: "./charts/"},
		GitOps: config.GitOps{Enabled: new(true), KustomizationPath: "../fleet"},
	}
	release := plantest.Resource("kubernetes:helm.sh/v3:Release", "a", "chart: ./charts/used")

	for script, want := range map[string]string{
		"echo a > charts/used/values.yaml":     `^charts.dir .*: charts/used/values.yaml\.$`,
		"rm charts/used/values.yaml":           `^charts.dir .*: charts/used/values.yaml\.$`,
		"touch charts/used/1 charts/used/2":    `^charts.dir .*: charts/used/1, charts/used/2\.$`,
		"echo a > ../fleet/sync.yaml":          `^gitops.kustomizationPath .*: ../fleet/sync.yaml\.$`,
		"echo a > charts/used-not/values.yaml": `^$`,
		"touch charts/used/values.yaml":        `^$`,
	} {
		t.Run(script, func(t *testing.T) {
			shell := exec.CommandContext(t.Context(), "sh", "-ec", commit+script)
			shell.Dir = t.TempDir()
			output, err := shell.CombinedOutput()
			require.NoError(t, err, "%s", output)
			tree, err := gitbase.Checkout(t.Context(), filepath.Join(shell.Dir, "infra"), "HEAD")
			require.NoError(t, err)
			defer tree.Close()

			edits, err := unreadEdits(t.Context(), tree, unreadInputs(settings, []plan.Resource{release}))
			require.NoError(t, err)
			said := ""
			for _, e := range edits {
				said += e.Key + " " + e.Unknown
			}
			assert.Regexp(t, want, said)
		})
	}
}
