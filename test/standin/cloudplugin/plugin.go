// Package cloudplugin has what every small stand-in for a cloud's Pulumi plugin needs.
package cloudplugin

import (
	"context"
	"fmt"
	"net"
	"testing"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// Serve serves a plugin on loopback, and returns the environment that makes the engine use it for the named package.
func Serve(t *testing.T, name string, plugin pulumirpc.ResourceProviderServer) []string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := grpc.NewServer()
	pulumirpc.RegisterResourceProviderServer(server, plugin)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return []string{
		fmt.Sprintf("PULUMI_DEBUG_PROVIDERS=%s:%d", name, listener.Addr().(*net.TCPAddr).Port),
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
	}
}

// Base accepts any input and never finds drift. A stand-in embeds it, and adds Create and Delete.
type Base struct {
	pulumirpc.UnimplementedResourceProviderServer
	// Version is the one that the plugin claims.
	Version string
}

// Attach does nothing, since the stand-in sends the engine no logs.
func (Base) Attach(context.Context, *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

// GetPluginInfo returns the version.
func (b Base) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: b.Version}, nil
}

// Configure does not claim to support previews, so the engine takes every output of a new resource as unknown.
func (Base) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{}, nil
}

// Check accepts any inputs.
func (Base) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// Diff leaves the comparison of the inputs to the engine.
func (Base) Diff(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_UNKNOWN}, nil
}

// Read finds each resource as the state has it.
func (Base) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: req.GetProperties(), Inputs: req.GetInputs()}, nil
}
