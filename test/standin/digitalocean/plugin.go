// Package digitalocean stands in for DigitalOcean's Pulumi plugin. It accepts any input, and knows only the outputs
// that examples/digitalocean reads. Each droplet is a simulated host.
package digitalocean

import (
	"context"
	"fmt"
	"net"
	"sync/atomic"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// Start serves the plugin on loopback, and returns the environment that makes the engine use it.
func Start(t *testing.T, world *hosts.World) []string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterResourceProviderServer(server, &plugin{world: world})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return []string{
		fmt.Sprintf("PULUMI_DEBUG_PROVIDERS=digitalocean:%d", listener.Addr().(*net.TCPAddr).Port),
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
	}
}

const dropletType = "digitalocean:index/droplet:Droplet"

type plugin struct {
	pulumirpc.UnimplementedResourceProviderServer
	world  *hosts.World
	lastID atomic.Int32
}

func (*plugin) Attach(context.Context, *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*plugin) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: "4.86.0"}, nil
}

// Configure does not claim to support previews, so the engine takes every output of a new resource as unknown.
func (*plugin) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{}, nil
}

func (*plugin) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// Diff leaves the comparison of the inputs to the engine.
func (*plugin) Diff(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_UNKNOWN}, nil
}

func (p *plugin) Create(_ context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	id := p.lastID.Add(1)
	urn := resource.URN(req.GetUrn())
	outputs := req.GetProperties().AsMap()
	outputs["name"] = urn.Name()
	switch string(urn.Type()) {
	case "digitalocean:index/sshKey:SshKey":
		outputs["fingerprint"] = "fingerprint of " + urn.Name()
	case dropletType:
		private := fmt.Sprintf("172.20.0.%d", id)
		public := fmt.Sprintf("198.51.100.%d", id)
		outputs["ipv4AddressPrivate"] = private
		outputs["ipv4Address"] = public
		p.world.Add(urn.Name(), nil, private, public)
	}
	properties, err := structpb.NewStruct(outputs)
	return &pulumirpc.CreateResponse{Id: fmt.Sprint(id), Properties: properties}, err
}

func (*plugin) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}

func (p *plugin) Delete(_ context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	urn := resource.URN(req.GetUrn())
	if urn.Type() == dropletType {
		p.world.Kill(urn.Name())
	}
	return &emptypb.Empty{}, nil
}
