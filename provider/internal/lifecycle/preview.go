package lifecycle

import (
	"context"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/slipway-platform/slipway/internal/plan"
)

// Foreseer is a [Resource] that can tell more in the preview of a Create or an Update.
type Foreseer[In, Out any] interface {
	// Foresee changes nothing. current is nil for a Create, and an input that is unknown is empty. It returns the outputs
	// if it knows them, or else nil.
	Foresee(ctx context.Context, current *Instance[In, Out], in In) (*Out, error)
}

// foresee returns the state that the resource will have, or nil if that is not known.
func (h handler[In, Out]) foresee(
	ctx context.Context, current *Instance[In, Out], inputs *structpb.Struct,
) (*structpb.Struct, error) {
	foreseer, ok := h.Resource.(Foreseer[In, Out])
	if !ok {
		return nil, nil
	}
	known, err := unmarshal(inputs)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(known, func(_ resource.PropertyKey, value resource.PropertyValue) bool {
		return value.ContainsUnknowns()
	})
	knownInputs, err := marshal(known)
	if err != nil {
		return nil, err
	}
	in, err := decode[In](knownInputs)
	if err != nil {
		return nil, err
	}
	out, err := foreseer.Foresee(ctx, current, in)
	if err != nil || out == nil {
		return nil, err
	}
	return h.state(inputs, *out)
}

// WarnOfRefusal tells in a preview why the update will fail. An error would end the preview, and hide what else is
// wrong. The slipway command fails on such a warning.
func WarnOfRefusal(ctx context.Context, reason error) {
	Warn(ctx, plan.Refusal{Reason: reason.Error()}.Warning())
}
