package lifecycle_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

func diffRequest(t *testing.T, edits resource.PropertyMap) *pulumirpc.DiffRequest {
	t.Helper()
	return &pulumirpc.DiffRequest{
		Urn:       machineURN,
		Olds:      deployed(t),
		OldInputs: inputsWith(t, nil),
		News:      inputsWith(t, edits),
	}
}

func createRequest(t *testing.T, edits resource.PropertyMap) *pulumirpc.CreateRequest {
	t.Helper()
	return &pulumirpc.CreateRequest{Urn: machineURN, Properties: inputsWith(t, edits)}
}

func updateRequest(t *testing.T, edits resource.PropertyMap) *pulumirpc.UpdateRequest {
	t.Helper()
	return &pulumirpc.UpdateRequest{Urn: machineURN, Id: "id-1", Olds: deployed(t), News: inputsWith(t, edits)}
}

func TestCheckKeepsUnknownsAndSecrets(t *testing.T) {
	client, _ := start(t, &machine{})
	news := inputsWith(t, resource.PropertyMap{"host": secret("internal"), "peers": list(text("a"), unknown)})

	checked, err := client.Check(t.Context(), &pulumirpc.CheckRequest{Urn: machineURN, News: news})
	require.NoError(t, err)
	assert.Empty(t, checked.GetFailures())
	assert.Equal(t, decoded(t, news), decoded(t, checked.GetInputs()))
}

func TestDiff(t *testing.T) {
	for _, test := range []struct {
		name                   string
		edits                  resource.PropertyMap
		live                   lifecycle.Change
		diffs, replaces, calls []string
	}{
		{
			name:  "nothing changes",
			calls: []string{"Inspect"},
		},
		{
			name:  "an input changes",
			edits: resource.PropertyMap{"size": resource.NewProperty(2.0)},
			diffs: []string{"size"},
			calls: []string{"Inspect"},
		},
		{
			name:     "an immutable input changes",
			edits:    resource.PropertyMap{"zone": text("south")},
			diffs:    []string{"zone"},
			replaces: []string{"zone"},
			calls:    []string{"Inspect", "Preflight"},
		},
		{
			name:  "an immutable input only becomes secret",
			edits: resource.PropertyMap{"zone": secret("north")},
			diffs: []string{"zone"},
			calls: []string{"Inspect"},
		},
		{
			name:  "the live resource needs an update",
			live:  lifecycle.Change{Property: "status"},
			diffs: []string{"status"},
			calls: []string{"Inspect"},
		},
		{
			name:     "the live resource is gone",
			live:     lifecycle.Change{Property: "status", Replace: true},
			diffs:    []string{"status"},
			replaces: []string{"status"},
			calls:    []string{"Inspect", "Preflight"},
		},
		{
			name:  "an item of a list is unknown",
			edits: resource.PropertyMap{"peers": list(text("a"), unknown)},
			diffs: []string{"peers"},
		},
		{
			name:  "a secret is unknown",
			edits: resource.PropertyMap{"host": resource.MakeSecret(unknown)},
			diffs: []string{"host"},
		},
		{
			name:     "an immutable input is unknown",
			edits:    resource.PropertyMap{"zone": unknown},
			diffs:    []string{"zone"},
			replaces: []string{"zone"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			resourceType := &machine{change: test.live}
			client, _ := start(t, resourceType)

			diff, err := client.Diff(t.Context(), diffRequest(t, test.edits))
			require.NoError(t, err)
			assert.Equal(t, test.diffs, diff.GetDiffs())
			assert.Equal(t, test.replaces, diff.GetReplaces())
			assert.Equal(t, test.diffs == nil, diff.GetChanges() == pulumirpc.DiffResponse_DIFF_NONE)
			assert.True(t, diff.GetDeleteBeforeReplace())
			assert.Equal(t, test.calls, resourceType.calls)
		})
	}
}

