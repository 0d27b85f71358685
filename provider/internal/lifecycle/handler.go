package lifecycle

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil/rpcerror"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/structpb"
)

// Handler answers the engine's requests for one resource type.
type Handler interface {
	diff(context.Context, *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error)
	create(context.Context, *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error)
	read(context.Context, *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error)
	update(context.Context, *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error)
	delete(context.Context, *pulumirpc.DeleteRequest) (*emptypb.Empty, error)
}

// Handle adapts a typed resource. Its state is its inputs and outputs in one map.
func Handle[In, Out any](r Resource[In, Out]) Handler { return handler[In, Out]{r} }

type handler[In, Out any] struct{ Resource[In, Out] }

func (h handler[In, Out]) instance(id string, state *structpb.Struct) (Instance[In, Out], error) {
	in, inErr := decode[In](state)
	out, outErr := decode[Out](state)
	return Instance[In, Out]{ID: id, Inputs: in, Outputs: out}, errors.Join(inErr, outErr)
}

// state adds the outputs to the inputs, which keep their secret marks.
func (h handler[In, Out]) state(inputs *structpb.Struct, out Out) (*structpb.Struct, error) {
	state, err := unmarshal(inputs)
	if err != nil {
		return nil, err
	}
	outputs, err := encode(out)
	if err != nil {
		return nil, err
	}
	secrets := slices.Clone(h.Schema().Secret)
	for output, input := range h.Schema().DerivedFrom {
		if state[resource.PropertyKey(input)].ContainsSecrets() {
			secrets = append(secrets, output)
		}
	}
	for _, name := range secrets {
		key := resource.PropertyKey(name)
		outputs[key] = resource.MakeSecret(outputs[key])
	}
	maps.Copy(state, outputs)
	return marshal(state)
}

// failure tells the engine what to keep of an [Unfinished] operation.
func (h handler[In, Out]) failure(err error, id string, inputs *structpb.Struct, out Out) error {
	if _, isUnfinished := errors.AsType[unfinished](err); !isUnfinished {
		return err
	}
	state, stateErr := h.state(inputs, out)
	if stateErr != nil {
		return errors.Join(err, stateErr)
	}
	return rpcerror.WithDetails(rpcerror.New(codes.Unknown, err.Error()), &pulumirpc.ErrorResourceInitFailed{
		Id:         id,
		Properties: state,
		Inputs:     inputs,
		Reasons:    []string{err.Error()},
	})
}

// diffInputs compares the inputs alone.
//
// An immutable input that is unknown counts as a replacement. Before the engine deletes a server, it asks in that way
// which dependents must go first, and so a node leaves its cluster while its server still runs.
func (h handler[In, Out]) diffInputs(req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	changed, err := changedKeys(req.GetOldInputs(), req.GetNews(), unmarshal)
	if err != nil {
		return nil, err
	}
	// An input that only becomes secret, or stops being so, must not replace anything.
	changedValues, err := changedKeys(req.GetOldInputs(), req.GetNews(), unmarshalRevealed)
	if err != nil {
		return nil, err
	}
	resp := &pulumirpc.DiffResponse{Changes: pulumirpc.DiffResponse_DIFF_NONE, DeleteBeforeReplace: true}
	for _, key := range changed {
		replace := slices.Contains(h.Schema().Immutable, key) && slices.Contains(changedValues, key)
		addChange(resp, Change{Property: key, Replace: replace})
	}
	return resp, nil
}

func addChange(resp *pulumirpc.DiffResponse, change Change) {
	resp.Changes = pulumirpc.DiffResponse_DIFF_SOME
	resp.Diffs = append(resp.Diffs, change.Property)
	if change.Replace {
		resp.Replaces = append(resp.Replaces, change.Property)
	}
}

