package rehearsal

import (
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
)

func TestTheThrowawayProjectKeepsANameThatLooksLikeANumber(t *testing.T) {
	for _, name := range []string{"010", "1.10", "true", "null"} {
		dir := t.TempDir()
		require.NoError(t, writeProject(dir, "/a: #b", plan.Stack{Project: name, Name: "prod"}))
		project, err := workspace.LoadProject(filepath.Join(dir, "Pulumi.yaml"))
		require.NoError(t, err)
		assert.Equal(t, name, project.Name.String())
		assert.Equal(t, "/a: #b", project.Main)
	}
}
