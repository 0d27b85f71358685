// Package acme stands in for the plugin of the made-up cloud in docs/extending.md. Each server is a simulated host.
package acme

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/slipway-platform/slipway/test/standin/cloudplugin"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

// Start serves the plugin on loopback, and returns the environment that makes the engine use it.
func Start(t *testing.T, world *hosts.World) []string {
	t.Helper()
	base := cloudplugin.Base{Version: "1.0.0"}
	return cloudplugin.Serve(t, "acme", &plugin{Base: base, world: world, lastID: map[string]int{}})
}

const serverType = "acme:index:Server"

type plugin struct {
	cloudplugin.Base
	world *hosts.World

	mu sync.Mutex
	// lastID is by type. As at some real clouds, a server and a load balancer can have the same ID.
	lastID map[string]int
}

func typeOf(urn string) string { return string(resource.URN(urn).Type()) }

func (p *plugin) nextID(urn string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastID[typeOf(urn)]++
	return p.lastID[typeOf(urn)]
}

// Diff replaces a server for a new image, and leaves all other comparisons to the engine.
func (*plugin) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	if req.GetOlds().AsMap()["image"] != req.GetNews().AsMap()["image"] {
		return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_SOME, Replaces: []string{"image"}}, nil
	}
	return &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_UNKNOWN}, nil
}

func (p *plugin) Create(_ context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	id := p.nextID(req.GetUrn())
	outputs := req.GetProperties().AsMap()
	if typeOf(req.GetUrn()) == serverType {
		address := fmt.Sprintf("172.20.0.%d", id)
		outputs["address"] = address
		p.world.Add(outputs["hostname"].(string), []string{outputs["sshKey"].(string)}, address)
	} else {
		outputs["hostname"] = hosts.Balancer
	}
	properties, err := structpb.NewStruct(outputs)
	return &pulumirpc.CreateResponse{Id: fmt.Sprint(id), Properties: properties}, err
}

// Update restarts a server to resize it.
func (p *plugin) Update(_ context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	outputs, inputs := req.GetOlds().AsMap(), req.GetNews().AsMap()
	if outputs["size"] != inputs["size"] {
		hostname := outputs["hostname"].(string)
		p.world.Stop(hostname, false)
		time.Sleep(hosts.Downtime)
		p.world.Boot(hostname)
	}
	maps.Copy(outputs, inputs)
	properties, err := structpb.NewStruct(outputs)
	return &pulumirpc.UpdateResponse{Properties: properties}, err
}

func (p *plugin) Delete(_ context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	if typeOf(req.GetUrn()) == serverType {
		p.world.Stop(req.GetProperties().AsMap()["hostname"].(string), true)
	}
	return &emptypb.Empty{}, nil
}
