//go:build release

package release

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/test/harness"
)

// Without the refusal, the new resource would adopt the namespace, and the old one would then delete it.
func TestRenamingAResourceOfYourOwnLosesNothing(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "own")
	require.NoError(t, harness.Build(t.Context(), "./test/standin/own", program))
	project := harness.NewProject(t, "sandbox", harness.BareSandbox)
	project.Binary = program
	project.Env = append(project.Env, "RESOURCE_NAME=old")
	project.Run("up")

	project.Env = append(project.Env, "RESOURCE_NAME=new")
	assert.Contains(t, project.Fail("up"), "Namespace shop is already in the cluster; if you renamed its resource")
	namespace, err := project.Client().CoreV1().Namespaces().Get(t.Context(), "shop", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Nil(t, namespace.DeletionTimestamp)
}