func (h handler[In, Out]) diff(ctx context.Context, req *pulumirpc.DiffRequest) (*pulumirpc.DiffResponse, error) {
	resp, err := h.diffInputs(req)
	if err != nil {
		return nil, err
	}
	news, err := unmarshal(req.GetNews())
	if err != nil {
		return nil, err
	}
	if news.ContainsUnknowns() {
		// Inspect would take an unknown value for an empty one, and could refuse an edit that nobody made.
		if warning := h.Schema().UncheckedWarning; warning != "" {
			Warn(ctx, warning)
		}
		return resp, nil
	}
	current, err := h.instance(req.GetId(), req.GetOlds())
	if err != nil {
		return nil, err
	}
	next, err := decode[In](req.GetNews())
	if err != nil {
		return nil, err
	}
	change, err := h.Inspect(ctx, current, next)
	if err != nil {
		return nil, err
	}
	if change.Property != "" {
		addChange(resp, change)
	}
	if len(resp.Replaces) > 0 {
		// The old resource is deleted first, so this is the last chance to learn that the new one would fail.
		if err := h.Preflight(ctx, next); err != nil {
			return nil, err
		}
	}
	return resp, nil
}

func (h handler[In, Out]) create(ctx context.Context, req *pulumirpc.CreateRequest) (*pulumirpc.CreateResponse, error) {
	inputs, err := unmarshal(req.GetProperties())
	if err != nil {
		return nil, err
	}
	// The engine takes the outputs that a preview leaves out for unknown.
	previewed := &pulumirpc.CreateResponse{Properties: req.GetProperties()}
	if req.GetPreview() {
		if state, err := h.foresee(ctx, nil, req.GetProperties()); state != nil || err != nil {
			return &pulumirpc.CreateResponse{Properties: state}, err
		}
	}
	if inputs.ContainsUnknowns() {
		return previewed, nil
	}
	in, err := decode[In](req.GetProperties())
	if err != nil {
		return nil, err
	}
	if err := h.Preflight(ctx, in); err != nil {
		return nil, err
	}
	if req.GetPreview() {
		return previewed, nil
	}
	id, out, err := h.Create(ctx, req.GetUrn(), in)
	if err != nil {
		return nil, h.failure(err, id, req.GetProperties(), out)
	}
	state, err := h.state(req.GetProperties(), out)
	return &pulumirpc.CreateResponse{Id: id, Properties: state}, err
}

func (h handler[In, Out]) read(ctx context.Context, req *pulumirpc.ReadRequest) (*pulumirpc.ReadResponse, error) {
	if len(req.GetProperties().GetFields()) == 0 {
		return nil, errors.New("this resource cannot be imported; " +
			"to use a cluster that is already there, set cluster.provider to existing")
	}
	current, err := h.instance(req.GetId(), req.GetProperties())
	if err != nil {
		return nil, err
	}
	out, err := h.Read(ctx, current)
	if err != nil {
		return nil, err
	}
	state, err := h.state(req.GetProperties(), out)
	return &pulumirpc.ReadResponse{Id: req.GetId(), Properties: state, Inputs: req.GetInputs()}, err
}

func (h handler[In, Out]) update(ctx context.Context, req *pulumirpc.UpdateRequest) (*pulumirpc.UpdateResponse, error) {
	current, err := h.instance(req.GetId(), req.GetOlds())
	if err != nil {
		return nil, err
	}
	if req.GetPreview() {
		if state, err := h.foresee(ctx, &current, req.GetNews()); state != nil || err != nil {
			return &pulumirpc.UpdateResponse{Properties: state}, err
		}
	}
	// A preview keeps the outputs known: an unknown kubeconfig would hide the changes of every add-on.
	out := current.Outputs
	if !req.GetPreview() {
		next, err := decode[In](req.GetNews())
		if err != nil {
			return nil, err
		}
		out, err = h.Update(ctx, current, next)
		if err != nil {
			return nil, h.failure(err, req.GetId(), req.GetNews(), out)
		}
	}
	state, err := h.state(req.GetNews(), out)
	return &pulumirpc.UpdateResponse{Properties: state}, err
}

func (h handler[In, Out]) delete(ctx context.Context, req *pulumirpc.DeleteRequest) (*emptypb.Empty, error) {
	current, err := h.instance(req.GetId(), req.GetProperties())
	if err != nil {
		return nil, err
	}
	if current.ID != "" {
		return &emptypb.Empty{}, h.Delete(ctx, current)
	}
	// The engine always sends an ID. The slipway command sends none for a resource whose Create was killed.
	if abandoner, ok := h.Resource.(Abandoner[In]); ok {
		return &emptypb.Empty{}, abandoner.Abandon(ctx, req.GetUrn(), current.Inputs)
	}
	return &emptypb.Empty{}, nil
}