func TestDiffRefusesAnEdit(t *testing.T) {
	for _, method := range []string{"Inspect", "Preflight"} {
		client, _ := start(t, failingIn(method, errors.New("that is unsafe")))
		_, err := client.Diff(t.Context(), diffRequest(t, resource.PropertyMap{"zone": text("south")}))
		assert.ErrorContains(t, err, "that is unsafe", method)
	}
}

func TestDiffSaysWhenItCouldNotCheck(t *testing.T) {
	client, engine := start(t, &machine{})
	_, err := client.Diff(t.Context(), diffRequest(t, nil))
	require.NoError(t, err)
	assert.Empty(t, engine.logged())

	_, err = client.Diff(t.Context(), diffRequest(t, resource.PropertyMap{"host": unknown}))
	require.NoError(t, err)
	messages := engine.logged()
	require.Len(t, messages, 1)
	assert.Equal(t, "not checked", messages[0].GetMessage())
	assert.Equal(t, pulumirpc.LogSeverity_WARNING, messages[0].GetSeverity())
	assert.Equal(t, machineURN, messages[0].GetUrn())
}

func TestSecretsAreRevealedToTheResourceAndMarkedInTheState(t *testing.T) {
	for _, test := range []struct{ host, url resource.PropertyValue }{
		{host: text("internal"), url: text("https://internal")},
		{host: secret("internal"), url: secret("https://internal")},
	} {
		resourceType := &machine{}
		client, _ := start(t, resourceType)

		created, err := client.Create(t.Context(), createRequest(t, resource.PropertyMap{"host": test.host}))
		require.NoError(t, err)
		assert.Equal(t, "id-1", created.GetId())
		assert.Equal(t, inputs{Zone: "north", Size: 1, Peers: []string{"a"}, Host: "internal"}, resourceType.received)
		state := decoded(t, created.GetProperties())
		assert.Equal(t, test.host, state["host"])
		assert.Equal(t, test.url, state["url"])
		assert.Equal(t, secret("hunter2"), state["password"])
	}
}

func TestAPreviewCreatesNothing(t *testing.T) {
	for _, test := range []struct {
		host  resource.PropertyValue
		calls []string
	}{
		{host: text("example.com"), calls: []string{"Preflight"}},
		{host: unknown},
	} {
		resourceType := &machine{}
		client, _ := start(t, resourceType)
		request := createRequest(t, resource.PropertyMap{"host": test.host})
		request.Preview = true

		created, err := client.Create(t.Context(), request)
		require.NoError(t, err)
		assert.Equal(t, test.calls, resourceType.calls)
		assert.Equal(t, decoded(t, request.GetProperties()), decoded(t, created.GetProperties()))
	}
}

func TestAFailedPreflightCreatesNothing(t *testing.T) {
	resourceType := failingIn("Preflight", errors.New("no room"))
	client, _ := start(t, resourceType)
	_, err := client.Create(t.Context(), createRequest(t, nil))
	assert.ErrorContains(t, err, "no room")
	assert.Equal(t, []string{"Preflight"}, resourceType.calls)
}

func TestAPreviewOfAnUpdateKeepsTheOutputsKnown(t *testing.T) {
	resourceType := &machine{}
	client, _ := start(t, resourceType)
	request := updateRequest(t, resource.PropertyMap{"peers": list(unknown)})
	request.Preview = true

	updated, err := client.Update(t.Context(), request)
	require.NoError(t, err)
	assert.Empty(t, resourceType.calls)
	state := decoded(t, updated.GetProperties())
	assert.Equal(t, secret("hunter2"), state["password"])
	assert.True(t, state["peers"].ContainsUnknowns())
}

func TestUpdateStoresNewInputsAndOutputs(t *testing.T) {
	client, _ := start(t, &machine{})
	updated, err := client.Update(t.Context(), updateRequest(t, resource.PropertyMap{"host": text("new")}))
	require.NoError(t, err)
	state := decoded(t, updated.GetProperties())
	assert.Equal(t, text("new"), state["host"])
	assert.Equal(t, text("updated"), state["status"])
}

