package change_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/slipway-platform/slipway/internal/plan"
	"github.com/slipway-platform/slipway/internal/plan/change"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
)

var stack = plan.Stack{Project: "acme", Name: "prod", Tables: plan.Tables{plantest.Sample}}

func compare(t *testing.T, before, after pulumi.RunFunc) *change.Set {
	t.Helper()
	base, err := change.Base(before, stack)
	require.NoError(t, err)
	// The base takes the way by which another revision hands it over.
	snapshot, err := base.Encode()
	require.NoError(t, err)
	base, err = plan.Decode(snapshot)
	require.NoError(t, err)
	set, err := change.Compare(base, after, stack)
	require.NoError(t, err)
	return set
}

// server returns a program with a server, and a listener that has the server's address.
func server(inputs string, opts ...pulumi.ResourceOption) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		var made struct {
			pulumi.CustomResourceState
			Address pulumi.StringOutput `pulumi:"address"`
		}
		values := pulumi.ToMap(plantest.Resource(plantest.SampleServer, "a", inputs).Inputs)
		if err := ctx.RegisterResource(plantest.SampleServer, "a", values, &made, opts...); err != nil {
			return err
		}
		target := pulumi.Map{"target": made.Address}
		return ctx.RegisterResource(plantest.SampleListener, "b", target, &pulumi.CustomResourceState{})
	}
}

func nothing(*pulumi.Context) error { return nil }

func actionsOf(changes []change.Change) []string {
	var actions []string
	for _, c := range changes {
		actions = append(actions, string(c.Action)+" "+c.Resource.Kind())
	}
	return actions
}

func TestCompare(t *testing.T) {
	protect := pulumi.Protect(true)
	tests := map[string]struct {
		before, after     pulumi.RunFunc
		actions, refusals []string
	}{
		"no edit": {before: server("size: small"), after: server("size: small")},
		"an edit in place": {
			before:  server("note: a"),
			after:   server("note: b"),
			actions: []string{"update Server"},
		},
		"a restart": {
			before:  server("size: small"),
			after:   server("size: large"),
			actions: []string{"restart Server"},
		},
		"a replacement changes what has its outputs": {
			before:  server("image: a"),
			after:   server("image: b"),
			actions: []string{"update Listener", "replace Server"},
		},
		"an ignored input": {
			before: server("image: a"),
			after:  server("image: b", pulumi.IgnoreChanges([]string{"image"})),
		},
		"a replacement that the program asks for": {
			before:  server("note: a"),
			after:   server("note: b", pulumi.ReplaceOnChanges([]string{"note"})),
			actions: []string{"update Listener", "replace Server"},
		},
		"a protected server is replaced": {
			before:   server("image: a", protect),
			after:    server("image: b", protect),
			actions:  []string{"update Listener", "replace Server"},
			refusals: []string{"Server a is protected, so it cannot be replaced"},
		},
		"a protected server is deleted": {
			before:   server("", protect),
			after:    nothing,
			actions:  []string{"delete Listener", "delete Server"},
			refusals: []string{"Server a is protected, so it cannot be deleted"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			set := compare(t, test.before, test.after)
			assert.Equal(t, test.actions, actionsOf(set.Changes))
			assert.Equal(t, test.refusals, set.Refusals)
		})
	}
}

func TestOnlyATypedRefusalIsOne(t *testing.T) {
	const reason = "zone: is an example"
	refuses := func(ctx *pulumi.Context) error {
		plan.WarnOfRefusal(ctx, nil, reason)
		return nil
	}
	warnsAlike := func(ctx *pulumi.Context) error {
		return ctx.Log.Warn(plan.Refusal{Reason: reason}.Warning(), nil)
	}
	assert.Equal(t, []string{reason}, compare(t, nothing, refuses).Refusals)
	assert.Empty(t, compare(t, nothing, warnsAlike).Refusals, "a warning with the same words")
	assert.Empty(t, compare(t, refuses, refuses).Refusals, "a refusal that the base has too")
}

func TestChangedFields(t *testing.T) {
	tests := map[string]struct {
		before, after string
		want          []change.Field
	}{
		"a nested value": {
			before: "disks: [{size: 1}]",
			after:  "disks: [{size: 2}]",
			want:   []change.Field{{Path: []any{"disks", 0, "size"}, Before: 1.0, After: 2.0}},
		},
		"a list that grows at its start": {
			before: "keys: [b, c]",
			after:  "keys: [a, b, c]",
			want:   []change.Field{{Path: []any{"keys"}, After: "a"}},
		},
		"one line of a text": {
			before: `file: "a\nb\n"`,
			after:  `file: "a\nc\n"`,
			want:   []change.Field{{Path: []any{"file"}, Before: "b"}, {Path: []any{"file"}, After: "c"}},
		},
	}
	for name, test := range tests {
		set := compare(t, server(test.before), server(test.after))
		require.Len(t, set.Changes, 1, name)
		assert.Equal(t, test.want, set.Changes[0].Fields, name)
	}
}

func TestFromEvents(t *testing.T) {
	const urn = "urn:pulumi:prod::acme::" + plantest.SampleServer + "::a"
	step := func(op apitype.OpType, oldSize, newSize string) apitype.StepEventMetadata {
		state := func(size string) *apitype.StepEventStateMetadata {
			if size == "" {
				return nil
			}
			inputs := map[string]any{"size": size}
			return &apitype.StepEventStateMetadata{URN: urn, Type: plantest.SampleServer, Custom: true, Inputs: inputs}
		}
		return apitype.StepEventMetadata{
			Op:   op,
			URN:  urn,
			Type: plantest.SampleServer,
			Old:  state(oldSize),
			New:  state(newSize),
		}
	}
	started := func(metadata apitype.StepEventMetadata) apitype.EngineEvent {
		return apitype.EngineEvent{ResourcePreEvent: &apitype.ResourcePreEvent{Metadata: metadata}}
	}
	ended := func(metadata apitype.StepEventMetadata) apitype.EngineEvent {
		return apitype.EngineEvent{ResOutputsEvent: &apitype.ResOutputsEvent{Metadata: metadata}}
	}
	tests := map[string]struct {
		events         []apitype.EngineEvent
		actions, drift []string
	}{
		"no change": {events: []apitype.EngineEvent{started(step(apitype.OpSame, "small", "small"))}},
		"an update that restarts": {
			events:  []apitype.EngineEvent{started(step(apitype.OpUpdate, "small", "large"))},
			actions: []string{"restart Server"},
		},
		"a replacement counts once": {
			events: []apitype.EngineEvent{
				started(step(apitype.OpCreateReplacement, "small", "large")),
				started(step(apitype.OpReplace, "small", "large")),
				started(step(apitype.OpDeleteReplaced, "small", "")),
			},
			actions: []string{"replace Server"},
		},
		"a server that was deleted by hand": {
			events: []apitype.EngineEvent{
				started(step(apitype.OpRefresh, "small", "small")),
				ended(step(apitype.OpDelete, "small", "")),
				started(step(apitype.OpCreate, "", "small")),
			},
			actions: []string{"create Server"},
			drift:   []string{"delete Server"},
		},
	}
	for name, test := range tests {
		set := change.FromEvents(test.events, nil, stack.Tables)
		assert.Equal(t, test.actions, actionsOf(set.Changes), name)
		assert.Equal(t, test.drift, actionsOf(set.Drift), name)
	}
}
