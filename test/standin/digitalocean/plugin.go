// Package digitalocean stands in for DigitalOcean's Pulumi plugin. It accepts any input, and knows only the outputs
// that examples/digitalocean reads. Each droplet is a simulated host.
package digitalocean

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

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
	base := cloudplugin.Base{Version: "4.86.0"}
	return cloudplugin.Serve(t, "digitalocean", &plugin{Base: base, world: world})
}

const dropletType = "digitalocean:index/droplet:Droplet"

type plugin struct {
	cloudplugin.Base
	world  *hosts.World
	lastID atomic.Int32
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

func (p *plugin) Delete(_ context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	urn := resource.URN(req.GetUrn())
	if urn.Type() == dropletType {
		p.world.Kill(urn.Name())
	}
	return &emptypb.Empty{}, nil
}
