package cloud

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
	"github.com/slipway-platform/slipway/internal/cloud/account"
	"github.com/slipway-platform/slipway/internal/plan"
)

const serverType = "upcloud:index/server:Server"

func stateOf(t *testing.T, text string) []apitype.ResourceV3 {
	t.Helper()
	var state []apitype.ResourceV3
	require.NoError(t, json.Unmarshal([]byte(text), &state))
	return state
}

func TestWhichStacksHaveAnAccount(t *testing.T) {
	settings := func(provider config.Provider) *config.Stack {
		return &config.Stack{Cluster: config.Cluster{Provider: provider}}
	}
	ownProvider := plan.Resource{Type: serverType, Options: plan.Options{Provider: "own"}}
	state := []apitype.ResourceV3{{Type: serverType}}
	tests := map[string]struct {
		stack account.Stack
		want  bool
	}{
		"by its provider":               {stack: account.Stack{Settings: settings(config.ProviderUKS)}, want: true},
		"by its resources":              {stack: account.Stack{Planned: []plan.Resource{{Type: serverType}}}, want: true},
		"by its state alone":            {stack: account.Stack{State: state}, want: true},
		"one that has left the cloud":   {stack: account.Stack{Settings: settings(config.ProviderHosts), State: state}},
		"a provider of the program's":   {stack: account.Stack{Planned: []plan.Resource{ownProvider}}},
		"one of which nothing is known": {},
	}
	for name, test := range tests {
		assert.Equal(t, test.want, HasAccount(test.stack), name)
	}
}

func TestOnlyTheStorageDriversDisksAreFoundInAState(t *testing.T) {
	state := stateOf(t, `[
		{"type": "upcloud:index/storage:Storage", "id": "of-the-pool"},
		{"type": "upcloud:index/server:Server", "outputs": {"hostname": "apps-1"}},
		{"type": "upcloud:index/server:Server", "outputs": {
			"hostname": {"4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", "plaintext": "\"apps-2\""},
			"storageDevices": [
				{"storage": "of-the-pool", "type": "disk"},
				{"storage": "of-a-claim", "type": "disk"},
				{"storage": "rescue-image", "type": "cdrom"}
			]
		}}
	]`)
	disks, err := DisksIn(state)
	require.NoError(t, err)
	assert.Equal(t, "storage.csi.upcloud.com", disks.Driver)
	assert.Equal(t, map[string]string{"of-a-claim": "apps-2"}, disks.Nodes)

	disks, err = DisksIn(state[:1])
	require.NoError(t, err)
	assert.Nil(t, disks, "a state without servers says nothing of disks")
}

func TestFirewallTargets(t *testing.T) {
	state := stateOf(t, `[
		{"urn": "server", "type": "upcloud:index/server:Server"},
		{"urn": "rules", "type": "upcloud:index/serverFirewallRules:ServerFirewallRules"}
	]`)
	const newRules = "**slipway:index:Firewall$upcloud:index/loadbalancerFrontendRule:LoadbalancerFrontendRule::*"
	assert.Equal(t, []string{"rules", newRules}, FirewallTargets(state))
	assert.Empty(t, FirewallTargets(state[:1]))
}
