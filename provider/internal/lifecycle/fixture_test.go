package lifecycle_test

import (
	"context"
	"maps"
	"net"
	"slices"
	"sync"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/slipway-platform/slipway/provider/internal/lifecycle"
)

const (
	machineType = "test:index:Machine"
	machineURN  = "urn:pulumi:stack::project::" + machineType + "::web"
)

type inputs struct {
	// Zone is immutable.
	Zone  string   `json:"zone"`
	Size  int      `json:"size"`
	Peers []string `json:"peers"`
	Host  string   `json:"host"`
}

type outputs struct {
	// Password is always secret, and URL is secret if the input Host is.
	Password string `json:"password"`
	URL      string `json:"url"`
	Status   string `json:"status"`
}

type instance = lifecycle.Instance[inputs, outputs]

// machine is a resource type that records its calls.
type machine struct {
	// change is what Inspect returns.
	change lifecycle.Change
	// hooks run inside the methods of the same name, and give them their errors.
	hooks map[string]func(context.Context) error

	mu    sync.Mutex
	calls []string
	// received are the inputs of the latest call.
	received inputs
}

func (m *machine) called(ctx context.Context, method string, in inputs) error {
	m.mu.Lock()
	m.calls = append(m.calls, method)
	m.received = in
	m.mu.Unlock()
	if hook := m.hooks[method]; hook != nil {
		return hook(ctx)
	}
	return nil
}

// failingIn returns a machine one of whose methods fails.
func failingIn(method string, err error) *machine {
	fail := func(context.Context) error { return err }
	return &machine{hooks: map[string]func(context.Context) error{method: fail}}
}

func (*machine) Schema() lifecycle.Schema {
	return lifecycle.Schema{
		Immutable:        []string{"zone"},
		Secret:           []string{"password"},
		DerivedFrom:      map[string]string{"url": "host"},
		UncheckedWarning: "not checked",
	}
}

func (m *machine) Preflight(ctx context.Context, in inputs) error {
	return m.called(ctx, "Preflight", in)
}

func (m *machine) Create(ctx context.Context, _ string, in inputs) (string, outputs, error) {
	return "id-1", outputs{Password: "hunter2", URL: "https://" + in.Host, Status: "created"}, m.called(ctx, "Create", in)
}

func (m *machine) Read(ctx context.Context, current instance) (outputs, error) {
	out := current.Outputs
	out.Status = "read"
	return out, m.called(ctx, "Read", current.Inputs)
}

func (m *machine) Inspect(ctx context.Context, _ instance, next inputs) (lifecycle.Change, error) {
	return m.change, m.called(ctx, "Inspect", next)
}

func (m *machine) Update(ctx context.Context, current instance, next inputs) (outputs, error) {
	out := current.Outputs
	out.Status = "updated"
	return out, m.called(ctx, "Update", next)
}

func (m *machine) Delete(ctx context.Context, current instance) error {
	return m.called(ctx, "Delete", current.Inputs)
}

// engine records the messages that the plugin logs.
type engine struct {
	pulumirpc.UnimplementedEngineServer

	mu       sync.Mutex
	messages []*pulumirpc.LogRequest
}

func (e *engine) Log(_ context.Context, req *pulumirpc.LogRequest) (*emptypb.Empty, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.messages = append(e.messages, req)
	return &emptypb.Empty{}, nil
}

func (e *engine) logged() []*pulumirpc.LogRequest {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.messages)
}

// start serves a machine and an engine over gRPC on loopback, and attaches the one to the other.
func start(t *testing.T, resourceType *machine) (pulumirpc.ResourceProviderClient, *engine) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	logs := &engine{}
	server := grpc.NewServer()
	pulumirpc.RegisterEngineServer(server, logs)
	pulumirpc.RegisterResourceProviderServer(server, lifecycle.NewServer(map[string]lifecycle.Handler{
		machineType: lifecycle.Handle(resourceType),
	}))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	address := listener.Addr().String()
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	client := pulumirpc.NewResourceProviderClient(connection)
	_, err = client.Attach(t.Context(), &pulumirpc.PluginAttach{Address: address})
	require.NoError(t, err)
	return client, logs
}

var (
	keepAll = plugin.MarshalOptions{KeepUnknowns: true, KeepSecrets: true}
	unknown = resource.MakeComputed(text(""))
)

func text(value string) resource.PropertyValue { return resource.NewProperty(value) }

func secret(value string) resource.PropertyValue { return resource.MakeSecret(text(value)) }

func list(values ...resource.PropertyValue) resource.PropertyValue {
	return resource.NewProperty(values)
}

// inputsWith encodes the usual inputs, with the given ones in their place.
func inputsWith(t *testing.T, edits resource.PropertyMap) *structpb.Struct {
	t.Helper()
	properties := resource.PropertyMap{
		"zone":  text("north"),
		"size":  resource.NewProperty(1.0),
		"peers": list(text("a")),
		"host":  text("example.com"),
	}
	maps.Copy(properties, edits)
	encoded, err := plugin.MarshalProperties(properties, keepAll)
	require.NoError(t, err)
	return encoded
}

// deployed encodes the state of a machine that was created with the usual inputs.
func deployed(t *testing.T) *structpb.Struct {
	t.Helper()
	return inputsWith(t, resource.PropertyMap{
		"password": secret("hunter2"),
		"url":      text("https://example.com"),
		"status":   text("created"),
	})
}

func decoded(t *testing.T, encoded *structpb.Struct) resource.PropertyMap {
	t.Helper()
	properties, err := plugin.UnmarshalProperties(encoded, keepAll)
	require.NoError(t, err)
	return properties
}
