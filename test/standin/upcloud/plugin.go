package upcloud

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"

	bindings "github.com/slipway-platform/slipway/internal/cloud/upcloud/sdk"
	"github.com/slipway-platform/slipway/test/standin/upcloud/account"
)

const idPrefix = "id-"

// Start serves an empty cloud on loopback, and returns the environment that makes the engine use it.
func Start(t *testing.T) (*Cloud, []string) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	cloud := &Cloud{Account: account.New(), objects: map[string]*Object{}}
	server := grpc.NewServer()
	pulumirpc.RegisterResourceProviderServer(server, &plugin{cloud: cloud})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return cloud, append(cloud.serveView(t),
		fmt.Sprintf("PULUMI_DEBUG_PROVIDERS=upcloud:%d", listener.Addr().(*net.TCPAddr).Port),
		"PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION=true",
	)
}

var errNotFound = errors.New("it does not exist (status 404)")

type plugin struct {
	pulumirpc.UnimplementedResourceProviderServer
	cloud *Cloud
}

func named(urn string) (kind, name string) {
	return resource.URN(urn).Type().Name().String(), resource.URN(urn).Name()
}

func (*plugin) Attach(context.Context, *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	return &emptypb.Empty{}, nil
}

func (*plugin) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{Version: bindings.Version}, nil
}

func (*plugin) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{SupportsPreview: true}, nil
}

func (*plugin) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

// Diff names only top-level keys, and has no detailed diff. It reads a server, and so fails on a deleted one.
func (p *plugin) Diff(_ context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	kind, _ := named(req.GetUrn())
	state := req.GetOlds().AsMap()
	plan := planned(kind, state, req.GetNews().AsMap(), req.GetIgnoreChanges())
	if kind == "Server" {
		live, exists := p.cloud.read(req.GetId())
		if !exists {
			return nil, fmt.Errorf("unable to read server details when modifying plan: %w", errNotFound)
		}
		plan["host"] = live["host"]
	}
	changed := changedPaths(state, plan)
	resp := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, Diffs: topLevel(changed)}
	if len(changed) > 0 {
		resp.Changes = pulumirpc.DiffResponse_DIFF_SOME
	}
	if replaces := replacedBy[kind]; replaces != nil {
		updatable := func(path string) bool { return !replaces.MatchString(path) }
		resp.Replaces = topLevel(slices.DeleteFunc(changed, updatable))
	}
	return resp, nil
}

// Create loses the object if the wait for it fails: the cloud has it, and the engine never learns of it.
func (p *plugin) Create(_ context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	resp := &pulumirpc.CreateResponse{}
	if req.GetPreview() {
		return resp, nil
	}
	c := p.cloud
	o := &Object{Props: req.GetProperties().AsMap()}
	o.Kind, o.Name = named(req.GetUrn())
	err := c.do("create", o.Kind, o.Name, func() error {
		if err := checkLimits(o.Kind, o.Props); err != nil {
			return err
		}
		if err := c.checkAgainstOthers(o); err != nil {
			return err
		}
		c.serial++
		o.ID = fmt.Sprint(idPrefix, c.serial)
		c.fill(o, nil)
		c.objects[o.ID] = o
		resp.Id = o.ID
		properties, err := structpb.NewStruct(o.Props)
		resp.Properties = properties
		return err
	})
	if err == nil && c.loses(o.Kind) {
		return nil, fmt.Errorf("waiting for %s %s: injected failure", o.Kind, o.Name)
	}
	return resp, err
}

func (p *plugin) Update(_ context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	c := p.cloud
	state := req.GetOlds().AsMap()
	inputs := req.GetNews().AsMap()
	kind, name := named(req.GetUrn())
	plan := planned(kind, state, inputs, req.GetIgnoreChanges())
	resp := &pulumirpc.UpdateResponse{Properties: req.GetOlds()}
	if req.GetPreview() {
		return resp, nil
	}
	verb := "update"
	changed := changedPaths(state, plan)
	if kind == "Server" && stops(plan, changed) {
		verb = "restart"
	}
	err := c.do(verb, kind, name, func() error {
		o := c.objects[req.GetId()]
		if o == nil {
			return errNotFound
		}
		if err := checkLimits(kind, inputs); err != nil {
			return err
		}
		before := o.Props
		if kind == "Server" {
			keepLive(plan, before, changed)
		}
		o.Props = plan
		if err := c.checkAgainstOthers(o); err != nil {
			o.Props = before
			return err
		}
		c.fill(o, before)
		properties, err := structpb.NewStruct(o.Props)
		resp.Properties = properties
		return err
	})
	return resp, err
}

// keepLive copies into the plan what an update of a server leaves alone: its host, and its disks unless they changed.
func keepLive(plan, live Props, changed []string) {
	plan["host"] = live["host"]
	if !slices.ContainsFunc(changed, anyOf("storageDevices").MatchString) {
		plan["storageDevices"] = live["storageDevices"]
	}
}

// Read records what is live as the inputs too. It writes firewall rules over the stored ones, so it never notices
// that the last of them are gone.
func (p *plugin) Read(_ context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	live, exists := p.cloud.read(req.GetId())
	if !exists {
		return &pulumirpc.ReadResponse{}, nil
	}
	inputs := req.GetInputs().AsMap()
	kind, _ := named(req.GetUrn())
	switch kind {
	case "Server":
		inputs["storageDevices"] = live["storageDevices"]
		inputs["labels"] = live["labels"]
	case "ServerFirewallRules":
		rules := list(live, "firewallRules")
		stored := list(req.GetProperties().AsMap(), "firewallRules")
		live["firewallRules"] = append(rules, stored[min(len(rules), len(stored)):]...)
	}
	state, err := structpb.NewStruct(live)
	if err != nil {
		return nil, err
	}
	recorded, err := structpb.NewStruct(inputs)
	if err != nil {
		return nil, err
	}
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: state, Inputs: recorded}, nil
}

func (p *plugin) Delete(_ context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	kind, name := named(req.GetUrn())
	err := p.cloud.do("delete", kind, name, func() error {
		o := p.cloud.objects[req.GetId()]
		if o == nil {
			return errNotFound
		}
		if err := p.cloud.checkUnused(o); err != nil {
			return err
		}
		p.cloud.remove(o)
		return nil
	})
	return &emptypb.Empty{}, err
}

func (p *plugin) Invoke(_ context.Context, req *pulumirpc.InvokeRequest) (*pulumirpc.InvokeResponse, error) {
	p.cloud.mu.Lock()
	defer p.cloud.mu.Unlock()
	id := fmt.Sprint(req.GetArgs().AsMap()["id"])
	if req.GetTok() != "upcloud:index/getKubernetesCluster:getKubernetesCluster" || p.cloud.objects[id] == nil {
		return nil, fmt.Errorf("%s: no such function or cluster", req.GetTok())
	}
	result, err := structpb.NewStruct(Props{"host": "https://managed.example", "kubeconfig": p.cloud.kubeconfig})
	return &pulumirpc.InvokeResponse{Return: result}, err
}
