package test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// The program reads a relative path in its own process, and the Kubernetes plugin reads one in another. Both must
// start from the project, as they do in `up`.
func TestRehearseFindsAProgramsLocalCharts(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "rehearsed-paths", harness.BareSandbox)
	p.Binary = filepath.Join(t.TempDir(), "program")
	require.NoError(t, harness.Build(t.Context(), "./test/standin/localcharts", p.Binary))

	// The project lies in a folder that the test owns, so there is room beside it.
	for _, chart := range []string{"charts/inside", "../beside"} {
		name := filepath.Base(chart)
		harness.WriteFiles(t, filepath.Join(p.Dir, chart), map[string]string{
			"Chart.yaml":           fmt.Sprintf("apiVersion: v2\nname: %s\nversion: 1.0.0\n", name),
			"templates/empty.yaml": fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}\n", name),
		})
	}

	out := p.Run("rehearse")
	assert.Contains(t, out, "The rehearsal passed")
	assert.Subset(t, out.Steps(), []string{"create Release inside", "create Release beside"})
	_, err := os.Stat(filepath.Join(p.Dir, ".pulumi"))
	assert.ErrorIs(t, err, os.ErrNotExist, "the rehearsal's state is kept apart")
}
