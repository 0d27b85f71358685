package engine

import (
	"cmp"
	"context"

	"github.com/pulumi/pulumi/sdk/v3/go/auto/events"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optpreview"
	"github.com/pulumi/pulumi/sdk/v3/go/common/apitype"
)

// PreviewEvents runs a preview and returns its events, also those of one that fails.
func (s *Stack) PreviewEvents(ctx context.Context, opts ...optpreview.Option) (all []apitype.EngineEvent, unreadable error) {
	stream, ended := make(chan events.EngineEvent), make(chan error)
	go func() {
		_, err := s.Preview(ctx, append(opts, optpreview.EventStreams(stream))...)
		ended <- err
	}()
	// Preview returns after the last event, and does not close the stream if the engine never starts.
	for open := stream; ; {
		select {
		case event, ok := <-open:
			if !ok {
				open = nil
			}
			all, unreadable = append(all, event.EngineEvent), cmp.Or(unreadable, event.Error)
		case err := <-ended:
			return all, cmp.Or(err, unreadable)
		}
	}
}