func TestOnlyAnUnfinishedOperationLeavesState(t *testing.T) {
	failure := errors.New("it broke halfway")
	for method, call := range map[string]func(pulumirpc.ResourceProviderClient) error{
		"Create": func(client pulumirpc.ResourceProviderClient) error {
			_, err := client.Create(t.Context(), createRequest(t, nil))
			return err
		},
		"Update": func(client pulumirpc.ResourceProviderClient) error {
			_, err := client.Update(t.Context(), updateRequest(t, nil))
			return err
		},
	} {
		client, _ := start(t, failingIn(method, failure))
		err := call(client)
		require.ErrorContains(t, err, failure.Error(), method)
		assert.Empty(t, status.Convert(err).Details(), method)

		client, _ = start(t, failingIn(method, lifecycle.Unfinished(failure)))
		details := status.Convert(call(client)).Details()
		require.Len(t, details, 1, method)
		kept, ok := details[0].(*pulumirpc.ErrorResourceInitFailed)
		require.True(t, ok, method)
		assert.Equal(t, "id-1", kept.GetId())
		assert.Equal(t, []string{failure.Error()}, kept.GetReasons())
		assert.Equal(t, secret("hunter2"), decoded(t, kept.GetProperties())["password"])
	}
}

func TestReadRefreshesTheOutputsAndImportsNothing(t *testing.T) {
	client, _ := start(t, &machine{})
	request := &pulumirpc.ReadRequest{Urn: machineURN, Id: "id-1", Properties: deployed(t), Inputs: inputsWith(t, nil)}

	read, err := client.Read(t.Context(), request)
	require.NoError(t, err)
	want := decoded(t, deployed(t))
	want["status"] = text("read")
	assert.Equal(t, want, decoded(t, read.GetProperties()))
	assert.Equal(t, "id-1", read.GetId())
	assert.Equal(t, decoded(t, request.GetInputs()), decoded(t, read.GetInputs()))

	_, err = client.Read(t.Context(), &pulumirpc.ReadRequest{Urn: machineURN, Id: "id-1"})
	assert.ErrorContains(t, err, "cannot be imported")
}

func TestDeleteGetsTheStoredInputsAndReportsAFailure(t *testing.T) {
	resourceType := failingIn("Delete", errors.New("it is in use"))
	client, _ := start(t, resourceType)
	_, err := client.Delete(t.Context(), &pulumirpc.DeleteRequest{Urn: machineURN, Id: "id-1", Properties: deployed(t)})
	assert.ErrorContains(t, err, "it is in use")
	assert.Equal(t, "north", resourceType.received.Zone)
}

func TestCancelEndsARunningOperation(t *testing.T) {
	started := make(chan struct{})
	block := func(ctx context.Context) error {
		close(started)
		<-ctx.Done()
		return errors.New("it was interrupted")
	}
	client, _ := start(t, &machine{hooks: map[string]func(context.Context) error{"Create": block}})
	go func() {
		<-started
		_, _ = client.Cancel(t.Context(), &emptypb.Empty{})
	}()

	// If Cancel does nothing, this deadline ends the call with another error.
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	_, err := client.Create(ctx, createRequest(t, nil))
	assert.ErrorContains(t, err, "it was interrupted")
}

func TestProgressIsTransientAndValidText(t *testing.T) {
	report := func(ctx context.Context) error {
		lifecycle.Progress(ctx, "booting \xff")
		return ctx.Err()
	}
	client, engine := start(t, &machine{hooks: map[string]func(context.Context) error{"Create": report}})
	_, err := client.Create(t.Context(), createRequest(t, nil))
	require.NoError(t, err)
	messages := engine.logged()
	require.Len(t, messages, 1)
	assert.Equal(t, "booting ?", messages[0].GetMessage())
	assert.True(t, messages[0].GetEphemeral())
}

func TestAnUnknownTypeIsRefused(t *testing.T) {
	client, _ := start(t, &machine{})
	const urn = "urn:pulumi:stack::project::test:index:Later::web"
	_, err := client.Delete(t.Context(), &pulumirpc.DeleteRequest{Urn: urn})
	assert.ErrorContains(t, err, "does not know the type of "+urn)
}
