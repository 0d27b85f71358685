package backup_test

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/run/backup"
)

func TestOnlyTheStorageDriversDisksAreFoundInAState(t *testing.T) {
	var state []apitype.ResourceV3
	require.NoError(t, json.Unmarshal([]byte(`[
		{"type": "upcloud:index/storage:Storage", "id": "of-the-pool"},
		{"type": "upcloud:index/server:Server", "outputs": {"hostname": "apps-1"}},
		{"type": "upcloud:index/server:Server", "outputs": {"hostname": "apps-2", "storageDevices": [
			{"storage": "of-the-pool", "type": "disk"},
			{"storage": "of-a-claim", "type": "disk"},
			{"storage": "rescue-image", "type": "cdrom"}
		]}}
	]`), &state))
	assert.Equal(t, map[string]string{"of-a-claim": "apps-2"}, must(backup.DisksIn(state)).Nodes)
	assert.Nil(t, must(backup.DisksIn(state[:1])), "nothing is known of hosts")
}
