package lifecycle

import (
	"context"
	"fmt"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/types/known/emptypb"
)

// server routes requests by resource type. It has no configuration, so no unknown value can make the engine skip it.
type server struct {
	pulumirpc.UnimplementedResourceProviderServer
	handlers map[string]Handler

	mu      sync.Mutex
	engine  pulumirpc.EngineClient
	running map[*context.CancelFunc]struct{}
}

// NewServer serves the handlers, keyed by type token. It logs to the engine once it is attached.
func NewServer(handlers map[string]Handler) pulumirpc.ResourceProviderServer {
	return &server{handlers: handlers, running: map[*context.CancelFunc]struct{}{}}
}

// serve runs one request with the handler of its resource's type.
func serve[Request interface{ GetUrn() string }, Response any](
	ctx context.Context, s *server, req Request, method func(Handler, context.Context, Request) (*Response, error),
) (*Response, error) {
	urn := req.GetUrn()
	handler, ok := s.handlers[resource.URN(urn).Type().String()]
	if !ok {
		return nil, fmt.Errorf(
			"this Slipway does not know the type of %s; use the release that made it, or a later one", urn)
	}
	ctx, end := s.begin(ctx, urn)
	defer end()
	return method(handler, ctx, req)
}

// begin returns the context of one request, which logs to its resource and ends when the engine calls Cancel.
func (s *server) begin(ctx context.Context, urn string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.running[&cancel] = struct{}{}
	end := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, &cancel)
		cancel()
	}
	return withLogger(ctx, s.engine, urn), end
}

func (s *server) Attach(_ context.Context, req *pulumirpc.PluginAttach) (*emptypb.Empty, error) {
	conn, err := grpc.NewClient(req.GetAddress(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.engine = pulumirpc.NewEngineClient(conn)
	return &emptypb.Empty{}, nil
}

func (s *server) Cancel(context.Context, *emptypb.Empty) (*emptypb.Empty, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for cancel := range s.running {
		(*cancel)()
	}
	return &emptypb.Empty{}, nil
}

func (*server) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

func (*server) Configure(context.Context, *pulumirpc.ConfigureRequest) (*pulumirpc.ConfigureResponse, error) {
	return &pulumirpc.ConfigureResponse{AcceptSecrets: true, SupportsPreview: true}, nil
}

// Check has nothing to add: the program has validated and defaulted every input.
func (*server) Check(_ context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	return &pulumirpc.CheckResponse{Inputs: req.GetNews()}, nil
}

func (s *server) Diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	return serve(ctx, s, req, Handler.diff)
}

func (s *server) Create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	return serve(ctx, s, req, Handler.create)
}

func (s *server) Read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	return serve(ctx, s, req, Handler.read)
}

func (s *server) Update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	return serve(ctx, s, req, Handler.update)
}

func (s *server) Delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	return serve(ctx, s, req, Handler.delete)
}
