//go:build seeds

package test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/test/harness"
)

// A cut rarely falls between Helm's install and the engine's record of it, so this test writes that state itself.
func TestARunAdoptsTheReleaseOfAKilledOne(t *testing.T) {
	t.Parallel()
	host := harness.NewProject(t, "sandbox", harness.BareSandbox)
	host.Run("up")
	s := newCutExisting(t, host)
	s.finish("up")
	s.makePending("cluster-metrics-server")
	s.finish("up")
	s.finish("destroy")
}

// makePending takes a release out of the state, and leaves only the note that its creation has begun.
func (s *cutStack) makePending(name string) {
	resources := s.State()
	i := slices.IndexFunc(resources, func(recorded apitype.ResourceV3) bool {
		return recorded.Type.Name() == "Release" && recorded.URN.Name() == name
	})
	require.GreaterOrEqual(s.t, i, 0, name)
	begun := resources[i]
	begun.ID = ""
	begun.Outputs = nil
	s.Pulumi("state", "delete", "--yes", "--target-dependents", string(begun.URN))

	path := filepath.Join(s.Dir, ".pulumi/stacks/slipway", s.Stack+".json")
	text, err := os.ReadFile(path)
	require.NoError(s.t, err)
	var file struct {
		Version    int                  `json:"version"`
		Features   []string             `json:"features,omitempty"`
		Checkpoint apitype.CheckpointV3 `json:"checkpoint"`
	}
	require.NoError(s.t, json.Unmarshal(text, &file))
	latest := file.Checkpoint.Latest
	step := apitype.OperationV2{Resource: begun, Type: apitype.OperationTypeCreating}
	latest.PendingOperations = append(latest.PendingOperations, step)
	text, err = json.Marshal(file)
	require.NoError(s.t, err)
	require.NoError(s.t, os.WriteFile(path, text, 0o600))
}
