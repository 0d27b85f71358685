package bindings

import (
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/config"
)

// engine records what a program registers, by the resource's name. It returns a Host's login as its route.
type engine struct {
	mu         sync.Mutex
	registered map[string]pulumi.MockResourceArgs
}

func (e *engine) NewResource(args pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.registered[args.Name] = args
	state := args.Inputs.Copy()
	state["route"] = args.Inputs["login"]
	return args.Name, state, nil
}

func (*engine) Call(pulumi.MockCallArgs) (resource.PropertyMap, error) { return nil, nil }

func preview(t *testing.T, program pulumi.RunFunc) map[string]pulumi.MockResourceArgs {
	t.Helper()
	mocks := &engine{registered: map[string]pulumi.MockResourceArgs{}}
	dryRun := func(info *pulumi.RunInfo) { info.DryRun = true }
	require.NoError(t, pulumi.RunErr(program, pulumi.WithMocks("project", "stack", mocks), dryRun))
	return mocks.registered
}

func hostArgs() HostArgs {
	return HostArgs{
		ConnectionArgs: ConnectionArgs{
			Identity: pulumi.String("root keys"),
			SSHKey:   pulumi.String("private key"),
			API:      pulumi.String("192.0.2.1:6443"),
		},
		MemberArgs: MemberArgs{Name: "worker-1", Role: config.Worker, Server: pulumi.String("generation 1")},
		Login:      RouteArgs{Address: pulumi.String("192.0.2.2"), Port: 22, User: "root"},
	}
}

func hostInputs(t *testing.T, args HostArgs) resource.PropertyMap {
	t.Helper()
	registered := preview(t, func(ctx *pulumi.Context) error {
		_, err := NewHost(ctx, "host", args)
		return err
	})
	return registered["host"].Inputs
}

func TestInputsAreFlatSecretAndWithoutEmptyValues(t *testing.T) {
	args := hostArgs()
	args.Address = pulumi.String("")
	args.AuthorizedKeys = []string{}
	args.Login.HostKey = pulumi.String("").ToStringOutput()

	want := resource.NewPropertyMapFromMap(map[string]any{
		"api":            "192.0.2.1:6443",
		"timeoutSeconds": 0,
		"drainSeconds":   0,
		"maxUnavailable": 0,
		"name":           "worker-1",
		"role":           "worker",
		"server":         "generation 1",
		"login":          map[string]any{"address": "192.0.2.2", "port": 22, "user": "root"},
	})
	want["identity"] = resource.MakeSecret(resource.NewProperty("root keys"))
	want["sshKey"] = resource.MakeSecret(resource.NewProperty("private key"))
	assert.Equal(t, want, hostInputs(t, args))
}

func TestAnUnknownValueLeavesItsNeighboursKnown(t *testing.T) {
	unknown := pulumi.UnsafeUnknownOutput(nil).ApplyT(func(any) string { return "" }).(pulumi.StringOutput)
	registered := preview(t, func(ctx *pulumi.Context) error {
		_, err := NewClusterCheck(ctx, "check", ClusterCheckArgs{
			ConnectionArgs: hostArgs().ConnectionArgs,
			ClusterSpec: ClusterSpecArgs{
				Version: "1.35.0",
				Fixed:   pulumi.StringMap{"endpoint": unknown, "name": pulumi.String("prod")},
				Members: []MemberArgs{{Name: "worker-1", Server: unknown, Address: unknown}},
			},
		})
		return err
	})

	// The mocks drop unknown values from the inputs that they show, so this reads the request itself.
	sent := registered["check"].RegisterRPC.GetObject()
	inputs, err := plugin.UnmarshalProperties(sent, plugin.MarshalOptions{KeepUnknowns: true})
	require.NoError(t, err)
	spec := inputs["wanted"].ObjectValue()
	fixed := spec["fixed"].ObjectValue()
	member := spec["members"].ArrayValue()[0].ObjectValue()
	assert.Equal(t, "1.35.0", spec["version"].StringValue())
	assert.Equal(t, "prod", fixed["name"].StringValue())
	assert.Equal(t, "worker-1", member["name"].StringValue())
	assert.True(t, fixed["endpoint"].ContainsUnknowns())
	assert.True(t, member["address"].ContainsUnknowns())
}

func TestANodeDependsOnItsHostThroughTheOutputsItTakes(t *testing.T) {
	registered := preview(t, func(ctx *pulumi.Context) error {
		host, err := NewHost(ctx, "host", hostArgs())
		if err != nil {
			return err
		}
		_, err = NewNode(ctx, "node", NodeArgs{
			ConnectionArgs: hostArgs().ConnectionArgs,
			SetupArgs:      SetupArgs{Endpoint: pulumi.String("10.0.0.1:6443")},
			PlacementArgs: PlacementArgs{
				Server:         host.Server,
				Route:          host.Route,
				PrivateAddress: pulumi.String("10.0.0.2"),
				ProviderID:     pulumi.String(""),
			},
		})
		return err
	})

	node := registered["node"]
	assert.Equal(t, registered["host"].Inputs["login"], node.Inputs["route"])
	assert.Equal(t, resource.NewProperty(""), node.Inputs["providerID"], "an empty providerID means none")
	dependencies := node.RegisterRPC.GetPropertyDependencies()
	assert.Len(t, dependencies["route"].GetUrns(), 1)
	assert.Len(t, dependencies["server"].GetUrns(), 1)
	assert.Empty(t, dependencies["privateAddress"].GetUrns())
}

func TestAKeyIsLabelledAndSecret(t *testing.T) {
	registered := preview(t, func(ctx *pulumi.Context) error {
		_, err := NewSSHKey(ctx, "key", pulumi.Protect(true))
		return err
	})

	key := registered["key"]
	assert.Equal(t, "project-stack", key.Inputs["name"].StringValue())
	assert.Equal(t, []string{"private"}, key.RegisterRPC.GetAdditionalSecretOutputs())
	assert.True(t, key.RegisterRPC.GetProtect())
}

func TestAMissingInputIsNamed(t *testing.T) {
	preview(t, func(ctx *pulumi.Context) error {
		args := hostArgs()
		args.Login.Address = nil
		_, err := NewHost(ctx, "host", args)
		assert.EqualError(t, err, `inputs of slipway:kubeadm:Host "host": login: address: is required`)
		return nil
	})
}
