package test

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/protocol"
)

// editState passes each resource of the stack's state through a function.
func (p cloudProject) editState(t *testing.T, edit func(*apitype.ResourceV3)) {
	t.Helper()
	var export struct {
		Version    int                  `json:"version"`
		Features   []string             `json:"features,omitempty"`
		Deployment apitype.DeploymentV3 `json:"deployment"`
	}
	require.NoError(t, json.Unmarshal([]byte(p.Pulumi("stack", "export")), &export))
	for i := range export.Deployment.Resources {
		edit(&export.Deployment.Resources[i])
	}
	data, err := json.Marshal(export)
	require.NoError(t, err)
	p.Pulumi("stack", "import", "--file", p.WriteFile("edited-state.json", string(data)))
}

func withoutTrigger(r *apitype.ResourceV3) { r.ReplacementTrigger = nil }

// asFirstReleased leaves a resource as v0.1.0 wrote it.
func asFirstReleased(r *apitype.ResourceV3) {
	withoutTrigger(r)
	if r.Type == protocol.GuardType {
		delete(r.Inputs, "servers")
		delete(r.Outputs, "servers")
	}
}

func (p cloudProject) urn(kind, name string) string {
	for _, r := range p.State() {
		if r.Type.Name().String() == kind && r.URN.Name() == name {
			return string(r.URN)
		}
	}
	return ""
}

var serverEvent = regexp.MustCompile(`^\w+ Server `)

// ofServers keeps the events of servers.
func ofServers(events []string) []string {
	var kept []string
	for _, event := range events {
		if serverEvent.MatchString(event) {
			kept = append(kept, event)
		}
	}
	return kept
}

func replacementOf(node string) []string {
	return []string{"delete Server machines-" + node, "create Server machines-" + node}
}

func TestARaisedGenerationReplacesTheServer(t *testing.T) {
	t.Parallel()
	const apps = "count: 2, plan: PREMIUM-4xCPU-8GB"
	p := newMachinesProject(t, "")
	p.apply(cloudStack{})

	// A stack whose state has no replacement triggers refuses the edit, until an `up` without the edit has added them.
	p.editState(t, asFirstReleased)
	p.refuse(t, cloudStack{upcloud: "generations: {apps-2: 2}"},
		"upcloud.generations.apps-2: cannot be raised in the first `up`")
	assert.Empty(t, p.apply(cloudStack{}))

	// A server that is left out of one run is replaced by the next.
	stack := cloudStack{apps: apps + ", generation: 2"}
	usual := p.Env
	p.Env = append(slices.Clone(usual), "PULUMI_OPTION_EXCLUDE="+p.urn("Server", "machines-apps-2"))
	assert.Equal(t, replacementOf("apps-1"), ofServers(p.apply(stack)))
	p.Env = usual
	p.Run("up", "--yes", "--refresh")
	assert.Equal(t, replacementOf("apps-2"), ofServers(p.Events()))

	// The node's generation adds to its pool's.
	stack.upcloud = "generations: {apps-2: 2}"
	assertParity(t, p.Project, cloudStack{apps: stack.apps}.String(), map[string]string{
		"upcloud: {generations: {apps-2: 2}}": "",
	})
	assert.Equal(t, replacementOf("apps-2"), ofServers(p.apply(stack)))
	assert.Equal(t, "3", p.leaf("Server", "machines-apps-2", "labels.generation"))

	// An upgrade that ended before it reached the servers loses no generation either.
	p.editState(t, withoutTrigger)
	stack.upcloud = "generations: {apps-2: 3}"
	p.refuse(t, stack, "pulumi state taint")
	p.Pulumi("state", "taint", "--yes", p.urn("Server", "machines-apps-2"))
	assert.Equal(t, replacementOf("apps-2"), ofServers(p.apply(stack)))

	deployed := stackFile(t, stack.String())
	stack.apps += ", template: Debian GNU/Linux 13 (Trixie)"
	p.Configure(stack.String())
	const warning = "existing servers keep the old one until you raise upcloud.pools.apps.generation"
	for _, command := range [][]string{{"plan", "--base-config-file", deployed}, {"preview"}, {"up", "--yes"}} {
		assert.Contains(t, strings.Join(strings.Fields(string(p.Run(command...))), " "), warning, command[0])
	}
	assert.Empty(t, p.Events())
}
