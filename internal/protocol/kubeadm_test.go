package protocol

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestKubeletProviderID(t *testing.T) {
	for _, test := range []struct {
		name, inputs, want string
		hasLeftoverHint    bool
	}{
		{"a host of the user's", `{}`, "", false},
		{"UpCloud", `{"machine": "00ab"}`, "upcloud:////00ab", true},
		{"another cloud", `{"machine": "17", "providerID": "digitalocean://17"}`, "digitalocean://17", false},
		{"a cloud without a controller", `{"machine": "17", "providerID": ""}`, "", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			var placement Placement
			require.NoError(t, json.Unmarshal([]byte(test.inputs), &placement))
			assert.Equal(t, test.want, placement.KubeletProviderID())

			cluster := Bootstrap{ControlPlanes: []Placement{placement}, Setup: Setup{ControlPlane: &ControlPlane{}}}
			assert.Equal(t, test.hasLeftoverHint, cluster.LeftoverHint() != "")
		})
	}
}
