package main

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud"
	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/risk"
)

// Each folder of test/testdata/releases holds a release's stack files, and what its program made of them.
func TestAnUpgradeReplacesNothing(t *testing.T) {
	snapshots, err := filepath.Glob("test/testdata/releases/*/*.json.gz")
	require.NoError(t, err)
	require.NotEmpty(t, snapshots)
	for _, path := range snapshots {
		t.Run(strings.TrimPrefix(path, "test/testdata/releases/"), func(t *testing.T) {
			name := strings.TrimSuffix(filepath.Base(path), ".json.gz")
			file, err := config.ReadStackFile(filepath.Join(filepath.Dir(path), "Pulumi."+name+".yaml"))
			require.NoError(t, err)
			stack := plan.Stack{Project: "slipway", Name: name, Values: file.Values, Tables: cloud.Tables()}
			set, err := change.Compare(readSnapshot(t, path), program, stack)
			require.NoError(t, err)
			for _, c := range set.Changes {
				assert.Contains(t, []change.Action{change.Create, change.Update}, c.Action, "%s: %v", c.URN, c.Fields)
			}
			for _, found := range risk.Find(set) {
				if found.Kind == risk.Refusal && strings.Contains(found.Message, " is an example ") {
					// The release's example file has placeholders, so it was never deployed as it is.
					continue
				}
				// A new patch of Kubernetes drains the nodes in turn.
				assert.Equal(t, risk.Drain, found.Kind, found.Message)
			}
		})
	}
}

func readSnapshot(t *testing.T, path string) *plan.Plan {
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	plain, err := gzip.NewReader(file)
	require.NoError(t, err)
	data, err := io.ReadAll(plain)
	require.NoError(t, err)
	p, err := plan.Decode(data)
	require.NoError(t, err)
	return p
}
