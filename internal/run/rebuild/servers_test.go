package rebuild

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/protocol"
)

func TestAServerHasVanishedOnlyIfItsResourceIsGone(t *testing.T) {
	const host = `{"urn": "host", "type": "` + protocol.HostType + `", "inputs": {"name": "a", "machine": "42"},
		"propertyDependencies": {"machine": ["droplet"]}}`
	droplet := func(id string) string {
		return `{"urn": "droplet", "type": "cloud:index:Droplet", "custom": true, "id": "` + id + `"}`
	}
	cases := map[string]struct {
		state, plannedID string
		urns             []string
		vanished         bool
	}{
		"Pulumi's ID":    {state: host + "," + droplet("42"), plannedID: plan.Unknown, urns: []string{"host", "droplet"}},
		"another output": {state: host + "," + droplet("7"), plannedID: plan.Unknown, urns: []string{"host", "droplet"}},
		"another type with its ID": {
			state:     host + "," + droplet("42") + `, {"urn": "balancer", "type": "cloud:index:Balancer", "id": "42"}`,
			plannedID: plan.Unknown,
			urns:      []string{"host", "droplet"},
		},
		"a constant": {state: host, plannedID: "42", urns: []string{"host"}},
		"deleted":    {state: host, plannedID: plan.Unknown, urns: []string{"host"}, vanished: true},
	}
	for name, test := range cases {
		var state []apitype.ResourceV3
		require.NoError(t, json.Unmarshal([]byte("["+test.state+"]"), &state))
		planned := map[string]plan.Resource{"host": {Inputs: map[string]any{"machine": test.plannedID}}}

		servers, err := serversOf("", state, planned)
		require.NoError(t, err)
		assert.Equal(t, test.vanished, servers["a"].vanished, name)
		assert.Equal(t, test.urns, servers["a"].urns, name)
	}
}

func TestASpecWithAnUnknownAddressNeedsTheEngine(t *testing.T) {
	withAddress := func(address string) []plan.Resource {
		spec := map[string]any{"members": []any{map[string]any{"address": address}}}
		inputs := map[string]any{"api": plan.Unknown, "wanted": spec}
		return []plan.Resource{{Type: protocol.ClusterCheckType, Inputs: inputs}}
	}
	assert.True(t, SpecsAreKnown(withAddress("192.0.2.1")))
	assert.False(t, SpecsAreKnown(withAddress(plan.Unknown)))
}

func TestWhatAPlanCannotKnowCountsAsUnchanged(t *testing.T) {
	deployed := protocol.ClusterSpec{
		Fixed: map[string]string{"endpoint": "192.0.2.1:6443", "cni": "cilium"},
		Members: []protocol.Member{
			{Name: "unknown", Address: "192.0.2.1", Server: "generation 0"},
			{Name: "raised", Address: "192.0.2.2", Server: "generation 0"},
		},
	}
	planned := protocol.ClusterSpec{
		Fixed: map[string]string{"endpoint": plan.Unknown + ":6443", "cni": "none"},
		Members: []protocol.Member{
			{Name: "unknown", Address: plan.Secret, Server: plan.Unknown},
			{Name: "raised", Address: "192.0.2.2", Server: "generation 1"},
			{Name: "new", Address: plan.Unknown, Server: plan.Unknown},
		},
	}
	spec := withoutPlaceholders(planned, deployed)
	assert.Equal(t, map[string]string{"endpoint": "192.0.2.1:6443", "cni": "none"}, spec.Fixed)
	assert.Equal(t, []protocol.Member{
		deployed.Members[0],
		planned.Members[1],
		{Name: "new", Server: plan.Unknown},
	}, spec.Members)

	state := []apitype.ResourceV3{
		{URN: "host", Type: protocol.HostType, Inputs: map[string]any{"name": "a", "server": "generation 0"}},
	}
	for server, outdated := range map[string]bool{plan.Unknown: false, "generation 0": false, "generation 1": true} {
		servers, err := serversOf("", state, map[string]plan.Resource{"host": {Inputs: map[string]any{"server": server}}})
		require.NoError(t, err)
		assert.Equal(t, outdated, servers["a"].outdated, server)
	}
}
